#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <array>

#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

TEST_CASE("gather_rows copies rows, and gives zeros for a bad index") { check_answers(gather_trial, 72); }
TEST_CASE("scatter_rows skips a bad index, and the last of equal ones writes") {
  check_answers(scatter_trial, 72);
}

TEST_CASE("gather_rows and scatter_rows conform") {
  check_conformance(gather_trial);
  check_conformance(scatter_trial);
}

TEST_CASE("extreme indices touch nothing") {
  const Rig rig;
  const Gpu gpu = rig.open();
  const auto table = DeviceTensor<int>::upload(gpu, std::array{1, 2});
  const auto indices = DeviceTensor<int>::upload(gpu, std::array{INT32_MIN, INT32_MAX, 1});
  const auto rows = DeviceTensor<int>::upload(gpu, std::array{7, 8, 9});
  ops::scatter_rows(gpu, rows, indices, table);
  ops::gather_rows(gpu, table, indices, rows);
  CHECK_EQ(table.download(gpu), std::vector{1, 9});
  CHECK_EQ(rows.download(gpu), std::vector{0, 0, 9});
  CHECK_REFUSED(ops::gather_rows(gpu, table, indices, rows.slice(0, 0, 2)), invalid_argument,
                "out has shape [2]", "indices has shape [3]");
  CHECK_REFUSED((ops::gather_rows(gpu, table, indices, rows, {.axis = 1})), invalid_argument, "no axis 1");
}
