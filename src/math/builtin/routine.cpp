#include "math/builtin/routine.hpp"

#include <barecuda/embedded/gemm.hpp>
#include <barecuda/runtime.hpp>

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "core/core.hpp"
#include "kernels/value_kernel.hpp"
#include "math/builtin/catalog.hpp"
#include "math/builtin/launches.hpp"

namespace barecuda::builtin {
namespace {

using detail::cat;
using detail::LaunchUses;
using detail::Operands;
using detail::ValueKernel;
using MapBytes = raw::TensorMapBytes;

template <class Signature>
Kernel<Signature> find_kernel(const Gpu& gpu, std::string_view area, std::string_view entry) {
  return detail::load(gpu, embedded_area(area)).kernel<Signature>(entry);
}

AnyView scratch_of(const Stream& stream, int64_t bytes) {
  return AnyView::uninitialized(stream, DType::f32, {bytes / 4});
}

/// An operand of one piece: the view that holds it, and its first element.
struct Located {
  const AnyView* view;
  std::byte* data = nullptr;

  Located(const AnyView& holder, int64_t elements) : view(&holder) {
    if (!holder.empty())
      data = static_cast<std::byte*>(holder.data()) + elements * static_cast<int64_t>(holder.element_bytes());
  }
};

PlanInfo describe(const Product& product, const Option& option, const std::vector<Launches>& pieces,
                  std::string reason) {
  PlanInfo info{.config = to_string(option.config),
                .reason = std::move(reason),
                .workspace_bytes = static_cast<std::size_t>(option.workspace_bytes),
                .alignment = gemm::vector_bytes};
  const Launches& first = pieces.front();
  if (first.input_copy.vectors != 0) info.notes.emplace_back("copies the input to an aligned layout first");
  if (first.weights_copy.vectors != 0)
    info.notes.emplace_back("repacks the weights first, unless they are prepared");
  if (pieces.size() > 1)
    info.notes.push_back(cat("runs in ", pieces.size(), " pieces, to keep the copies small"));
  if (first.reduction) info.notes.emplace_back("adds up the parts of k in a second kernel");
  if (first.product.area == direct_area && (product.mode == Mode::tf32 || product.mode == Mode::tf32x3))
    info.notes.emplace_back("multiplies in full FP32, which costs nothing at this shape");
  return info;
}

class BuiltinRoutine final : public detail::Routine {
 public:
  BuiltinRoutine(const Gpu& gpu, const Product& product, std::vector<Launches> pieces, PlanInfo info)
      : Routine(std::move(info)), pieces_(std::move(pieces)) {
    const Launches& first = pieces_.front();
    if (first.input_copy.vectors != 0 || first.weights_copy.vectors != 0)
      repack_ = find_kernel<void(gemm::Repacks)>(gpu, direct_area, cat("repack_", product.element_bytes()));
    if (first.hopper) {
      hopper_ = find_kernel<HopperSignature>(gpu, first.product.area, first.product.entry);
    } else {
      product_ = find_kernel<void(gemm::Problem)>(gpu, first.product.area, first.product.entry);
    }
    if (first.reduction)
      reduce_ = find_kernel<ReduceSignature>(gpu, direct_area, type_name(product.mode) + "_reduce");
    for (const Launches& piece : pieces_) {
      if (prepared_.try_emplace(key_of(piece), PreparedPiece{piece.weights_copy, prepared_bytes_}).second)
        prepared_bytes_ += bytes_of(piece.weights_copy);
    }
  }

  void run(const Stream& stream, const Operands& operands) const override {
    AnyView weights_copy;
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (i > 0 && key_of(pieces_[i]) != key_of(pieces_[i - 1])) weights_copy = AnyView();
      run_piece(stream, pieces_[i], operands, weights_copy);
    }
  }

  [[nodiscard]] std::string weights_layout() const override {
    const gemm::Repack& copy = pieces_.front().weights_copy;
    if (copy.vectors == 0) return {};
    return cat("dense ", copy.middle.padded.value, 'x', copy.row.padded.value, 'x', copy.element.padded.value,
               prepared_.size() == 1 ? "" : cat(" in ", prepared_.size(), " pieces"));
  }

  [[nodiscard]] AnyView prepare(const Stream& stream, const AnyView& weights) const override {
    if (prepared_bytes_ == 0) return weights;
    AnyView prepared = scratch_of(stream, prepared_bytes_);
    for (const auto& [key, piece] : prepared_) {
      gemm::Repack job = piece.copy;
      job.from = Located(weights, key.first).data;
      job.to = Located(prepared, piece.byte / 4).data;
      launch_copies(stream, {job, {}}, {reads(weights), writes(prepared)});
    }
    return prepared;
  }

 private:
  using HopperSignature = void(MapBytes, MapBytes, MapBytes, gemm::Problem, gemm::Pipeline);
  using ReduceSignature = void(gemm::Problem, gemm::Reduction);

  /// Prepared weights hold the copies of all distinct pieces, one after another.
  struct PreparedPiece {
    gemm::Repack copy;
    int64_t byte;
  };
  using PieceKey = std::pair<int64_t, int>;
  static PieceKey key_of(const Launches& piece) {
    return {piece.offsets.weights, piece.weights_copy.vectors};
  }

  /// Consecutive pieces with the same weights share one `weights_copy`, which the first of them makes.
  void run_piece(const Stream& stream, const Launches& piece, const Operands& operands,
                 AnyView& weights_copy) const {
    Located input(operands.input, piece.offsets.input);
    const bool packed = operands.prepared && prepared_bytes_ != 0;
    Located weights(operands.weights, packed ? prepared_.at(key_of(piece)).byte / 4 : piece.offsets.weights);

    // Each operand that needs a copy is replaced by it, and one launch makes both.
    AnyView input_copy;
    gemm::Repacks jobs;
    LaunchUses uses;
    std::size_t count = 0;
    const auto copy = [&](Located& operand, const gemm::Repack& plan, AnyView& to) {
      if (plan.vectors == 0) return;
      to = scratch_of(stream, bytes_of(plan));
      gemm::Repack& job = (count == 0 ? jobs.first : jobs.second) = plan;
      job.from = operand.data;
      job.to = to.data();
      uses.at(2 * count) = reads(*operand.view);
      uses.at(2 * count + 1) = writes(to);
      operand = Located(to, 0);
      ++count;
    };
    copy(input, piece.input_copy, input_copy);
    if (!weights_copy.empty()) {
      weights = Located(weights_copy, 0);
    } else if (!packed) {
      copy(weights, piece.weights_copy, weights_copy);
    }
    if (count != 0) launch_copies(stream, jobs, uses);

    gemm::Problem problem = piece.product.problem;
    problem.a.data = input.data;
    problem.b.data = weights.data;
    gemm::Epilogue& e = problem.epilogue;
    e.d = Located(operands.out, piece.offsets.out).data;
    e.c = Located(operands.residual, piece.offsets.out).data;
    e.bias = Located(operands.bias, piece.offsets.bias).data;
    e.alpha = operands.alpha;
    e.beta = operands.beta;
    e.negative_slope = operands.negative_slope;
    const AnyView partials = piece.reduction ? scratch_of(stream, piece.partial_bytes) : AnyView();
    if (piece.reduction) problem.partials = static_cast<float*>(partials.data());
    multiply(stream, piece, problem,
             {reads(*input.view), reads(*weights.view), reads(operands.bias), reads(operands.residual),
              writes(operands.out), writes(partials)});
    if (!piece.reduction || !reduce_) return;
    const int64_t ctas = ceil_div(piece.reduction->items, piece.reduction->cta_items.value);
    reduce_->launch(stream, {.grid = ctas, .block = gemm::elementwise_threads},
                    {reads(partials), reads(operands.bias), reads(operands.residual), writes(operands.out)},
                    problem, *piece.reduction);
  }

  void launch_copies(const Stream& stream, const gemm::Repacks& jobs, const LaunchUses& uses) const {
    const int64_t ctas =
        ceil_div(std::max(jobs.first.vectors, jobs.second.vectors), gemm::elementwise_threads);
    repack_->launch(stream,
                    {.grid = {ctas, jobs.second.vectors == 0 ? 1 : 2}, .block = gemm::elementwise_threads},
                    uses, jobs);
  }

  void multiply(const Stream& stream, const Launches& piece, const gemm::Problem& problem,
                const LaunchUses& uses) const {
    const KernelLaunch& kernel = piece.product;
    const Launch launch{.grid = kernel.ctas,
                        .block = kernel.threads,
                        .shared_bytes = kernel.shared_bytes,
                        .cluster = kernel.cluster};
    if (!piece.hopper) {
      product_->launch(stream, launch, uses, problem);
      return;
    }
    const auto map = [&](detail::TensorMapLayout layout, const void* data) {
      layout.data = data;
      return detail::encode(stream, layout);
    };
    const HopperExtras& extras = *piece.hopper;
    hopper_->launch(stream, launch, uses, map(extras.a, problem.a.data), map(extras.b, problem.b.data),
                    extras.pipeline.slabs == 0 ? MapBytes{} : map(extras.d, problem.epilogue.d), problem,
                    extras.pipeline);
  }

  std::vector<Launches> pieces_;
  std::map<PieceKey, PreparedPiece> prepared_;
  int64_t prepared_bytes_ = 0;
  std::optional<ValueKernel<void(gemm::Repacks)>> repack_;
  std::optional<ValueKernel<void(gemm::Problem)>> product_;
  std::optional<ValueKernel<HopperSignature>> hopper_;
  std::optional<ValueKernel<ReduceSignature>> reduce_;
};

struct DeviceClocks : detail::Slot {
  explicit DeviceClocks(const detail::Context& context) {
    int device = 0;
    context.call(context.api.device_get, &device, context.info.ordinal);
    // A driver that does not know a figure leaves it 0, and the rule then takes a usual one.
    const auto ask = [&](raw::DeviceAttribute attribute) {
      int value = 0;
      const raw::Result result = context.attempt(context.api.device_get_attribute, &value, attribute, device);
      if (result != raw::Result::invalid_value) context.check(result, "cuDeviceGetAttribute");
      return value;
    };
    using enum raw::DeviceAttribute;
    clocks = {ask(clock_rate), ask(memory_clock_rate), ask(global_memory_bus_width)};
  }
  Clocks clocks;
};

}  // namespace

const detail::EmbeddedArea& embedded_area(std::string_view name) {
  return detail::area_named(detail::KernelSet<detail::GemmKernels>::areas(), name);
}

Hardware hardware_of(const Gpu& gpu, Mode mode) {
  const Tier tier = detail::resolve(gpu, embedded_area(direct_area)).tier;
  if (tier == Tier::sm75 && mode != Mode::fp32 && mode != Mode::fp16) {
    detail::fail(ErrorKind::unsupported, to_string(mode), " needs the kernels of tier sm80 or higher, but ",
                 gpu.info().name, " (compute capability ", gpu.info().capability, ") is running those of ",
                 tier, "; use fp32 or fp16, or lift the tier limit or widen BARECUDA_TIERS if either is set");
  }
  // A mode that was left out is refused at every shape, even those that the direct kernels could serve.
  const Tier mode_tier = detail::resolve(gpu, embedded_area(to_string(mode))).tier;
  detail::GpuState& state = detail::state_of(gpu);
  return describe_hardware(gpu.info(), state.slot<DeviceClocks>(state.context).clocks, mode_tier);
}

detail::RoutinePtr make_routine(const Gpu& gpu, const Product& product, const Option& option,
                                const Hardware& hardware, std::string reason, int64_t most_copied) {
  std::vector<Launches> pieces = launches_for(product, option.config, hardware, most_copied);
  PlanInfo info = describe(product, option, pieces, std::move(reason));
  return std::make_shared<BuiltinRoutine>(gpu, product, std::move(pieces), std::move(info));
}

}  // namespace barecuda::builtin
