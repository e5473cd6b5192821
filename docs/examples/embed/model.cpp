#include "model.hpp"

#include <cmath>

#include "embed_kernels.hpp"
#include "kernels/encoder.hpp"
#include "weights.hpp"

namespace embed {
namespace {

template <class T>
class Bert final : public Model {
  using Tensor = bc::DeviceTensor<T>;
  using Requests = bc::TensorView<const int>;

 public:
  Bert(const bc::Gpu& gpu, const bc::MatmulPlanner& planner, const Config& config,
       const bc::Safetensors& file, bc::Math math)
      : config_(config),
        math_(math),
        planner_(planner),
        weights_(gpu, file, config),
        module_(bc::Runtime<Kernels>(gpu).load(Kernels::encoder)) {}

  // Tensors are allocated and dropped freely: inside a capture their memory is reused from layer to layer.
  void encode(const bc::Stream& stream, const Requests& requests, int length,
              const bc::TensorView<float>& vectors) const override {
    const auto sequences = requests.shape()[0];
    const auto pitch = requests.shape()[1];
    const auto x = Tensor::uninitialized(stream, {sequences * length, config_.width});
    embed_.launch(stream, {.grid = {length, sequences}, .block = kernels::row_threads}, x, requests, pitch,
                  weights_.words, weights_.positions, weights_.segments, weights_.norm.weight,
                  weights_.norm.bias, config_.width, config_.epsilon);
    for (const Layer<T>& layer : weights_.layers) {
      const Tensor context = attend(stream, linear(stream, x, layer.qkv), requests, length);
      add_norm(stream, x, linear(stream, context, layer.attention_out), layer.attention_norm);
      const Tensor inner = linear(stream, x, layer.up, bc::Activation::gelu_erf);
      add_norm(stream, x, linear(stream, inner, layer.down), layer.output_norm);
    }
    pool_.launch(stream, {.grid = sequences, .block = kernels::max_width}, vectors, x, requests, pitch,
                 length, config_.width);
  }

 private:
  [[nodiscard]] Tensor linear(const bc::Stream& stream, const Tensor& x, const Affine<T>& layer,
                              bc::Activation activation = bc::Activation::none) const {
    const bc::Matmul spec{.m = x.shape()[0],
                          .n = layer.weight.shape()[0],
                          .k = layer.weight.shape()[1],
                          .b_transposed = true,
                          .type = bc::dtype_of<T>,
                          .math = math_,
                          .bias = true,
                          .activation = activation};
    auto y = Tensor::uninitialized(stream, {spec.m, spec.n});
    planner_.plan(spec).run(stream, x, layer.weight, y, {.bias = layer.bias});
    return y;
  }

  void multiply(const bc::Stream& stream, const bc::AnyView& a, const bc::AnyView& b, const bc::AnyView& out,
                float alpha = 1) const {
    bc::Matmul spec = bc::Matmul::of(a, b, out);
    spec.alpha = alpha;
    spec.math = math_;
    planner_.plan(spec).run(stream, a, b, out);
  }

  /// The heads are strided views of the packed buffer, so nothing is split, transposed or joined in memory.
  [[nodiscard]] Tensor attend(const bc::Stream& stream, const Tensor& qkv, const Requests& requests,
                              int length) const {
    const auto sequences = requests.shape()[0];
    const int heads = config_.heads;
    const int depth = config_.width / heads;
    const auto parts = qkv.reshape({sequences, length, 3, heads, depth}).permute({2, 0, 3, 1, 4});

    const auto scores = bc::DeviceTensor<float>::uninitialized(stream, {sequences, heads, length, length});
    multiply(stream, parts.select(0, 0), parts.select(0, 1).permute({0, 1, 3, 2}), scores,
             1 / std::sqrt(static_cast<float>(depth)));
    const auto shares = Tensor::uninitialized(stream, scores.shape());
    const int rows = heads * length;
    softmax_.launch(stream, {.grid = {bc::blocks_for(rows, 4), sequences}, .block = {32, 4}}, shares, scores,
                    requests, requests.shape()[1], rows, length);

    auto context = Tensor::uninitialized(stream, {sequences * length, config_.width});
    multiply(stream, shares, parts.select(0, 2),
             context.reshape({sequences, length, heads, depth}).permute({0, 2, 1, 3}));
    return context;
  }

  void add_norm(const bc::Stream& stream, const Tensor& x, const Tensor& update,
                const Affine<T>& norm) const {
    add_norm_.launch(stream, {.grid = x.shape()[0], .block = kernels::row_threads}, x, update, norm.weight,
                     norm.bias, config_.width, config_.epsilon);
  }

  template <class Signature>
  [[nodiscard]] bc::Kernel<Signature> entry(const std::string& name) const {
    return module_.kernel<Signature>(name + '_' + std::string(to_string(bc::dtype_of<T>)));
  }

  Config config_;
  bc::Math math_;
  bc::MatmulPlanner planner_;
  Weights<T> weights_;
  bc::Module module_;
  bc::Kernel<kernels::Embed<T>> embed_ = entry<kernels::Embed<T>>("embed_tokens");
  bc::Kernel<kernels::AddNorm<T>> add_norm_ = entry<kernels::AddNorm<T>>("add_norm");
  bc::Kernel<kernels::Softmax<T>> softmax_ = entry<kernels::Softmax<T>>("masked_softmax");
  bc::Kernel<kernels::Pool<T>> pool_ = entry<kernels::Pool<T>>("mean_pool");
};

}  // namespace

std::unique_ptr<const Model> Model::load(const bc::Gpu& gpu, const bc::MatmulPlanner& planner,
                                         const Config& config, const std::filesystem::path& weights,
                                         bc::DType type, bc::Math math) {
  const auto file = bc::Safetensors::open(weights);
  if (type == bc::DType::f16) return std::make_unique<Bert<bc::Half>>(gpu, planner, config, file, math);
  return std::make_unique<Bert<float>>(gpu, planner, config, file, math);
}

}  // namespace embed
