#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/math.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

/// The order of axes in memory. For a filter they are [k, c / groups, r, s] and [k, r, s, c / groups].
enum class Layout { nchw, nhwc };

BARECUDA_API std::string_view to_string(Layout layout) noexcept;

/// A value for each spatial axis: `{height, width}`, or one number for both.
struct Spatial {
  template <detail::Integer I>
  constexpr Spatial(I both) : h(both), w(both) {}
  constexpr Spatial(Extent height, Extent width) : h(height), w(width) {}
  Extent h;
  Extent w;
};

/// `out = activation(conv(input, filter) + residual + bias)`, a cross-correlation with zero padding, as in
/// every framework. For one dimension, leave `h` and `r` at 1 and pad `{0, width}`.
struct BARECUDA_API Conv2d {
  Extent n = 1;  ///< Images.
  Extent c{};    ///< Input channels.
  Extent h = 1;
  Extent w{};
  Extent k{};    ///< Output channels.
  Extent r = 1;  ///< Filter height.
  Extent s = 1;  ///< Filter width.
  Spatial stride = 1;
  Spatial padding = 0;
  Spatial dilation = 1;
  Extent groups = 1;
  Layout layout = Layout::nchw;           ///< Of the input, the output and the residual.
  std::optional<Layout> filter_layout{};  ///< `layout`, if left out.
  DType type = DType::f32;                ///< Of the input and the filter: `f32`, `f16` or `bf16`.
  std::optional<DType> output_type{};     ///< `type`, or `f32`.
  Math math = Math::fp32;
  bool bias = false;
  bool residual = false;
  Activation activation = Activation::none;
  std::optional<Engine> engine{};  ///< The profile's, if left out.
  float negative_slope = 0.01F;    ///< Of `leaky_relu`.

  /// Four axes each, in memory order. They throw for a spec that planning would refuse as invalid.
  [[nodiscard]] Shape input_shape() const;
  [[nodiscard]] Shape filter_shape() const;
  [[nodiscard]] Shape output_shape() const;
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

  /// Enqueues it. Operands that do not fit the spec throw `invalid_argument`, and nothing is enqueued.
  void run(const Stream& stream, const AnyView& input, const AnyView& filter, const AnyView& out,
           const Addends& addends = {}) const;
  void run(const Stream& stream, const AnyView& input, const PreparedWeights& filter, const AnyView& out,
           const Addends& addends = {}) const;

  /// Does, once, whatever each run would otherwise do to the filter.
  [[nodiscard]] PreparedWeights prepare(const Stream& stream, const AnyView& filter) const;
  /// Whether `run` takes these, whichever plan prepared them.
  [[nodiscard]] bool accepts(const PreparedWeights& filter) const noexcept;
  [[nodiscard]] const PlanInfo& info() const noexcept;

 private:
  friend class ConvPlanner;
  explicit ConvPlan(std::shared_ptr<const detail::Plan> plan) noexcept : plan_(std::move(plan)) {}
  std::shared_ptr<const detail::Plan> plan_;
};

/// Makes plans, without timing anything, and keeps the most recent. A shared handle, usable from any thread.
class BARECUDA_API ConvPlanner {
 public:
  explicit ConvPlanner(const Gpu& gpu);
  /// A valid record in `store` takes the place of the fixed rule.
  ConvPlanner(const Gpu& gpu, const TuningStore& store);
  ConvPlanner(const ConvPlanner&) = default;
  ConvPlanner& operator=(const ConvPlanner&) = default;
  ~ConvPlanner() = default;

  /// Throws `invalid_argument` for a spec that makes no sense, `forbidden` for an engine outside the
  /// profile, and `unsupported` for what the engine or the GPU cannot do. It works inside a capture.
  [[nodiscard]] ConvPlan plan(const Conv2d& spec) const;
  /// Exactly that configuration, or an `unsupported` error.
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
