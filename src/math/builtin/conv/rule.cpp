#include "math/builtin/conv/rule.hpp"

#include <algorithm>

namespace barecuda::conv {
namespace {

/// The narrowest tile of an implicit product, in filters, and the least that it takes of a tap, in channels.
constexpr int64_t product_width = 32;

Entry entry_named(Core core, int pixels, int run) {
  return *std::ranges::find_if(entries, [&](const Entry& entry) {
    return entry.core == core && entry.pixels == pixels && entry.run == run;
  });
}

/// The widest entry that the layer fills.
Entry entry_for(const ConvProblem& p, const DeviceLimits& device) {
  const int64_t filters = p.k / p.groups;
  if (is_depthwise(p)) {
    const int64_t line = ceil_div(p.q, p.dilation_w);
    const bool long_strips = p.layout == Layout::nhwc && 20 * round_up(line, 7) <= 21 * round_up(line, 4);
    return entry_named(Core::depthwise, long_strips ? 7 : 4, 4);
  }
  if (p.arithmetic.type == DType::f32) {
    // Eight pixels a thread need work for a whole wave of such threads, and filters to share a large patch.
    const Entry large = entry_named(Core::fma, 8, 4);
    const bool fills = p.k > 4 && p.n * p.p * p.q * p.k / 32 >= large.threads_per_sm * device.sm_count;
    return fills ? large : entry_named(Core::fma, 4, 4);
  }
  if (p.k <= 8) return entry_named(Core::mma, 8, 2);
  return entry_named(Core::mma, 8, filters <= 16 ? 4 : 8);
}

/// The rows that one image fills, or with a dilation one remainder's part of it.
int64_t rows_in_an_image(const ConvProblem& p, const Entry& entry) {
  const int64_t unit = entry.core == Core::depthwise ? entry.pixels : 1;
  return ceil_div(ceil_div(p.p, p.dilation_h) * round_up(ceil_div(p.q, p.dilation_w), unit),
                  entry.row_pixels());
}

/// A block takes all the filters that share its patch, up to a limit, or else the bundles of 32 channels, and
/// more where the image is tiny. A planar layout takes few slots, which leaves the lanes to run along a line.
int64_t slots_for(const ConvProblem& p, const Entry& entry, const Bundles& bundles) {
  const bool planar = p.layout == Layout::nchw;
  const int64_t most = entry.core == Core::mma || planar ? 4 : 16;
  if (entry.core != Core::depthwise && (bundles.count == 1 || bundles.slots > most))
    return ceil_div(bundles.slots, ceil_div(bundles.slots, most));
  const int64_t wanted = rows_in_an_image(p, entry) * entry.crossing_threads() < 6 ? 64 : 32;
  const int64_t channels = round_up(planar ? 1 : std::min(wanted, p.c), chunk_elements(p));
  return bundles.slots * std::clamp<int64_t>(channels / bundles.channels, 1, most / bundles.slots);
}

/// Gives the tiling as many rows as `threads` allow and an image fills. It gets a second stage if it has work
/// for one, unless that costs an SM its second block. Returns whether it fits.
bool fit(const ConvProblem& p, const DeviceLimits& device, int64_t threads, Tiling& t) {
  t.rows =
      std::clamp<int64_t>(threads / t.entry.crossing_threads() / t.slots, 1, rows_in_an_image(p, t.entry));
  t.stages = 1;
  const std::optional<DirectLaunch> single = lay_out(p, t, device);
  if (!single) return false;
  const Arguments& a = single->arguments;
  if (!device.copies_asynchronously || !a.input.vectors || a.tiles * t.slices <= a.workers) return true;
  t.stages = 2;
  const std::optional<DirectLaunch> twofold = lay_out(p, t, device);
  const int64_t needed =
      std::min({int64_t{2}, single->blocks_per_sm, ceil_div(single->blocks, device.sm_count)});
  if (!twofold || twofold->blocks_per_sm < needed) t.stages = 1;
  return true;
}

}  // namespace

std::string_view reason_for_direct(const ConvProblem& p, const DeviceLimits& device) {
  if (is_depthwise(p)) return "a direct convolution, as each channel has one filter";
  const bool fp32 = p.arithmetic.type == DType::f32;
  const int64_t channels = p.c / p.groups;
  const int64_t terms = channels * p.r * p.s;
  const int64_t pixels = p.n * p.p * p.q;
  // The direct kernels have no TF32. They keep up with memory to about ten multiplications a byte.
  if (p.arithmetic.math != Math::fp32 && terms * p.k / 40 > p.c + p.k) return {};
  if (p.groups > 1) return channels < product_width ? "a direct convolution, as the groups are small" : "";
  // The products have the better epilogue for a planar output.
  if (p.r * p.s == 1 || (p.layout == Layout::nchw && p.k > product_width)) return {};

  // A block loads all its weights, so it needs a tile or so of pixels to repay that.
  const bool has_pixels = pixels >= 128 * device.sm_count;
  if (channels <= 4) {
    const bool pays = has_pixels || terms <= 64 || !device.has_wgmma;
    return terms <= 256 && pays ? "a direct convolution, as the input has few channels" : "";
  }
  const bool narrow =
      fp32 ? p.k < product_width || channels <= 16 : p.k <= product_width || channels < product_width;
  return narrow && has_pixels ? "a direct convolution, as too few channels would repay loading each tap" : "";
}

std::vector<Tiling> tilings_for(const ConvProblem& p, const DeviceLimits& device) {
  const Entry best = entry_for(p, device);
  std::vector<Entry> tried{best};
  std::ranges::copy_if(entries, std::back_inserter(tried),
                       [&](const Entry& entry) { return entry.core == best.core && entry != best; });

  std::vector<Tiling> tilings;
  for (const Entry& entry : tried) {
    const bool folded = entry.core != Core::depthwise && p.groups == 1 && p.c < chunk_elements(p);
    const Bundles bundles = bundles_of(p, entry, folded);
    const int64_t slots = slots_for(p, entry, bundles);
    // More threads share heavy weights better, and fewer wait less for each other.
    const int64_t weights = slots * entry.slot_filters() * (p.c / p.groups * p.r * p.s);
    const bool heavy = p.k > 8 && weights >= (entry.core == Core::depthwise ? 1024 : 2048);
    for (const int64_t threads : {heavy ? 256 : 128, heavy ? 128 : 256, 64}) {
      // A slice of a pixel is two sectors of memory, or one where shared memory is short.
      for (const auto& [factor, chunks] : {std::pair{1, 4}, {1, 2}, {2, 4}}) {
        const int64_t slices = folded || bundles.count > 1 ? 1 : ceil_div(bundles.chunks, chunks);
        Tiling tiling{.entry = entry, .slots = slots * factor, .slices = slices, .folded = folded};
        if (fit(p, device, threads, tiling) && std::ranges::count(tilings, tiling) == 0)
          tilings.push_back(tiling);
      }
    }
  }
  return tilings;
}

ConvProblem without_far_taps(const ConvProblem& p) {
  constexpr int64_t reach = 127;  // Of TMA's im2col mode, to either side of a pixel.
  const int64_t step = p.dilation_w;
  const bool is_line = p.h == 1 && p.r == 1 && p.p == 1 && p.pad_h == 0 && p.stride_w == 1;
  if (!is_line || (p.s - 1) * step <= reach || p.w % step != 0 || p.pad_w % step != 0 || step == 1) return p;
  ConvProblem image = p;
  image.h = p.w / step;
  image.p = p.q / step;
  image.w = image.q = step;
  image.r = p.s;
  image.pad_h = p.pad_w / step;
  image.s = image.stride_h = image.dilation_h = image.dilation_w = 1;
  image.pad_w = 0;
  return image;
}

}  // namespace barecuda::conv
