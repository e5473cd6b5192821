#include "math/fixture.hpp"

namespace barecuda::test {
namespace {

struct Refusals {
  Rig rig;
  Gpu gpu = rig.open(Profile::with_libraries());
  MatmulPlanner products{gpu};
  ConvPlanner convolutions{gpu};
  [[nodiscard]] DeviceTensor<float> floats(const Shape& shape) const {
    return DeviceTensor<float>::zeros(gpu, shape);
  }
};

TEST_CASE_FIXTURE(Refusals, "operands that do not fit a product are refused by name") {
  const auto a = floats({2, 3}), b = floats({3, 4}), c = floats({2, 4}), bias = floats({4});
  const MatmulPlan plan = products.plan({.m = 2, .n = 4, .k = 3});
  CHECK_REFUSED(plan.run(gpu, floats({5}), b, c), invalid_argument, "A has 5 elements",
                "needs 6, for [2, 3]");
  CHECK_REFUSED(plan.run(gpu, a, floats({13}), c), invalid_argument, "B has 13 elements", "needs 12");
  CHECK_REFUSED(plan.run(gpu, a, b, AnyView()), invalid_argument, "the output has 0 elements");
  CHECK_REFUSED(plan.run(gpu, DeviceTensor<Half>::zeros(gpu, {6}), b, c), invalid_argument, "A holds f16",
                "says f32");
  CHECK_REFUSED(plan.run(gpu, a, floats({4, 3}).permute({1, 0}), c), invalid_argument, "B is a view",
                "strides [1, 3]", "Matmul::of");
  CHECK_REFUSED(plan.run(gpu, a, b, c.any().read_only()), invalid_argument, "read-only");
  CHECK_REFUSED(plan.run(gpu, a, b, c, {.bias = bias}), invalid_argument, "the spec has none", "bias field");
  CHECK_REFUSED(matmul(gpu, {.m = 2, .n = 4, .k = 3, .bias = true}, a, b, c), invalid_argument,
                "the bias has 0 elements");
  CHECK_REFUSED(matmul(gpu, {.m = 2, .n = 4, .k = 3, .a_strides = {.row = 4}}, a, b, c), invalid_argument,
                "needs at least 7", "strides [4, 1]");
  CHECK_REFUSED(matmul(gpu, {.m = 2, .n = 4, .k = 3, .beta = 1}, a, b, c, {.residual = a}), invalid_argument,
                "the residual has 6 elements");
  plan.run(gpu, a, b, c);
  CHECK(c.download(gpu) == std::vector<float>(8));
}

TEST_CASE_FIXTURE(Refusals, "an output that overlaps another operand is refused") {
  const auto memory = floats({8}), other = floats({4});
  const auto out = memory.slice(0, 0, 4), shifted = memory.slice(0, 3, 7);
  const MatmulPlan plan = products.plan({.m = 2, .n = 2, .k = 2, .beta = 1, .bias = true});
  const auto bias = floats({2});
  CHECK_REFUSED(plan.run(gpu, out, other, out, {bias}), invalid_argument, "the output overlaps A");
  CHECK_REFUSED(plan.run(gpu, other, shifted, out, {bias}), invalid_argument, "the output overlaps B");
  CHECK_REFUSED(plan.run(gpu, other, other, out, {memory.slice(0, 2, 4)}), invalid_argument,
                "overlaps the bias");
  CHECK_REFUSED(plan.run(gpu, other, other, out, {bias, shifted}), invalid_argument,
                "the residual partly overlaps");
  CHECK_REFUSED(convolutions.plan({.c = 2, .w = 2, .k = 2}).run(gpu, out, other, out), invalid_argument,
                "overlaps the input");
}

TEST_CASE_FIXTURE(Refusals, "product specs that make no sense are refused") {
  const auto plan = [&](Matmul spec) {
    spec.m = spec.n = spec.k = 4;
    return products.plan(spec);
  };
  CHECK_REFUSED(plan({.type = DType::f64}), invalid_argument, "f64 operands", "f32, f16 or bf16");
  CHECK_REFUSED(plan({.type = DType::f16, .output_type = DType::bf16}), invalid_argument, "cannot give bf16");
  CHECK_REFUSED(plan({.type = DType::f16, .math = Math::tf32}), invalid_argument, "Math::tf32", "is for f32");
  CHECK_REFUSED(plan({.math = Math::tf32x3}), unsupported, "no Math::tf32x3", "Engine::builtin");
  CHECK_REFUSED(plan({.out_strides = {.row = 3}}), invalid_argument, "share an address");
  CHECK_REFUSED(plan({.batch = {2}, .out_strides = {.outer = 0}}), invalid_argument,
                "only factors may broadcast");
  CHECK_REFUSED(plan({.a_strides = {.row = std::int64_t{1} << 62U}}), invalid_argument, "overflow");
  CHECK_REFUSED(plan({.a_strides = {.row = std::int64_t{1} << 31U}}), unsupported, "2^31 - 1", "split");
  CHECK_REFUSED(plan({.pinned_rows = RowRange{5, 9}}), invalid_argument, "m is 4, outside pinned_rows");
  CHECK_REFUSED(plan({.pinned_rows = RowRange{9, 1}}), invalid_argument, "1 <= min <= max");
  CHECK_REFUSED(plan({.a_transposed = true, .pinned_rows = RowRange{1, 9}}), invalid_argument,
                "a_strides.row to at least 9");
}

TEST_CASE_FIXTURE(Refusals, "views that Matmul::of cannot describe are refused") {
  CHECK_REFUSED(Matmul::of(floats({2, 3}), floats({4, 5}), floats({2, 5})), invalid_argument,
                "[2, 3] times [4, 5] cannot give [2, 5]");
  CHECK_REFUSED(Matmul::of(floats({3}), floats({3, 1}), floats({1, 1})), invalid_argument, "[..., m, k]");
  CHECK_REFUSED(Matmul::of(floats({3, 2, 2}), floats({2, 2}), floats({4, 2, 2})), invalid_argument,
                "A has shape [3, 2, 2]", "broadcast");
  CHECK_REFUSED(Matmul::of(floats({2, 4}).slice(1, 0, 4, 2), floats({2, 2}), floats({2, 2})),
                invalid_argument, "A has strides [4, 2]");
  CHECK_REFUSED(Matmul::of(floats({2, 2}), floats({2, 2}), floats({2, 2}).permute({1, 0})), invalid_argument,
                "the output has strides [1, 2]");
}

TEST_CASE_FIXTURE(Refusals, "convolutions that make no sense are refused") {
  CHECK_REFUSED(convolutions.plan({.c = 4, .w = 8, .k = 6, .groups = 4}), invalid_argument, "4 groups",
                "divide both");
  CHECK_REFUSED(convolutions.plan({.c = 4, .w = 8, .k = 4, .stride = {1, 0}}), invalid_argument, "width",
                "at least 1");
  CHECK_REFUSED(convolutions.plan({.c = 4, .w = 8, .k = 4, .s = 3, .dilation = 4}), invalid_argument,
                "spans 9 in width", "only 8");
  const Conv2d spec{.c = 2, .w = 3, .k = 4};
  const auto in = floats({6}), filter = floats({8}), out = floats({12});
  CHECK_REFUSED(convolutions.plan(spec).run(gpu, in, floats({9}), out), invalid_argument,
                "the filter has 9 elements", "needs 8");
  CHECK_REFUSED(convolutions.plan(spec).run(gpu, in, filter, out, {.residual = out}), invalid_argument,
                "residual field");
  CHECK_REFUSED(convolutions.plan({.c = 2, .w = 3, .k = 4, .residual = true}).run(gpu, in, filter, out),
                invalid_argument, "the residual has 0 elements");
}

TEST_CASE_FIXTURE(Refusals, "a convolution past 2^31 elements is refused with the limit") {
  CHECK_REFUSED(convolutions.plan({.n = 32, .c = 1, .h = 1024, .w = 1024, .k = 64}), unsupported,
                "the output", "2147483648 elements", "2147483647", "split the batch");
  CHECK_REFUSED(convolutions.plan({.c = 1, .w = 4, .k = 1, .stride = std::int64_t{1} << 40U}), unsupported,
                "stride", "2147483647");
}

TEST_CASE("the vendor engine is refused where the profile lacks its library") {
  const Rig rig;
  const Gpu bare = rig.open(Profile::driver_only());
  CHECK_REFUSED(MatmulPlanner(bare).plan({.m = 1, .n = 1, .k = 1, .engine = Engine::vendor}), forbidden,
                "cublasLt", "driver-only", "Engine::builtin");
  const Gpu partly = rig.open({.libraries = {Library::cublas_lt}, .engine = Engine::vendor});
  CHECK(MatmulPlanner(partly).plan({.m = 1, .n = 1, .k = 1}).info().engine == Engine::vendor);
  CHECK_REFUSED(ConvPlanner(partly).plan({.c = 1, .w = 1, .k = 1}), forbidden, "cudnn");
}

TEST_CASE("modes that the GPU lacks, and streams of another GPU, are refused" * simulator_only()) {
  const Rig rig({.devices = {{.capability = {7, 5}}, {}}});
  const Gpu turing = rig.open(Profile::with_libraries());
  CHECK_REFUSED(MatmulPlanner(turing).plan({.m = 1, .n = 1, .k = 1, .math = Math::tf32}), unsupported,
                "tf32 needs compute capability 8.0");
  CHECK_REFUSED(ConvPlanner(turing).plan({.c = 1, .w = 1, .k = 1, .type = DType::bf16}), unsupported,
                "bf16 needs", "7.5");
  const Gpu second = Gpu::open(1, Profile::with_libraries(), rig.options());
  const Matmul spec{.m = 1, .n = 1, .k = 1};
  CHECK_REFUSED(Trial(second, spec).run(second, MatmulPlanner(turing).plan(spec)), invalid_argument,
                "plan for GPU 0", "stream of GPU 1");
}

}  // namespace
}  // namespace barecuda::test
