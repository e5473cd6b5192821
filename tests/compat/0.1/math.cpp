// Products and convolutions, on both engines. The operands are small integers, so every mode is exact.

#include "machine.hpp"

namespace {
constexpr std::array engines{bc::Engine::builtin, bc::Engine::vendor};
}

TEST_CASE_FIXTURE(Machine, "sgemm and sgemm_batched") {
  const Tensor a = upload({1, 2, 3, 4});
  const Tensor b = upload({5, 6, 7, 8});
  for (const bc::Engine engine : engines) {
    const Tensor c = upload({1, 1, 1, 1});
    const bc::Sgemm plain{.m = 2,
                          .n = 2,
                          .k = 2,
                          .a_transposed = false,
                          .b_transposed = true,
                          .alpha = 2,
                          .beta = 1,
                          .math = bc::Math::fp32,
                          .engine = engine};
    bc::sgemm(gpu, plain, a, b, c);
    CHECK(c.download(gpu) == Floats{35, 47, 79, 107});

    const bc::SgemmBatched batched{.m = 1,
                                   .n = 2,
                                   .k = 2,
                                   .a_transposed = false,
                                   .b_transposed = false,
                                   .alpha = 1,
                                   .beta = 0,
                                   .batch = 2,
                                   .a_stride = 2,
                                   .b_stride = 0,
                                   .c_stride = 2,
                                   .math = bc::Math::tf32,
                                   .engine = engine};
    bc::sgemm_batched(gpu, batched, a, b, c);
    CHECK(c.download(gpu) == Floats{19, 22, 43, 50});
    CHECK_KIND(invalid_argument, bc::sgemm(gpu, plain, a, b, a));
  }
}

TEST_CASE_FIXTURE(Machine, "a product with every field") {
  const Tensor a = upload({1, 2, 3, 4});
  const Tensor b = upload({5, 6, 7, 8});
  const Tensor bias = upload({-30, 0});
  const Tensor ones = upload({1, 1, 1, 1});
  for (const bc::Engine engine : engines) {
    const bc::Matmul spec{.m = 2,
                          .n = 2,
                          .k = 2,
                          .a_transposed = false,
                          .b_transposed = false,
                          .alpha = 1,
                          .beta = 1,
                          .type = bc::DType::f32,
                          .output_type = bc::DType::f32,
                          .math = bc::Math::fp32,
                          .bias = true,
                          .activation = bc::Activation::relu,
                          .batch = bc::Batch{.outer = 1, .inner = 1},
                          .a_strides = bc::MatrixStrides{.row = 2, .outer = 4, .inner = 4},
                          .b_strides = {},
                          .out_strides = {},
                          .engine = engine,
                          .pinned_rows = bc::RowRange{.min = 1, .max = 8}};
    const bc::Addends addends{.bias = bias, .residual = ones};
    const Tensor out = Tensor::zeros(gpu, {3, 4});
    const bc::MatmulPlanner planner(gpu);
    const bc::MatmulPlan plan = planner.plan(spec);
    const bc::PreparedWeights weights = plan.prepare(gpu, b);
    const bc::MatmulPlan named = planner.plan(spec, planner.candidates(spec).at(0));
    CHECK(named.accepts(weights));
    bc::matmul(gpu, spec, a, b, out.select(0, 0), addends);
    plan.run(gpu, a, b, out.select(0, 1), addends);
    named.run(gpu, a, weights, out.select(0, 2), addends);
    CHECK(out.download(gpu) == Floats{0, 23, 14, 51, 0, 23, 14, 51, 0, 23, 14, 51});

    const bc::PlanInfo& info = plan.info();
    CHECK((info.engine == engine && info.source == bc::PlanSource::rule && !info.reason.empty()));
    CHECK((named.info().source == bc::PlanSource::caller && named.info().config == info.config));
    CHECK((named.info().workspace_bytes == info.workspace_bytes && named.info().notes == info.notes));
    CHECK_GE(info.alignment, 1);
    CHECK_NE(to_string(info).find(info.config), std::string::npos);
    CHECK_KIND(unsupported, planner.plan(spec, "no such algorithm"));
  }
}

TEST_CASE_FIXTURE(Machine, "a spec from views, in other types and activations") {
  const auto a = bc::DeviceTensor<bc::Half>::upload(gpu, std::array{bc::Half(4.0F), bc::Half(3.0F)}, {1, 2});
  const Tensor out = Tensor::zeros(gpu, {1, 1});
  bc::Matmul spec = bc::Matmul::of(a, a.permute({1, 0}), out);
  for (const auto activation : {bc::Activation::none, bc::Activation::gelu_tanh, bc::Activation::gelu_erf}) {
    spec.activation = activation;
    bc::matmul(gpu, spec, a, a.permute({1, 0}), out);
    CHECK(out.download(gpu) == Floats{25});
  }
  CHECK_EQ(to_string(spec.activation), "gelu_erf");
  CHECK_EQ(to_string(bc::Math::tf32x3), "tf32x3");
  CHECK_EQ(to_string(bc::PlanSource::store), "store");
}

TEST_CASE_FIXTURE(Machine, "a convolution with every field") {
  const Tensor input = upload({1, 2, 3});
  const Tensor filter = upload({1, 10});
  const Tensor bias = upload({-20});
  const Tensor ones = upload({1, 1, 1, 1});
  const bc::ConvPlanner planner(gpu);
  for (const bc::Engine engine : engines) {
    const bc::Conv2d spec{.n = 1,
                          .c = 1,
                          .h = 1,
                          .w = 3,
                          .k = 1,
                          .r = 1,
                          .s = 2,
                          .stride = 1,
                          .padding = bc::Spatial{0, 1},
                          .dilation = 1,
                          .groups = 1,
                          .layout = planner.preferred_layout(bc::DType::f32, bc::Math::fp32, engine),
                          .filter_layout = bc::Layout::nchw,
                          .type = bc::DType::f32,
                          .output_type = bc::DType::f32,
                          .math = bc::Math::fp32,
                          .bias = true,
                          .residual = true,
                          .activation = bc::Activation::relu,
                          .engine = engine};
    CHECK((spec.input_shape().size() == 3 && spec.filter_shape() == bc::Shape{1, 1, 1, 2}));
    CHECK((spec.padding.h == 0 && spec.padding.w == 1));
    const Tensor out = Tensor::zeros(gpu, spec.output_shape());
    const bc::ConvPlan plan = planner.plan(spec);
    plan.run(gpu, input, filter, out, {.bias = bias, .residual = ones});
    CHECK(out.download(gpu) == Floats{0, 2, 13, 0});

    const bc::ConvPlan named = planner.plan(spec, planner.candidates(spec).at(0));
    const bc::PreparedWeights weights = plan.prepare(gpu, filter);
    CHECK((named.accepts(weights) && named.info().config == plan.info().config));
    named.run(gpu, input, weights, out, {.bias = bias, .residual = out});
    CHECK(out.download(gpu) == Floats{0, 3, 25, 0});
  }
  CHECK_EQ(to_string(bc::Layout::nhwc), "nhwc");
}
