// Convolutions in one and two dimensions. Describe one with `Conv2d`, plan it once, and run the plan.
#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/math.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

/// The order of axes in memory. `nchw` is [images, channels, height, width], and `nhwc` has the channels
/// last. For a filter they are [k, c / groups, r, s] and [k, r, s, c / groups].
enum class Layout { nchw, nhwc };

/// The enumerator's own name.
BARECUDA_API std::string_view to_string(Layout layout) noexcept;

/// A value for each spatial axis: `{height, width}`, or one number for both.
struct Spatial {
  /// The same value along both axes.
  template <detail::Integer I>
  constexpr Spatial(I both) : h(both), w(both) {}
  /// The height comes first.
  constexpr Spatial(Extent height, Extent width) : h(height), w(width) {}
  Extent h;  ///< Along the height.
  Extent w;  ///< Along the width.
};

/// `out = activation(conv(input, filter) + residual + bias)`, a cross-correlation with zero padding, as in
/// every framework. For one dimension, leave `h` and `r` at 1 and pad `{0, width}`.
struct BARECUDA_API Conv2d {
  Extent n = 1;                  ///< Images.
  Extent c{};                    ///< Input channels.
  Extent h = 1;                  ///< Input height.
  Extent w{};                    ///< Input width.
  Extent k{};                    ///< Output channels.
  Extent r = 1;                  ///< Filter height.
  Extent s = 1;                  ///< Filter width.
  Spatial stride = 1;            ///< The step between windows, in input pixels.
  Spatial padding = 0;           ///< The zeros that are added on each side of the input.
  Spatial dilation = 1;          ///< The step between the filter's taps, in input pixels.
  Extent groups = 1;             ///< It divides `c` and `k`. Set it to `c` for a depthwise convolution.
  Layout layout = Layout::nchw;  ///< The layout of the input, the output and the residual.
  std::optional<Layout> filter_layout{};     ///< The default is `layout`.
  DType type = DType::f32;                   ///< The input's and the filter's: `f32`, `f16` or `bf16`.
  std::optional<DType> output_type{};        ///< It is `type`, which is the default, or `f32`.
  Math math = Math::fp32;                    ///< How `f32` operands are multiplied.
  bool bias = false;                         ///< Whether each run adds `Addends::bias`.
  bool residual = false;                     ///< Whether each run adds `Addends::residual`.
  Activation activation = Activation::none;  ///< It is applied last.
  std::optional<Engine> engine{};            ///< The default is the profile's.
  float negative_slope = 0.01F;              ///< The slope of `leaky_relu` below 0.

  /// @{
  /// The operand's four axes, in memory order. It throws for a spec that planning would refuse as invalid.
  [[nodiscard]] Shape input_shape() const;
  [[nodiscard]] Shape filter_shape() const;
  [[nodiscard]] Shape output_shape() const;
  /// @}
};

/// A convolution, ready to run. A shared handle that is never null, usable from any thread.
///
/// Operands are contiguous and hold exactly the spec's elements. The output must not overlap the input, the
/// filter or the bias.
class BARECUDA_API ConvPlan {
 public:
  ConvPlan(const ConvPlan&) = default;
  ConvPlan& operator=(const ConvPlan&) = default;
  ~ConvPlan() = default;

  /// Enqueues the convolution. Operands that do not fit the spec throw `invalid_argument`, and nothing is
  /// enqueued.
  void run(const Stream& stream, const AnyView& input, const AnyView& filter, const AnyView& out,
           const Addends& addends = {}) const;
  /// The same, with a filter from `prepare`.
  void run(const Stream& stream, const AnyView& input, const PreparedWeights& filter, const AnyView& out,
           const Addends& addends = {}) const;

  /// Does, once, whatever each run would otherwise do to the filter.
  [[nodiscard]] PreparedWeights prepare(const Stream& stream, const AnyView& filter) const;
  /// Whether `run` takes these, whichever plan prepared them.
  [[nodiscard]] bool accepts(const PreparedWeights& filter) const noexcept;
  /// Which engine and algorithm were chosen, and why.
  [[nodiscard]] const PlanInfo& info() const noexcept;

 private:
  friend class ConvPlanner;
  explicit ConvPlan(std::shared_ptr<const detail::Plan> plan) noexcept : plan_(std::move(plan)) {}
  std::shared_ptr<const detail::Plan> plan_;
};

/// Makes plans, without timing anything, and keeps the most recent. A shared handle, usable from any thread.
class BARECUDA_API ConvPlanner {
 public:
  /// A planner that always follows the engine's fixed rule.
  explicit ConvPlanner(const Gpu& gpu);
  /// A valid record in `store` takes the place of the fixed rule.
  ConvPlanner(const Gpu& gpu, const TuningStore& store);
  ConvPlanner(const ConvPlanner&) = default;
  ConvPlanner& operator=(const ConvPlanner&) = default;
  ~ConvPlanner() = default;

  /// Chooses an algorithm. Throws `invalid_argument` for a spec that makes no sense, `forbidden` for an
  /// engine outside the profile, and `unsupported` for what the engine or the GPU cannot do. It works inside
  /// a capture.
  [[nodiscard]] ConvPlan plan(const Conv2d& spec) const;
  /// Plans exactly that configuration, as `candidates` or `PlanInfo::config` names it, or throws
  /// `unsupported`.
  [[nodiscard]] ConvPlan plan(const Conv2d& spec, std::string_view config) const;
  /// The configurations worth timing, the fixed rule's first.
  [[nodiscard]] std::vector<std::string> candidates(const Conv2d& spec) const;
  /// The distinct specs, at most 4,096, for which the store had no usable record.
  [[nodiscard]] std::vector<Conv2d> misses() const;

  /// The layout in which that engine, or the profile's, is usually faster.
  [[nodiscard]] Layout preferred_layout(DType type, Math math = Math::fp32,
                                        std::optional<Engine> engine = {}) const;

 private:
  std::shared_ptr<detail::Planner<Conv2d>> planner_;
};

}  // namespace barecuda
