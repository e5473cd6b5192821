#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("rope agrees with FP64, at late positions too") { check_answers(rope_trial, 60); }
TEST_CASE("rope conforms") { check_conformance(rope_trial); }

TEST_CASE("rope_append agrees with FP64, and stores nothing outside the caches") {
  check_answers(rope_append_trial, 60);
}
TEST_CASE("rope_append conforms") { check_conformance(rope_append_trial); }

TEST_CASE("rope_append refuses caches that do not fit") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto qkv = DeviceTensor<float>::zeros(gpu, {3, 1, 2, 1, 8});
  const auto caches = DeviceTensor<float>::zeros(gpu, {2, 1, 2, 5, 8});
  const auto four = DeviceTensor<float>::zeros(gpu, {4});
  const auto append = [&](const AnyView& keys, const AnyView& values) {
    ops::rope_append(gpu, qkv.select(0, 0), qkv.select(0, 1), qkv.select(0, 2), four, 0, keys, values);
  };
  const AnyView keys = caches.select(0, 0);
  CHECK_REFUSED(append(keys, keys), invalid_argument, "values overlaps keys");
  CHECK_REFUSED((append(keys.permute({0, 2, 1, 3}), caches.select(0, 1))), invalid_argument,
                "keys has shape [1, 5, 2, 8]");
}

TEST_CASE("rope refuses a table or positions that do not fit") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto x = DeviceTensor<float>::zeros(gpu, {3, 2, 8});
  const auto four = DeviceTensor<float>::zeros(gpu, {4});
  const auto positions = DeviceTensor<int>::zeros(gpu, {3});
  CHECK_REFUSED((ops::rope(gpu, x, four, positions, x, {.depth = 4})), invalid_argument,
                "frequencies has shape [4]", "[2]");
  CHECK_REFUSED((ops::rope(gpu, x, four, positions, x, {.depth = 3})), invalid_argument, "even depth");
  CHECK_REFUSED(ops::rope(gpu, x, four, positions.slice(0, 0, 2), x), invalid_argument,
                "positions has shape [2]", "[3, 2]");
}
