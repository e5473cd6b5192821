#include "ops/quantized/plan.hpp"

#include <array>
#include <random>

#include "support/check.hpp"

using namespace barecuda;
using namespace barecuda::frame::quantized;

TEST_CASE("every plan of a quantised product covers the work and fits its GPU") {
  constexpr int kib = 1024, static_bytes = 2 * kib;
  const std::array gpus{
      Processor{Tier::sm75, 40, 64 * kib, 64 * kib}, Processor{Tier::sm80, 82, 100 * kib, 99 * kib},
      Processor{Tier::sm80, 108, 164 * kib, 163 * kib}, Processor{Tier::sm90, 170, 100 * kib, 99 * kib},
      Processor{Tier::sm90a, 132, 228 * kib, 227 * kib}};
  std::minstd_rand random(1);
  const auto up_to = [&](unsigned bits) { return static_cast<int>(1 + random() % (2U << random() % bits)); };
  for (int trial = 0; trial < 4000; ++trial) {
    CAPTURE(trial);
    const Processor& gpu = gpus.at(random() % gpus.size());
    const bool paired = random() % 2 == 0;
    const ProductSize size{.rows = up_to(random() % 2 == 0 ? 4 : 22),
                           .strips = up_to(17) * (paired ? 2 : 1),
                           .strip_tiles = up_to(10),
                           .tile_bytes = std::array{1152, 1216, 1696, most_tile_bytes}.at(random() % 4),
                           .paired = paired,
                           .prepares = random() % 2 == 0};
    if (size.rows <= most_few_rows) {
      const FewRowsPlan plan = plan_few_rows(gpu, size);
      const std::int64_t hand =
          blocks_for(size.strips / (paired ? 2 : 1), plan.launch.grid.x) * (paired ? 2 : 1);
      const std::int64_t sums_end = plan.sums_at + hand * plan.warps * plan.row_pairs * 128;
      const int x_end = plan.x_at + size.rows * size.strip_tiles * 2 * tile_columns;
      REQUIRE((hand <= few_rows_most_strips && plan.warps <= size.strip_tiles));
      REQUIRE((plan.x_at == 0 ? sums_end <= plan.launch.shared_bytes.value()
                              : sums_end <= plan.x_at && x_end <= plan.launch.shared_bytes.value()));
      if (size.strips > 64 * gpu.sm_count)  // No room is left for early CTAs to crowd into.
        REQUIRE_GT(plan.launch.grid.x.value() / gpu.sm_count * plan.launch.shared_bytes.value(),
                   gpu.shared_per_sm * 3 / 4);
      REQUIRE_LE(plan.launch.shared_bytes.value() + static_bytes, gpu.shared_per_cta);
    } else {
      const ManyRowsPlan plan = plan_many_rows(gpu, size);
      const Dim3& grid = plan.launch.grid;
      REQUIRE_GE(grid.x.value() * plan.bands * plan.tile_rows, size.rows);
      REQUIRE_EQ(blocks_for(size.strip_tiles, plan.split_tiles).value(), plan.splits);
      REQUIRE((grid.y.value() < 65536 && grid.z.value() < 65536));
      REQUIRE_LE(plan.launch.shared_bytes.value() + kib, gpu.shared_per_cta);
    }
  }
}
