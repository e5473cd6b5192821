#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <array>

#include "ops/harness/reference.hpp"
#include "ops/harness/trial.hpp"
#include "support/rig.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

void rows_trial(Trial& t, bool scatters) {
  const std::int64_t batch = t.batch(3), n = t.between(1, 12), listed = t.one_in(3) ? 1 : t.length(20);
  const std::int64_t heads = t.between(1, 2), depth = t.length(t.one_in(10) ? 2500 : 40);
  const bool batched = t.one_in(2), shares_indices = batched && t.one_in(3), bare = t.one_in(6);
  const std::int64_t row = bare ? 1 : heads * depth;
  const auto with_row = [&](std::vector<std::int64_t> extents) {
    if (!bare) extents.insert(extents.end(), {heads, depth});
    return Shape(extents);
  };
  const DType type = t.among({DType::f32, DType::f16, DType::u8, DType::i64});
  const Tensor& table = t.uniform(type, batched ? with_row({batch, n}) : with_row({n}), 0, 100);
  const Tensor& indices = t.integers({shares_indices ? 1 : batch, listed}, -2, n + 1);
  const Tensor& list = t.uniform(type, with_row({batch, listed}), 0, 100);
  const ops::RowsOptions options{.axis = batched ? 1 : 0};
  t.run([&, scatters, options](const Stream& s) {
    scatters ? ops::scatter_rows(s, list, indices, table, options)
             : ops::gather_rows(s, table, indices, list, options);
  });

  Answer answer(scatters ? table.values() : list.values());
  for (std::int64_t i = 0; i < list.size(); ++i) {
    const auto index = static_cast<std::int64_t>(indices[i / row % indices.size()]);
    const std::int64_t place = ((batched ? i / row / listed * n : 0) + index) * row + i % row;
    const bool inside = index >= 0 && index < n;
    if (!scatters) answer[i] = inside ? table[place] : 0;
    if (scatters && inside) answer[place] = list[i];
  }
  t.expect(scatters ? table : list, answer.values);
}

void gather_trial(Trial& t) { rows_trial(t, false); }
void scatter_trial(Trial& t) { rows_trial(t, true); }

}  // namespace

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
