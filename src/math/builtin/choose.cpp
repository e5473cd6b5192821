#include "math/builtin/choose.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "math/builtin/estimate.hpp"
#include "math/builtin/geometry.hpp"
#include "math/builtin/staging.hpp"

namespace barecuda::builtin {
namespace {

struct TileSize {
  int rows;
  int columns;
};

/// These mirror the entries in kernels-embedded/gemm/*.cu.
std::vector<TileSize> tiled_sizes(Mode mode, Generation generation) {
  std::vector<TileSize> sizes{{16, 64}, {64, 64}};
  if (mode == Mode::fp32) {
    sizes.insert(sizes.end(), {{64, 32}, {128, 64}});
    if (generation == Generation::sm80) sizes.push_back({128, 128});
  } else if (generation != Generation::sm90a) {
    sizes.push_back({128, generation == Generation::sm75 || mode == Mode::tf32x3 ? 64 : 128});
  }
  return sizes;
}

std::vector<int> hopper_widths(Mode mode) {
  if (mode == Mode::tf32x3) return {32, 64, 96, 128};
  return {32, 64, 96, 128, 192, 256};
}

constexpr std::array kSplits{1, 2, 3, 4, 5, 6, 7, 8};

void add_tiled(std::vector<Choice>& choices, Mode mode, Generation generation) {
  for (const TileSize size : tiled_sizes(mode, generation)) {
    for (int residents = gemm::tiled_blocks_per_sm(size.rows, size.columns); residents > 0; --residents) {
      for (const int splits : kSplits)
        choices.push_back({Family::tiled, size.rows, size.columns, splits, residents});
    }
  }
}

void add_hopper_fma(std::vector<Choice>& choices) {
  for (const int columns : {32, 64, 128}) {
    for (const int layers : {1, 2, 4}) {
      const int rows = gemm::kFmaWarps * gemm::kFmaWarpSums / columns / layers;
      if (rows < 32) continue;
      for (int residents = 1; residents <= gemm::kFmaBlocksPerSm; ++residents) {
        for (const int splits : kSplits)
          choices.push_back({Family::hopper, rows, columns, splits, residents});
      }
    }
  }
}

void add_hopper(std::vector<Choice>& choices, Mode mode) {
  if (mode == Mode::fp32) return add_hopper_fma(choices);
  for (const int columns : hopper_widths(mode)) {
    const int most = gemm::hopper_max_warpgroups(mode, columns);
    // Each of an SM's four quarters holds as many warps as the largest block gives it.
    const int64_t warps = 4 * ceil_div(gemm::hopper_threads(mode, most), gemm::kWarpgroupThreads);
    for (int warpgroups = 1; warpgroups <= most; ++warpgroups) {
      const int rows = warpgroups * gemm::kWarpgroupRows;
      const int64_t fit = std::min<int64_t>(3, warps * 32 / gemm::hopper_threads(mode, warpgroups));
      for (int residents = 1; residents <= fit; ++residents) {
        for (const int splits : kSplits)
          choices.push_back({Family::hopper, rows, columns, splits, residents});
        choices.push_back({Family::hopper, rows, columns, 1, residents, 2, 1});
        choices.push_back({Family::hopper, rows, columns, 1, residents, 1, 2});
        choices.push_back({Family::hopper, rows, columns, 1, residents, 2, 2});
      }
    }
  }
}

void add_direct(std::vector<Choice>& choices, const Product& product) {
  choices.push_back({Family::depthwise, gemm::kDepthwiseRows, gemm::kDepthwiseColumns});
  if (product.problem.m > 16) return;
  for (const int splits : {1, 2, 4}) {
    const int columns = gemm::kGemvThreads / 32 * gemm::kGemvColumns / splits;
    for (const int rows : {1, 4}) choices.push_back({Family::gemv, rows, columns, splits});
  }
}

}  // namespace

std::vector<Option> options_for(const Product& product, const Target& target) {
  std::vector<Choice> choices;
  add_direct(choices, product);
  if (target.generation == Generation::sm90a) add_hopper(choices, product.mode);
  add_tiled(choices, product.mode, target.generation);

  std::vector<Option> options;
  for (const Staging staging : {Staging::none, Staging::align, Staging::fold}) {
    const std::optional<Staged> staged = stage(product, staging);
    if (!staged) continue;
    for (Choice choice : choices) {
      choice.staging = staging;
      const std::optional<Geometry> geometry = lay_out(staged->product, choice, target);
      if (!geometry) continue;
      const int64_t workspace = bytes_of(staged->input) + bytes_of(staged->weights) + geometry->partial_bytes;
      if (workspace > kMaxWorkspaceBytes) continue;
      options.push_back({choice, estimate(*staged, choice, *geometry, target), workspace});
    }
  }
  std::ranges::sort(options, {},
                    [](const Option& option) { return std::tie(option.microseconds, option.choice); });
  return options;
}

}  // namespace barecuda::builtin
