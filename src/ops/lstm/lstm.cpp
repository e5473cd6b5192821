#include <barecuda/embedded/lstm.hpp>
#include <barecuda/ops/linear.hpp>
#include <barecuda/ops/lstm.hpp>

#include <algorithm>
#include <array>
#include <optional>

#include "kernels-embedded/lstm/arguments.hpp"
#include "ops/frame/tiling.hpp"

namespace barecuda::ops {

using namespace frame;

namespace {

struct DirectionOperands {
  const Operand* input = nullptr;
  const Operand* recurrent = nullptr;
  const Operand* input_bias = nullptr;
  const Operand* recurrent_bias = nullptr;
};

using WeightNames = std::array<const char*, 4>;

/// Which persistent kernel runs a layer, and how many of its teams one launch takes.
struct Residency {
  Entry entry;
  std::int64_t lanes = 1;
  std::int64_t team_blocks = 1;
  std::int64_t teams_at_once = 0;
  int shared_bytes = 0;
};

class Layer {
 public:
  Layer(const Stream& stream, const AnyView& x, std::span<const LstmWeights* const> weights,
        std::span<const WeightNames> names, const AnyView& out, const LstmOptions& options)
      : call_(stream, "lstm"),
        options_(options),
        directions_(weights.size()),
        x_(call_.input("x", x, floats)) {
    for (std::size_t i = 0; i < directions_; ++i) {
      weights_.at(i) = {&call_.input(names[i][0], weights[i]->input, floats),
                        &call_.input(names[i][1], weights[i]->recurrent, floats),
                        &call_.optional_input(names[i][2], weights[i]->input_bias, floats),
                        &call_.optional_input(names[i][3], weights[i]->recurrent_bias, floats)};
    }
    lengths_ = &call_.optional_input("lengths", options.lengths, int32s);
    hidden_ = &call_.optional_state("hidden", options.hidden, floats);
    cell_ = &call_.optional_state("cell", options.cell, floats);
    out_ = &call_.output("out", out, floats);
  }

  void run() {
    check();
    if (!call_.begin() || out_->view().empty()) return;
    call_.require_at_most(batch() * steps(), "steps in all");
    call_.require_at_most(units(), "units", max_count / 64);
    const LstmSizes sizes{static_cast<std::uint32_t>(batch()), static_cast<int>(steps()),
                          static_cast<std::uint32_t>(units()), one_for_each(*lengths_, {batch()})};
    if (const std::optional<Residency> residency = choose_residency()) return run_resident(sizes, *residency);
    for (std::size_t i = 0; i < directions_; ++i) run_step_by_step(sizes, i);
  }

 private:
  static const detail::EmbeddedArea& area() { return detail::AreasOf<detail::LstmKernels>::lstm; }
  [[nodiscard]] std::int64_t batch() const { return x_.extent(0); }
  [[nodiscard]] std::int64_t steps() const { return x_.extent(1); }
  [[nodiscard]] std::int64_t units() const { return weights_[0].recurrent->extent(1); }
  [[nodiscard]] std::int64_t teams() const { return batch() * static_cast<std::int64_t>(directions_); }

  void check() const {
    const Operand& first = *weights_[0].recurrent;
    call_.require_rank(x_, 3, 3);
    call_.require_rank(first, 2, 2);
    for (const DirectionOperands& w : std::span(weights_).first(directions_)) {
      call_.require_shape(*w.recurrent, {lstm_gates * units(), units()}, first);
      const bool inputs_agree = w.input->rank() == 2 && w.input->extent(1) == x_.extent(2);
      call_.require_shape(*w.input, {lstm_gates * units(), x_.extent(2)}, inputs_agree ? first : x_);
      for (const Operand* bias : {w.input_bias, w.recurrent_bias})
        call_.require_shape(*bias, {lstm_gates * units()}, first);
      for (const Operand* matrix : {w.input, w.recurrent}) call_.require_same_type(*matrix, x_);
    }
    for (const Operand* state : {hidden_, cell_})
      call_.require_shape(*state, {directions_, batch(), units()}, x_);
    call_.require_leading_axes(*lengths_, {batch()}, x_);
    call_.require_shape(*out_, {batch(), steps(), units() * static_cast<std::int64_t>(directions_)}, x_);
    for (const Operand* each : {hidden_, out_}) call_.require_same_type(*each, x_);
    if (options_.reversed && directions_ == 2) call_.refuse("reversed is for one direction; leave it unset");
    if (options_.math != Math::fp32 && x_.type() != DType::f32)
      call_.refuse("math is ", options_.math, " but x holds ", x_.type(), "; that option is for f32");
  }

  /// Multiplies all the steps' inputs, and describes the direction to the kernels.
  LstmDirection prepare_direction(std::size_t index) {
    const DirectionOperands& w = weights_.at(index);
    const AnyView& sums = call_.scratch(DType::f32, {batch(), steps(), lstm_gates * units()});
    linear(call_.stream(), x_.view(), w.input->view(), sums, {.math = options_.math});
    const auto state_of = [&](const Operand& state) {
      return state.given() ? Axes(state.view().select(0, index)).rows() : Rows{};
    };
    const std::int64_t first = static_cast<std::int64_t>(index) * units();
    return {.reversed = index == 1 || options_.reversed,
            .input_sums = static_cast<const float*>(sums.data()),
            .recurrent_weights = rows_of(*w.recurrent),
            .input_bias = rows_of(*w.input_bias),
            .recurrent_bias = rows_of(*w.recurrent_bias),
            .hidden = state_of(*hidden_),
            .cell = state_of(*cell_),
            .out = Axes(out_->view().slice(2, first, first + units())).rows()};
  }

  [[nodiscard]] std::optional<Residency> residency_of(Residence residence, std::string_view name) const {
    Residency r{.entry = {area(), name}, .lanes = power_of_two_above(ceil_div(units(), residence.columns()))};
    if (r.lanes > warp_threads) return {};
    r.team_blocks = ceil_div(units() * r.lanes, lstm_threads);
    r.shared_bytes = residence.shared_bytes(static_cast<int>(r.lanes));
    const DeviceInfo& device = call_.device();
    if (static_cast<std::size_t>(r.shared_bytes) > device.shared_bytes_per_block) return {};
    if (r.team_blocks > 1 && !device.cooperative_launch) return {};
    r.teams_at_once = device.sm_count / r.team_blocks;
    return r.teams_at_once == 0 ? std::nullopt : std::optional(r);
  }

  /// A step within one CTA is the quickest, then one that a team of light CTAs shares. A step of launches
  /// takes about as long as four persistent ones, and loading the weights about as long as a few such steps.
  [[nodiscard]] std::optional<Residency> choose_residency() const {
    constexpr std::int64_t least_steps = 4;
    constexpr std::int64_t most_rounds = 4;
    if (steps() < least_steps) return {};
    const auto light = residency_of(light_residence, "lstm_light");
    const auto heavy = residency_of(heavy_residence, "lstm_heavy");
    const bool only_heavy_is_alone = heavy && heavy->team_blocks == 1 && light && light->team_blocks > 1;
    const bool prefers_light =
        light && !only_heavy_is_alone && (light->team_blocks == 1 || teams() <= light->teams_at_once);
    const auto& chosen = prefers_light ? light : heavy;
    return chosen && teams() <= most_rounds * chosen->teams_at_once ? chosen : std::nullopt;
  }

  void run_resident(const LstmSizes& sizes, const Residency& r) {
    LstmSequenceArguments a{
        .sizes = sizes, .lanes = static_cast<int>(r.lanes), .team_blocks = divisor_of(r.team_blocks)};
    const bool shared = r.team_blocks > 1;
    if (shared) {
      const AnyView& mailboxes = call_.scratch(DType::u64, {teams(), 2, units()});
      mailboxes.fill(call_.stream(), std::array<std::byte, sizeof(std::uint64_t)>{});
      a.mailboxes = static_cast<std::uint64_t*>(mailboxes.data());
    }
    for (std::size_t i = 0; i < directions_; ++i) a.directions[i] = prepare_direction(i);
    // The CTAs of a team wait for each other, so they must all be resident.
    const std::int64_t each_launch = shared ? r.teams_at_once : teams();
    for (std::int64_t first = 0; first < teams(); first += each_launch) {
      a.first_team = static_cast<std::uint32_t>(first);
      call_.launch(r.entry,
                   {.grid = std::min(each_launch, teams() - first) * r.team_blocks,
                    .block = lstm_threads,
                    .shared_bytes = r.shared_bytes,
                    .cooperative = shared},
                   a);
    }
  }

  void run_step_by_step(const LstmSizes& sizes, std::size_t index) {
    const Tiled tiled = tile_rows({batch(), units()}, 1);
    LstmStepArguments a{.sizes = sizes, .tiling = tiled.tiling, .direction = prepare_direction(index)};
    const AnyView hidden =
        hidden_->given() ? hidden_->view().select(0, index) : call_.scratch(x_.type(), {batch(), units()});
    const AnyView& sums = call_.scratch(DType::f32, {batch(), lstm_gates * units()});
    const Rows final_cell = a.direction.cell;
    // Between the steps the cell stays in FP32, whatever the caller's holds.
    const Rows running_cell =
        steps() > 1 ? Axes(call_.scratch(DType::f32, {batch(), units()})).rows() : Rows{};
    a.next_hidden = Axes(hidden).rows();
    for (a.step = 0; a.step < sizes.steps; ++a.step) {
      if (a.direction.hidden.data != nullptr) {
        linear(call_.stream(), hidden, weights_.at(index).recurrent->view(), sums, {.math = options_.math});
        a.recurrent_sums = static_cast<const float*>(sums.data());
      }
      a.next_cell = a.step + 1 == sizes.steps ? final_cell : running_cell;
      call_.launch({area(), "lstm_step"}, tiled.launch, a);
      a.direction.hidden = a.next_hidden;
      a.direction.cell = running_cell;
    }
  }

  Call call_;
  const LstmOptions& options_;
  std::size_t directions_;
  const Operand& x_;
  std::array<DirectionOperands, 2> weights_{};
  const Operand* lengths_;
  const Operand* hidden_;
  const Operand* cell_;
  const Operand* out_;
};

}  // namespace

void lstm(const Stream& stream, const AnyView& x, const LstmWeights& weights, const AnyView& out,
          const LstmOptions& options) {
  static constexpr std::array<WeightNames, 1> names{
      WeightNames{"weights.input", "weights.recurrent", "weights.input_bias", "weights.recurrent_bias"}};
  Layer(stream, x, std::array{&weights}, names, out, options).run();
}

void lstm(const Stream& stream, const AnyView& x, const LstmWeights& forward, const LstmWeights& backward,
          const AnyView& out, const LstmOptions& options) {
  static constexpr std::array<WeightNames, 2> names{
      WeightNames{"forward.input", "forward.recurrent", "forward.input_bias", "forward.recurrent_bias"},
      WeightNames{"backward.input", "backward.recurrent", "backward.input_bias", "backward.recurrent_bias"}};
  Layer(stream, x, std::array{&forward, &backward}, names, out, options).run();
}

}  // namespace barecuda::ops
