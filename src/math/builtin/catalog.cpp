#include "math/builtin/catalog.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace barecuda::builtin {
namespace {

using gemm::PipelinedTile;
using gemm::Weights;

Weights weights_of(const Product& product) {
  if (product.problem.epilogue.gated) return Weights::gated;
  return product.problem.b.access == Access::column_vectors ? Weights::n_major : Weights::k_major;
}

void add_tiled(std::vector<Config>& configs, Mode mode, const Hardware& hardware) {
  const auto add = [&](int rows, int columns) {
    for (int residents = gemm::tiled_blocks_per_sm(rows, columns); residents > 0; --residents)
      configs.push_back({.family = Family::tiled, .rows = rows, .columns = columns, .residents = residents});
  };
  add(16, 64);
  add(64, 64);
  if (mode != Mode::fp32) return;
  add(64, 32);
  add(128, 64);
  if (hardware.has_async_copies() && !hardware.has_wgmma()) add(128, 128);
}

std::vector<PipelinedTile> pipelined_tiles(const Product& product) {
  const Weights weights = weights_of(product);
  if (product.element_bytes() == 4) {
    if (product.mode == Mode::fp32 || weights != Weights::k_major) return {};
    if (product.mode == Mode::tf32x3) return {{64, 64}, {128, 64}};
    return {{64, 64}, {128, 64}, {128, 128}};
  }
  if (weights == Weights::gated) return {{128, 256}};
  if (weights == Weights::n_major) return {{32, 64}, {128, 64}, {128, 256}};
  return {{32, 64}, {64, 64}, {128, 32}, {128, 64}, {128, 96}, {128, 128}, {128, 192}, {128, 256}, {256, 64}};
}

void add_pipelined(std::vector<Config>& configs, const Product& product) {
  for (const PipelinedTile tile : pipelined_tiles(product)) {
    for (int residents = tile.ctas_per_sm(product.mode); residents > 0; --residents) {
      configs.push_back(
          {.family = Family::pipelined, .rows = tile.rows, .columns = tile.columns, .residents = residents});
    }
  }
}

void add_hopper_fma(std::vector<Config>& configs) {
  for (const int columns : {32, 64, 128}) {
    for (const int layers : {1, 2, 4}) {
      const int rows = gemm::fma_warps * gemm::fma_warp_sums / columns / layers;
      for (int residents = 1; rows >= 32 && residents <= gemm::fma_blocks_per_sm; ++residents)
        configs.push_back({Family::hopper, rows, columns, 1, residents});
    }
  }
}

void add_hopper(std::vector<Config>& configs, Mode mode) {
  if (mode == Mode::fp32) return add_hopper_fma(configs);
  for (const int columns : {32, 64, 96, 128, 160, 192, 256}) {
    if (mode == Mode::tf32x3 && columns > 128) break;
    const int most = gemm::hopper_max_warpgroups(mode, columns);
    // Each of an SM's four quarters holds as many warps as the largest CTA gives it.
    const int64_t warps = 4 * ceil_div(gemm::hopper_threads(mode, most), gemm::warpgroup_threads);
    for (int warpgroups = 1; warpgroups <= most; ++warpgroups) {
      const int rows = warpgroups * gemm::warpgroup_rows;
      const int64_t fit = std::min<int64_t>(3, warps * 32 / gemm::hopper_threads(mode, warpgroups));
      for (int residents = 1; residents <= fit; ++residents) {
        for (const auto& [down, across] : {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}})
          configs.push_back({Family::hopper, rows, columns, 1, residents, down, across});
      }
    }
  }
}

void add_direct(std::vector<Config>& configs, const Product& product) {
  configs.push_back({Family::depthwise, gemm::depthwise_rows, gemm::depthwise_columns});
  if (product.problem.m > 16) return;
  for (const int splits : {1, 2, 4}) {
    const int columns = gemm::gemv_threads / 32 * gemm::gemv_columns / splits;
    for (const int rows : {1, 4}) configs.push_back({Family::gemv, rows, columns, splits});
  }
}

}  // namespace

std::vector<Config> catalog_for(const Product& product, const Hardware& hardware) {
  std::vector<Config> configs;
  if (hardware.has_wgmma()) {
    add_hopper(configs, product.mode);
  } else {
    add_pipelined(configs, product);
  }
  if (product.problem.epilogue.gated) return configs;
  add_tiled(configs, product.mode, hardware);
  add_direct(configs, product);
  return configs;
}

std::string type_name(Mode mode) {
  constexpr std::array names{"f32", "f16", "bf16"};
  return names.at(static_cast<std::size_t>(gemm::scalar_of(mode)));
}

std::string entry_name(const Product& product, const Config& config) {
  using detail::cat;
  constexpr std::array orders{"_k_major", "_n_major", "_gated"};
  const Mode mode = product.mode;
  switch (config.family) {
    case Family::tiled: return cat(to_string(mode), "_tiled_", config.rows, 'x', config.columns);
    case Family::pipelined:
      return cat(to_string(mode), "_pipelined_", config.rows, 'x', config.columns,
                 orders.at(static_cast<std::size_t>(weights_of(product))));
    case Family::hopper: return cat(to_string(mode), "_hopper_", config.columns);
    case Family::gemv: return cat(type_name(mode), "_gemv_", config.rows);
    case Family::depthwise: break;
  }
  return cat(type_name(mode), "_depthwise");
}

}  // namespace barecuda::builtin
