// The ways to run a convolution on the direct kernels, and the launch of each. All of it is plain data.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "kernels-embedded/conv/arguments.hpp"
#include "math/problem.hpp"

namespace barecuda::conv {

using detail::ConvProblem;
using std::int64_t;

constexpr int64_t ceil_div(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

struct DeviceLimits {
  int64_t sm_count = 1;
  int64_t shared_per_block = 0;
  int64_t shared_per_sm = 0;
  bool copies_asynchronously = true;  ///< The kernels' tier has `cp.async`.
  bool has_wgmma = false;             ///< For the implicit products.
};

/// One entry of the kernels.
struct Entry {
  Core core = Core::depthwise;
  int pixels = 0;  ///< Of a thread's accumulators.
  int run = 0;     ///< Likewise the filters.
  int threads_per_sm = 0;

  /// A slot and a row cross in a warp of the `mma` core, and in a thread of the others.
  [[nodiscard]] int64_t crossing_threads() const { return core == Core::mma ? 32 : 1; }
  [[nodiscard]] int64_t slot_filters() const { return core == Core::mma ? 4 * run : run; }
  [[nodiscard]] int64_t row_pixels() const { return core == Core::mma ? 8 * pixels : pixels; }
  [[nodiscard]] std::string name() const;
  friend bool operator==(const Entry&, const Entry&) = default;
};

#define BARECUDA_ENTRY(core, pixels, run, threads) Entry{Core::core, pixels, run, threads},
inline constexpr std::array entries{BARECUDA_CONV_DEPTHWISE_ENTRIES(BARECUDA_ENTRY) BARECUDA_CONV_FMA_ENTRIES(
    BARECUDA_ENTRY) BARECUDA_CONV_MMA_ENTRIES(BARECUDA_ENTRY)};
#undef BARECUDA_ENTRY

/// A block is `slots` by `rows` crossings; arguments.hpp explains the words.
struct Tiling {
  Entry entry{};
  int64_t slots = 1;
  int64_t rows = 1;
  int64_t slices = 1;
  int64_t stages = 1;
  bool folded = false;

  friend bool operator==(const Tiling&, const Tiling&) = default;
};

/// "direct mma_8x8 slots 2 rows 4 slices 1 stages 2". Tuning files hold it, so a text keeps its meaning.
[[nodiscard]] std::string to_string(const Tiling& tiling);
/// Nothing, unless `to_string` gives exactly this text.
[[nodiscard]] std::optional<Tiling> parse_tiling(std::string_view text);

/// How an entry shares out the groups.
struct Bundles {
  int64_t count = 1;
  int64_t channels = 0;  ///< Of each, as are the rest.
  int64_t filters = 0;
  int64_t slots = 1;
  int64_t chunks = 0;  ///< Of its channels.
};

[[nodiscard]] inline int64_t chunk_elements(const ConvProblem& p) {
  return chunk_bytes / static_cast<int64_t>(size_of(p.arithmetic.type));
}
[[nodiscard]] inline bool is_depthwise(const ConvProblem& p) { return p.groups == p.c && p.k == p.c; }
[[nodiscard]] Bundles bundles_of(const ConvProblem& p, const Entry& entry, bool folded);

struct DirectLaunch {
  Arguments arguments{};  ///< Complete but for the addresses and the slope.
  int64_t blocks = 0;
  int64_t threads = 0;
  int64_t shared_bytes = 0;
  int64_t blocks_per_sm = 0;
};

/// Nothing, if the tiling does not suit the problem or fit the device.
[[nodiscard]] std::optional<DirectLaunch> lay_out(const ConvProblem& problem, const Tiling& tiling,
                                                  const DeviceLimits& device);

}  // namespace barecuda::conv
