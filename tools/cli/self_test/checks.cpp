#include "cli/self_test/checks.hpp"

#include <barecuda/control_flow.hpp>
#include <barecuda/ops.hpp>
#include <barecuda/tensor.hpp>

#include <array>

#include "base/text.hpp"
#include "trials/scenarios.hpp"

namespace barecuda::cli {
namespace {

using namespace trials;

/// Long rows take other kernels than short ones.
Scenario sometimes(Scenario large, Scenario small) {
  return [large = std::move(large), small = std::move(small)](Trial& t) {
    (!t.simulated() && t.one_in(4) ? large : small)(t);
  };
}

void copy_trial(Trial& t) {
  const Shape shape{t.between(1, 3), t.length(70), t.length(70)};
  const Tensor& x = t.uniform(t.among({DType::u8, DType::f16, DType::f32, DType::f64}), shape, 0, 100);
  const Tensor& out = t.output(x.type(), shape);
  t.run([&](const Stream& s) { out.view().copy_from(s, x.view()); });
  t.expect(out, x.values());
}

/// A weight comes back within a step of its format, whose codes span the block's range.
void quantize_trial(Trial& t) {
  const auto [format, step] = t.among({std::pair(BlockFormat::q8_0, 1.0 / 127),
                                       {BlockFormat::q5_0, 1.0 / 16},
                                       {BlockFormat::q4_0, 1.0 / 8},
                                       {BlockFormat::q4_1, 2.0 / 15}});
  const Shape shape{t.between(1, 40), 32 * t.between(1, 6)};
  const Tensor& x = t.uniform(t.float_type(), shape);
  const Tensor& out = t.output(DType::f32, shape);
  t.run([&, chosen = format](const Stream& s) { ops::dequantize(s, ops::quantize(s, x, chosen), out); });
  t.expect(out, x.values(), 1.01 * step);
}

/// A graph counts down in a loop, and sends each number to the host.
void device_loop_trial(Trial& t) {
  const std::int64_t passes = t.between(1, 9);
  const Tensor& received = t.output(DType::i32, {passes});
  t.run([&, passes](const Stream& s) {
    const auto left = DeviceTensor<int>::upload(s, std::array{static_cast<int>(passes)});
    const auto channel = ops::Channel::create(s.gpu(), 16);
    const Graph graph = s.gpu().capture([&] {
      run_while(s, left, [&] {
        ops::binary(s, ops::Binary::subtract, left, 1, left);
        ops::send(s, left, channel);
      });
    });
    graph.launch(s);
    std::vector<int> numbers;
    for (auto some = channel.receive(); !some.empty(); some = channel.receive())
      numbers.insert(numbers.end(), some.begin(), some.end());
    received.view().copy_from(s, DeviceTensor<int>::upload(s, numbers).any());
  });
  Numbers answer;
  for (std::int64_t left = passes; left-- > 0;) answer.push_back(static_cast<double>(left));
  t.expect(received, answer);
}

std::vector<Check> operation_checks() {
  return {
      {"copy", copy_trial},
      {"unary", unary_trial},
      {"binary", binary_trial},
      {"cast", cast_trial},
      {"softmax", sometimes([](Trial& t) { softmax_trial(t, {2, t.among({8200, 33000})}); }, small_softmax)},
      {"norm", sometimes([](Trial& t) { norm_trial(t, {2, t.among({4104, 17000})}); }, small_norm)},
      {"group_norm", sometimes([](Trial& t) { group_norm_trial(t, 3, 1400); }, small_group_norm)},
      {"reduce", sometimes([](Trial& t) { reduce_trial(t, 2, t.between(8200, 20000), 1); }, small_reduction)},
      {"top_k", sometimes([](Trial& t) { top_k_trial(t, 1, 17000, 50); }, small_top_k)},
      {"sample", sometimes([](Trial& t) { sample_trial(t, 1, 33001); }, small_sample)},
      {"random", random_trial},
      {"rope", rope_trial},
      {"rope_append", rope_append_trial},
      {"gather_rows", gather_trial},
      {"scatter_rows", scatter_trial},
      {"pad", pad_trial},
      {"pool2d", pool_trial},
      {"advance", advance_trial},
      {"device_loop", device_loop_trial},
      {"lstm", sometimes([](Trial& t) { lstm_trial(t, 2, 5, t.among({100, 136})); }, small_lstm)},
      {"linear", linear_trial},
      {"linear_few_rows", few_rows_trial},
      {"quantize", quantize_trial},
      {"dequantize", dequantize_trial},
      {"quantized_gather_rows", quantized_gather_trial},
      {"quantized_few_rows", quantized_few_rows},
      {"quantized_many_rows", quantized_many_rows},
  };
}

std::vector<Check> make_checks() {
  std::vector<Check> checks = operation_checks();
  struct NamedMode {
    const char* name;
    Mode mode;
    Tier least_tier;
  };
  for (const NamedMode& each : {NamedMode{"fp32", {DType::f32, Math::fp32}, Tier::sm75},
                                {"tf32", {DType::f32, Math::tf32}, Tier::sm80},
                                {"tf32x3", {DType::f32, Math::tf32x3}, Tier::sm80},
                                {"fp16", {DType::f16, Math::fp32}, Tier::sm75},
                                {"bf16", {DType::bf16, Math::fp32}, Tier::sm80}}) {
    const auto multiply = [mode = each.mode](Trial& t) { matmul_trial(t, mode, t.simulated() ? 24 : 280); };
    const auto convolve = [mode = each.mode](Trial& t) { conv_trial(t, mode, t.simulated() ? 8 : 72); };
    checks.push_back({detail::cat("matmul_", each.name), multiply, each.least_tier, false});
    checks.push_back({detail::cat("conv2d_", each.name), convolve, each.least_tier, false});
  }
  for (const DType type : {DType::f32, DType::f16, DType::bf16}) {
    const auto attend = [type](Trial& t) {
      const AttentionCase sizes = t.simulated() ? draw_sizes(t, 20, 70) : draw_sizes(t, 160, 300);
      attention_trial(t, sizes, type, any_kernel(t));
    };
    checks.push_back({detail::cat("attention_", type), attend});
  }
  return checks;
}

}  // namespace

const std::vector<Check>& all_checks() {
  static const std::vector<Check> checks = make_checks();
  return checks;
}

}  // namespace barecuda::cli
