// Attention, the norms, and the other layers of a model.
#include <barecuda/ops.hpp>

#include "c/handles.hpp"

namespace barecuda::c {
namespace {

ops::RopeOptions rope_options(const barecuda_rope_options* options) {
  const auto given = options_of(options);
  ops::RopeOptions result{.interleaved = given.interleaved != 0};
  if (given.depth != 0) result.depth = given.depth;
  if (given.scale != 0) result.scale = given.scale;
  return result;
}

ops::LstmWeights lstm_weights(const barecuda_lstm_weights* weights, const char* name) {
  const auto given = options_of(&required(weights, name), name);
  return {held(given.input, "input"), held(given.recurrent, "recurrent"),
          if_given(given.input_bias, "input_bias"), if_given(given.recurrent_bias, "recurrent_bias")};
}

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_attention(const barecuda_stream* stream, const barecuda_tensor* q,
                                   const barecuda_tensor* k, const barecuda_tensor* v,
                                   const barecuda_tensor* out, const barecuda_attention_options* options) {
  return guarded(__func__, [&] {
    const auto given = options_of(options);
    ops::AttentionOptions chosen{.causal = given.causal != 0,
                                 .window = given.window,
                                 .bias = if_given(given.bias, "bias"),
                                 .softcap = given.softcap};
    if (given.scale != 0) chosen.scale = given.scale;
    if (given.key_lengths != nullptr) chosen.key_lengths = held(given.key_lengths, "key_lengths");
    ops::attention(stream_of(stream), held(q, "q"), held(k, "k"), held(v, "v"), held(out, "out"), chosen);
  });
}

barecuda_status barecuda_layer_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                    const barecuda_tensor* weight, const barecuda_tensor* bias, float epsilon,
                                    const barecuda_tensor* out, const barecuda_norm_options* options) {
  return guarded(__func__, [&] {
    const auto given = options_of(options);
    ops::layer_norm(stream_of(stream), held(x, "x"), if_given(weight, "weight"), if_given(bias, "bias"),
                    held(out, "out"),
                    {.epsilon = epsilon,
                     .residual = if_given(given.residual, "residual"),
                     .sum = if_given(given.sum, "sum")});
  });
}

barecuda_status barecuda_rms_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                  const barecuda_tensor* weight, const barecuda_tensor* bias, float epsilon,
                                  const barecuda_tensor* out, const barecuda_norm_options* options) {
  return guarded(__func__, [&] {
    const auto given = options_of(options);
    ops::rms_norm(stream_of(stream), held(x, "x"), if_given(weight, "weight"), held(out, "out"),
                  {.epsilon = epsilon,
                   .bias = if_given(bias, "bias"),
                   .residual = if_given(given.residual, "residual"),
                   .sum = if_given(given.sum, "sum")});
  });
}

barecuda_status barecuda_group_norm(const barecuda_stream* stream, const barecuda_tensor* x,
                                    const barecuda_tensor* weight, const barecuda_tensor* bias,
                                    int64_t groups, float epsilon, const barecuda_tensor* out,
                                    const barecuda_group_norm_options* options) {
  return guarded(__func__, [&] {
    const auto given = options_of(options);
    ops::group_norm(stream_of(stream), held(x, "x"), if_given(weight, "weight"), if_given(bias, "bias"),
                    held(out, "out"),
                    {.groups = groups,
                     .epsilon = epsilon,
                     .layout = layout_from(given.layout),
                     .activation = activation_from(given.activation),
                     .negative_slope = given.negative_slope});
  });
}

barecuda_status barecuda_rope(const barecuda_stream* stream, const barecuda_tensor* x,
                              const barecuda_tensor* frequencies, const barecuda_tensor* positions,
                              const barecuda_tensor* out, const barecuda_rope_options* options) {
  return guarded(__func__, [&] {
    ops::rope(stream_of(stream), held(x, "x"), held(frequencies, "frequencies"), held(positions, "positions"),
              held(out, "out"), rope_options(options));
  });
}

barecuda_status barecuda_rope_append(const barecuda_stream* stream, const barecuda_tensor* q,
                                     const barecuda_tensor* k, const barecuda_tensor* v,
                                     const barecuda_tensor* frequencies, const barecuda_tensor* starts,
                                     const barecuda_tensor* keys, const barecuda_tensor* values,
                                     const barecuda_rope_options* options) {
  return guarded(__func__, [&] {
    ops::rope_append(stream_of(stream), held(q, "q"), held(k, "k"), held(v, "v"),
                     held(frequencies, "frequencies"), held(starts, "starts"), held(keys, "keys"),
                     held(values, "values"), rope_options(options));
  });
}

barecuda_status barecuda_lstm(const barecuda_stream* stream, const barecuda_tensor* x,
                              const barecuda_lstm_weights* weights, const barecuda_tensor* out,
                              const barecuda_lstm_options* options) {
  return guarded(__func__, [&] {
    const auto given = options_of(options);
    const ops::LstmOptions chosen{.hidden = if_given(given.hidden, "hidden"),
                                  .cell = if_given(given.cell, "cell"),
                                  .lengths = if_given(given.lengths, "lengths"),
                                  .reversed = given.reversed != 0,
                                  .math = math_from(given.math)};
    const ops::LstmWeights forward = lstm_weights(weights, "weights");
    if (given.backward == nullptr)
      return ops::lstm(stream_of(stream), held(x, "x"), forward, held(out, "out"), chosen);
    ops::lstm(stream_of(stream), held(x, "x"), forward, lstm_weights(given.backward, "backward"),
              held(out, "out"), chosen);
  });
}

barecuda_status barecuda_pool2d(const barecuda_stream* stream, int32_t pooling, const barecuda_tensor* x,
                                const barecuda_tensor* out, const barecuda_pool_options* options) {
  return guarded(__func__, [&] {
    const auto given = options_of(&required(options, "options"));
    const auto step = [&](int axis) {
      return given.stride[axis] == 0 ? given.window[axis] : given.stride[axis];
    };
    ops::pool2d(stream_of(stream), enumerator(pooling, ops::Pooling::average, "pooling"), held(x, "x"),
                held(out, "out"),
                {.window = {given.window[0], given.window[1]},
                 .stride = Spatial(step(0), step(1)),
                 .padding = {given.padding[0], given.padding[1]},
                 .layout = layout_from(given.layout),
                 .round_up = given.round_up != 0,
                 .counts_padding = given.ignores_padding == 0});
  });
}
