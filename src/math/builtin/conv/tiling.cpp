#include "math/builtin/conv/tiling.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "base/text.hpp"

namespace barecuda::conv {
namespace {

static_assert(static_cast<int>(Function::leaky_relu) == static_cast<int>(Activation::leaky_relu));

constexpr int64_t max_threads = 256;
constexpr int64_t max_blocks_per_sm = 16;
constexpr int64_t bank_chunks = 8;  // In one row of the banks of shared memory.
/// The kernels' coordinates reach past the image by a patch, and must stay far from overflow.
constexpr int64_t max_reach = int64_t{1} << 29;
/// No more fits in any GPU's shared memory, and sizes below it cannot overflow.
constexpr int64_t max_filter_size = int64_t{1} << 20;

int narrow(int64_t value) { return static_cast<int>(value); }
Divisor divisor(int64_t value) { return Divisor::of(narrow(value)); }

/// One spatial axis of the problem.
struct Side {
  int64_t inputs, outputs, taps, stride, padding, dilation;

  [[nodiscard]] int64_t remainders() const { return std::min(dilation, outputs); }
  /// The outputs that share a remainder by the dilation.
  [[nodiscard]] int64_t run() const { return ceil_div(outputs, dilation); }
  [[nodiscard]] int64_t patch(int64_t tile) const { return (tile - 1) * stride + taps; }
  [[nodiscard]] bool is_in_reach(int64_t tile) const {
    return (stride == 1 || dilation == 1) &&
           inputs + 2 * padding + (patch(tile) + stride) * dilation < max_reach;
  }

  [[nodiscard]] Axis axis(int64_t tile, int64_t input_pitch, int64_t output_pitch) const {
    return {.inputs = narrow(inputs),
            .outputs = narrow(outputs),
            .padding = narrow(padding),
            .dilation = divisor(dilation),
            .stride = divisor(stride),
            .taps = divisor(taps),
            .input_pitch = narrow(input_pitch),
            .output_pitch = narrow(output_pitch),
            .tile = divisor(tile),
            .tiles = divisor(ceil_div(run(), tile) * remainders()),
            .remainders = divisor(remainders())};
  }
};

class Tiler {
 public:
  Tiler(const ConvProblem& p, const Tiling& tiling, const DeviceLimits& device)
      : p_(p),
        t_(tiling),
        device_(device),
        depthwise_(tiling.entry.core == Core::depthwise),
        bundles_(bundles_of(p, tiling.entry, tiling.folded)),
        y_{p.h, p.p, p.r, p.stride_h, p.pad_h, p.r == 1 ? 1 : p.dilation_h},
        x_{p.w, p.q, p.s, p.stride_w, p.pad_w, p.s == 1 ? 1 : p.dilation_w},
        threads_(round_up(tiling.slots * tiling.rows * tiling.entry.crossing_threads(), 32)) {}

  std::optional<DirectLaunch> lay_out() {
    if (!suits()) return std::nullopt;
    shape_tile();
    describe_tensors();
    if (!place_filters() || !place_patch() || !place_shared()) return std::nullopt;

    const int64_t columns = ceil_div(bundles_.count * a_.filters.bundle_slots.value, t_.slots);
    const int64_t tiles = p_.n * a_.vertical.tiles.value * a_.horizontal.tiles.value;
    if (tiles * columns >= max_reach) return std::nullopt;
    const int64_t shared = a_.shared.zeros + chunk_bytes;
    const int64_t reserved = device_.shared_per_sm - device_.shared_per_block;
    const int64_t per_sm = std::min({max_blocks_per_sm, t_.entry.threads_per_sm / threads_,
                                     device_.shared_per_sm / (round_up(shared, 256) + reserved)});
    const int64_t workers = std::clamp<int64_t>(per_sm * device_.sm_count / columns, 1, tiles);
    a_.columns = divisor(columns);
    a_.rows = narrow(t_.rows);
    a_.pixels = narrow(t_.rows * t_.entry.row_pixels());
    a_.tiles = narrow(tiles);
    a_.workers = narrow(workers);
    a_.stages = narrow(t_.stages);
    a_.activation = static_cast<Function>(p_.arithmetic.activation);
    return DirectLaunch{a_, workers * columns, threads_, shared, per_sm};
  }

 private:
  [[nodiscard]] bool suits() const {
    const int64_t pixels = t_.rows * t_.entry.row_pixels();
    if (threads_ > max_threads || t_.stages > max_stages || !y_.is_in_reach(std::min(pixels, y_.run())) ||
        !x_.is_in_reach(std::min(pixels, x_.run() + t_.entry.pixels)) ||
        p_.c / p_.groups * p_.r * p_.s > max_filter_size || p_.c + p_.k > max_reach) {
      return false;
    }
    if (depthwise_)
      return is_depthwise(p_) && !t_.folded && t_.slices == 1 && 4 * t_.slots % chunk_elements(p_) == 0;
    const bool several_bundles = t_.slots > bundles_.slots;
    return (t_.entry.core == Core::fma) == (p_.arithmetic.type == DType::f32) &&
           (!t_.folded || p_.groups == 1) &&
           (!several_bundles || (t_.slots % bundles_.slots == 0 && t_.slices == 1 && bundles_.count > 1));
  }

  /// Of all rectangles that the threads can hold, takes the one with the fewest pixels computed and loaded.
  void shape_tile() {
    const int64_t unit = depthwise_ ? t_.entry.pixels : 1;
    const int64_t pixels = t_.rows * t_.entry.row_pixels();
    // Each line starts a new stretch of memory, which costs as much as a sector or two of further pixels.
    const int64_t line_cost = p_.layout == Layout::nchw ? 32 : ceil_div(8, p_.c);
    int64_t least = INT64_MAX;
    for (int64_t height = 1; height <= std::min(pixels / unit, y_.run()); ++height) {
      const int64_t across = ceil_div(x_.run(), pixels / unit / height * unit);
      const int64_t width = round_up(ceil_div(x_.run(), across), unit);
      const int64_t loaded = y_.patch(height) * ((t_.folded ? width : x_.patch(width)) + line_cost);
      const int64_t cost = ceil_div(y_.run(), height) * across * (pixels + std::min(loaded, max_reach));
      if (cost >= least) continue;
      least = cost;
      height_ = height;
      width_ = width;
    }
  }

  void describe_tensors() {
    const bool nhwc = p_.layout == Layout::nhwc;
    const auto images = [&](int64_t channels, int64_t pixels, bool aligned) {
      return Images{.channels = narrow(channels),
                    .channel_pitch = narrow(nhwc || channels == 1 ? 1 : pixels),
                    .image_pitch = narrow(channels * pixels),
                    .vectors = nhwc && aligned};
    };
    const int64_t run = t_.entry.run;
    a_.widens = p_.arithmetic.output_type != p_.arithmetic.type;
    a_.input = images(p_.c, p_.h * p_.w, p_.c % chunk_elements(p_) == 0 && !t_.folded);
    a_.output = images(p_.k, p_.p * p_.q, p_.k % run == 0 && bundles_.filters % run == 0 && !a_.widens);
    const int64_t input_pixel = nhwc ? p_.c : 1;
    const int64_t output_pixel = nhwc ? p_.k : 1;
    a_.vertical = y_.axis(height_, p_.w * input_pixel, p_.q * output_pixel);
    a_.horizontal = x_.axis(width_, input_pixel, output_pixel);
  }

  bool place_filters() {
    const int64_t channels = p_.c / p_.groups;
    const int64_t taps = p_.r * p_.s;
    const bool channels_last = p_.filter_layout == Layout::nhwc || taps == 1;
    const int64_t slice_chunks = ceil_div(bundles_.chunks, t_.slices);
    const int64_t depth =
        round_up((t_.folded ? p_.r : taps) * slice_chunks, t_.entry.core == Core::mma ? 2 : 1);
    const int64_t line = chunk_bytes * ((depthwise_ ? t_.slots : depth) | 1);
    const int64_t lines = depthwise_ ? depth : t_.slots * t_.entry.slot_filters();
    if (ceil_div(bundles_.chunks, slice_chunks) != t_.slices || lines * line > device_.shared_per_block)
      return false;
    a_.filters = {.group_channels = divisor(channels),
                  .group_filters = divisor(p_.k / p_.groups),
                  .bundle_channels = narrow(bundles_.channels),
                  .bundle_filters = narrow(bundles_.filters),
                  .bundle_slots = divisor(t_.slots > bundles_.slots ? bundles_.slots
                                                                    : round_up(bundles_.slots, t_.slots)),
                  .slots = divisor(t_.slots),
                  .slices = narrow(t_.slices),
                  .slice_chunks = divisor(slice_chunks),
                  .depth = divisor(depth),
                  .line_bytes = narrow(line),
                  .pass = narrow(std::max<int64_t>(1, threads_ / depth)),
                  .bytes = narrow(lines * line),
                  .tap_pitch = narrow(channels_last ? channels : 1),
                  .channel_pitch = narrow(channels_last ? 1 : taps),
                  .filter_pitch = narrow(channels * taps),
                  .vectors = channels_last && channels % chunk_elements(p_) == 0 && !t_.folded,
                  .mixes_groups = !depthwise_ && bundles_.count < p_.groups};
    return true;
  }

  bool place_patch() {
    const int64_t chunks = depthwise_ ? 4 * t_.slots / chunk_elements(p_)
                                      : ceil_div(t_.slots, bundles_.slots) * a_.filters.slice_chunks.value;
    const int64_t width = t_.folded ? width_ : x_.patch(width_);
    const int64_t phases = t_.folded ? 1 : std::min(x_.stride, width);
    const int64_t phase_columns = ceil_div(width, phases);
    // Lanes that read one chunk of eight neighbouring pixels find them in different banks if the pitch is
    // odd, and if the tile's next line takes up the banks where the last left off.
    const int64_t pixel = depthwise_ ? chunks : chunks | 1;
    int64_t line = phases * phase_columns * pixel;
    for (int64_t pad = 0; pad < bank_chunks; ++pad) {
      if (((line + pad) * y_.stride - (depthwise_ ? 1 : width_) * pixel) % bank_chunks != 0) continue;
      line += pad;
      break;
    }
    if (chunks > threads_ || line > device_.shared_per_block / chunk_bytes / y_.patch(height_)) return false;
    const int64_t pass_width = std::min(width, threads_ / chunks);
    a_.patch = {.folded = t_.folded,
                .height = narrow(y_.patch(height_)),
                .width = narrow(width),
                .column_step = narrow(x_.dilation * (t_.folded ? x_.stride : 1)),
                .phases = divisor(phases),
                .phase_columns = narrow(phase_columns),
                .chunks = divisor(chunks),
                .pass_width = divisor(pass_width),
                .pass_height = divisor(threads_ / chunks / pass_width),
                .pixel_bytes = narrow(pixel * chunk_bytes),
                .line_bytes = narrow(line * chunk_bytes),
                .bytes = narrow(y_.patch(height_) * line * chunk_bytes)};
    return true;
  }

  bool place_shared() {
    const int64_t pixels = round_up(t_.rows * t_.entry.row_pixels(), chunk_bytes / 4);
    const int64_t weights = t_.stages * a_.patch.bytes;
    const int64_t bias = weights + t_.slices * a_.filters.bytes;
    const int64_t outputs = bias + t_.slots * t_.entry.slot_filters() * 4;
    const int64_t windows = outputs + pixels * int64_t{sizeof(TileOutput)};
    const int64_t taps = windows + pixels * 4;
    const int64_t zeros = taps + round_up(int64_t{a_.filters.depth.value + spare_taps} * 4, chunk_bytes);
    a_.shared = {narrow(weights), narrow(bias), narrow(outputs),
                 narrow(windows), narrow(taps), narrow(zeros)};
    return zeros + chunk_bytes <= device_.shared_per_block;
  }

  const ConvProblem& p_;
  const Tiling& t_;
  const DeviceLimits& device_;
  const bool depthwise_;
  const Bundles bundles_;
  const Side y_;
  const Side x_;
  const int64_t threads_;
  int64_t height_ = 1;
  int64_t width_ = 1;
  Arguments a_;
};

}  // namespace

std::string Entry::name() const {
  constexpr std::array cores{"depthwise", "fma", "mma"};
  return detail::cat(cores.at(static_cast<std::size_t>(core)), '_', pixels, 'x', run);
}

std::string to_string(const Tiling& t) {
  return detail::cat("direct ", t.entry.name(), " slots ", t.slots, " rows ", t.rows, " slices ", t.slices,
                     " stages ", t.stages, t.folded ? " folded" : "");
}

std::optional<Tiling> parse_tiling(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string word;
  words >> word >> word;
  const auto entry = std::ranges::find(entries, word, &Entry::name);
  if (entry == entries.end()) return std::nullopt;
  Tiling tiling{.entry = *entry, .folded = text.ends_with("folded")};
  for (int64_t* count : {&tiling.slots, &tiling.rows, &tiling.slices, &tiling.stages}) {
    words >> word >> *count;
    if (*count < 1 || *count > max_filter_size) return std::nullopt;
  }
  return to_string(tiling) == text ? std::optional(tiling) : std::nullopt;
}

Bundles bundles_of(const ConvProblem& p, const Entry& entry, bool folded) {
  if (entry.core == Core::depthwise) return {ceil_div(p.c, 4), 4, 4, 1, 1};
  // A bundle starts on a chunk, and takes as many groups as fill one slot.
  const int64_t channels = p.c / p.groups;
  const int64_t filters = p.k / p.groups;
  const int64_t aligned = chunk_elements(p) / std::gcd(chunk_elements(p), channels);
  const int64_t groups =
      std::min(p.groups, aligned * std::max<int64_t>(1, entry.slot_filters() / (aligned * filters)));
  const int64_t covered = groups * channels * (folded ? p.s : 1);
  return {ceil_div(p.groups, groups), covered, groups * filters,
          ceil_div(groups * filters, entry.slot_filters()), ceil_div(covered, chunk_elements(p))};
}

std::optional<DirectLaunch> lay_out(const ConvProblem& problem, const Tiling& tiling,
                                    const DeviceLimits& device) {
  return Tiler(problem, tiling, device).lay_out();
}

}  // namespace barecuda::conv
