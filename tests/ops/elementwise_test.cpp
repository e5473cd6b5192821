#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <array>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("unary and clamp agree with FP64") { check_answers(unary_trial, 120); }
TEST_CASE("binary agrees with FP64") { check_answers(binary_trial, 160); }
TEST_CASE("cast rounds, truncates and saturates") { check_answers(cast_trial, 120); }

TEST_CASE("the elementwise operations conform") {
  for (const auto scenario : {unary_trial, binary_trial, cast_trial}) check_conformance(scenario);
}

TEST_CASE("binary broadcasts over all eight axes, and takes scalars") {
  check_answers(
      [](Trial& t) {
        const Tensor& a = t.uniform(DType::f32, {2, 1, 2, 1, 2, 1, 2, 1});
        const Tensor& b = t.uniform(DType::f32, {2, 1, 2, 1, 2, 1, 2});
        const Tensor& scalar = t.uniform(DType::f32, {});
        const Tensor& out = t.output(DType::f32, {2, 2, 2, 2, 2, 2, 2, 2});
        t.run([&](const Stream& s) {
          ops::binary(s, ops::Binary::add, a, b, out);
          ops::binary(s, ops::Binary::max, out, scalar, out);
        });
        const auto even_bits = [](int i) { return (i & 1) | (i >> 1 & 2) | (i >> 2 & 4) | (i >> 3 & 8); };
        Answer answer(out.view().shape());
        for (int i = 0; i < 256; ++i) answer[i] = std::max(a[even_bits(i >> 1)] + b[even_bits(i)], scalar[0]);
        t.expect(out, answer.values);
      },
      8);
}

TEST_CASE("integers wrap around") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<int>::upload(gpu, std::array{INT32_MAX, 6});
  ops::binary(gpu, ops::Binary::add, x, 1, x);
  ops::binary(gpu, ops::Binary::divide, x, -1, x);
  CHECK_EQ(x.download(gpu), std::vector{INT32_MIN, -7});
}

TEST_CASE("the elementwise operations refuse what makes no sense") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {4, 6});
  const auto four = DeviceTensor<float>::zeros(gpu, {4});
  const auto count = DeviceTensor<int>::zeros(gpu, {4});
  constexpr auto add = ops::Binary::add;
  CHECK_REFUSED(ops::binary(gpu, add, x, four, x), invalid_argument, "[4, 6]", "[4]", "do not broadcast");
  CHECK_REFUSED(ops::binary(gpu, add, four, four, x), invalid_argument, "out has shape [4, 6]", "[4]");
  CHECK_REFUSED(ops::binary(gpu, add, x, x.select(0, 0), x), invalid_argument, "out partly overlaps b");
  CHECK_REFUSED(ops::binary(gpu, add, four, count, four), invalid_argument, "b holds i32 but out holds f32");
  CHECK_REFUSED(ops::binary(gpu, add, count, 0.5, count), invalid_argument, "the number is 0.5");
  CHECK_REFUSED((ops::clamp(gpu, x, x, {.min = 2, .max = 1})), invalid_argument, "min <= max");
}
