
#include "trials/reference.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::trials {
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

}  // namespace

void gather_trial(Trial& t) { rows_trial(t, false); }

void scatter_trial(Trial& t) { rows_trial(t, true); }

}  // namespace barecuda::trials
