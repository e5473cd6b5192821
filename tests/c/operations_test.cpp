// Each operation, with options that are not the defaults, gives the bits that it gives in C++.
#include <array>

#include "c/caller.hpp"

using namespace barecuda;
using namespace barecuda::test;

#define SAME(out, through_c, ...) same(out, [&] { through_c; }, [&] { __VA_ARGS__; })

TEST_CASE_FIXTURE(Caller, "the operations on elements and rows") {
  const SharedTensor x = random({3, 8}), y = random({8}), out = empty(DType::f32, {3, 8}),
                     half = empty(DType::f16, {3, 8});
  SAME(out, call(barecuda_unary, stream, BARECUDA_SQUARE, x, out),
       ops::unary(cpp(), ops::Unary::square, *x, *out));
  SAME(out, call(barecuda_activate, stream, BARECUDA_LEAKY_RELU, 0.5, x, out),
       ops::unary(cpp(), Activation::leaky_relu, *x, *out, {0.5}));
  SAME(out, call(barecuda_binary, stream, BARECUDA_GREATER_EQUAL, x, y, out),
       ops::binary(cpp(), ops::Binary::greater_equal, *x, *y, *out));
  SAME(out, call(barecuda_binary_number_first, stream, BARECUDA_DIVIDE, 2, x, out),
       ops::binary(cpp(), ops::Binary::divide, 2, *x, *out));
  SAME(out, call(barecuda_binary_number_second, stream, BARECUDA_SUBTRACT, x, 2, out),
       ops::binary(cpp(), ops::Binary::subtract, *x, 2, *out));
  SAME(half, call(barecuda_cast, stream, x, half), ops::cast(cpp(), *x, *half));
  SAME(out, call(barecuda_clamp, stream, x, -0.25, 0.5, out), ops::clamp(cpp(), *x, *out, {-0.25, 0.5}));
  SAME(out, call(barecuda_softmax, stream, x, 2, out), ops::softmax(cpp(), *x, *out, {2}));
  SAME(out, call(barecuda_log_softmax, stream, x, 2, out), ops::log_softmax(cpp(), *x, *out, {2}));

  const SharedTensor rows = tensor<int>({3}, {2, 0, 1}), best = empty(DType::i32, {3}),
                     two = tensor<int>({1}, {2});
  const SharedTensor greatest = empty(DType::f32, {3, 2}), places = empty(DType::i32, {3, 2}),
                     padded = empty(DType::f32, {3, 11});
  SAME(y, call(barecuda_reduce, stream, BARECUDA_REDUCE_MEAN, x, 0, nullable(two), y),
       ops::reduce(cpp(), ops::Reduction::mean, *x, *y, {0, *two}));
  SAME(best, call(barecuda_argmax, stream, x, -1, nullptr, best), ops::argmax(cpp(), *x, *best));
  SAME(places, call(barecuda_top_k, stream, x, greatest, places), ops::top_k(cpp(), *x, *greatest, *places));
  SAME(out, call(barecuda_gather_rows, stream, x, 0, rows, out), ops::gather_rows(cpp(), *x, *rows, *out));
  SAME(out, call(barecuda_scatter_rows, stream, x, 0, rows, out), ops::scatter_rows(cpp(), *x, *rows, *out));
  const std::int64_t before = 1, after = 2;
  const barecuda_pad_options pad{sizeof(pad), 1, &before, &after, 0, BARECUDA_PAD_REFLECT, 0};
  SAME(padded, call(barecuda_pad, stream, x, padded, &pad),
       ops::pad(cpp(), *x, *padded, {{1}, {2}, ops::Padding::reflect}));

  const barecuda_seed seed{sizeof(seed), 5, 9, nullptr, two};
  SAME(out, call(barecuda_random_uniform, stream, 2, 3, nullable(&seed), out),
       ops::random_uniform(cpp(), *out, {2, 3, 5, 2}));
  SAME(out, call(barecuda_random_normal, stream, 2, 3, nullable(&seed), out),
       ops::random_normal(cpp(), *out, {2, 3, 5, 2}));
  const SharedTensor logits = random({32, 8}), drawn = empty(DType::i32, {32});
  SAME(drawn, call(barecuda_sample, stream, logits, 2, 5, 0.75, nullable(&seed), drawn),
       ops::sample(cpp(), *logits, *drawn, {2, 5, 0.75, 5, 2}));
}

TEST_CASE_FIXTURE(Caller, "the layers") {
  const SharedTensor x = random({1, 2, 4, 8}), y = random({1, 2, 4, 8}), z = random({1, 2, 4, 8}),
                     out = empty(DType::f32, {1, 2, 4, 8});
  const SharedTensor weight = random({8}), bias = random({8}), three = tensor<int>({1}, {3}),
                     scores = random({4, 4});
  const barecuda_attention_options attention{sizeof(attention), three, scores, 2, 1, 0.75, 1.5, 0};
  SAME(out, call(barecuda_attention, stream, x, y, z, out, nullable(&attention)),
       ops::attention(
           cpp(), *x, *y, *z, *out,
           {.scale = 0.75, .causal = true, .key_lengths = 3, .window = 2, .bias = *scores, .softcap = 1.5}));
  SAME(out, call(barecuda_attention, stream, x, y, z, out, nullptr), ops::attention(cpp(), *x, *y, *z, *out));
  const barecuda_norm_options norm{sizeof(norm), y, z};
  SAME(out, call(barecuda_layer_norm, stream, x, nullable(weight), nullable(bias), 0.5, out, nullable(&norm)),
       ops::layer_norm(cpp(), *x, *weight, *bias, *out, {0.5, *y, *z}));
  SAME(out, call(barecuda_rms_norm, stream, x, nullable(weight), nullable(bias), 0.5, out, nullable(&norm)),
       ops::rms_norm(cpp(), *x, *weight, *out, {0.5, *bias, *y, *z}));
  const barecuda_group_norm_options groups{sizeof(groups), BARECUDA_NHWC, BARECUDA_LEAKY_RELU, 0.25, 0};
  SAME(
      out,
      call(barecuda_group_norm, stream, x, nullable(weight), nullable(bias), 2, 0.5, out, nullable(&groups)),
      ops::group_norm(cpp(), *x, *weight, *bias, *out, {2, 0.5, Layout::nhwc, Activation::leaky_relu, 0.25}));
  const SharedTensor frequencies = random({2}), keys = empty(DType::f32, {1, 2, 8, 8}),
                     values = empty(DType::f32, {1, 2, 8, 8});
  const barecuda_rope_options rope{sizeof(rope), 4, 1, 2};
  SAME(out, call(barecuda_rope, stream, x, frequencies, three, out, nullable(&rope)),
       ops::rope(cpp(), *x, *frequencies, *three, *out, {true, 4, 2}));
  SAME(keys, call(barecuda_rope_append, stream, out, y, z, frequencies, three, keys, values, nullable(&rope)),
       ops::rope_append(cpp(), *out, *y, *z, *frequencies, 3, *keys, *values, {true, 4, 2}));
  const SharedTensor pooled = empty(DType::f32, {1, 2, 2, 4});
  const barecuda_pool_options pool{sizeof(pool), {3, 2}, {}, {1, 0}, BARECUDA_NCHW, 0, 1, 0};
  SAME(pooled, call(barecuda_pool2d, stream, BARECUDA_POOL_AVERAGE, x, pooled, &pool),
       ops::pool2d(cpp(), ops::Pooling::average, *x, *pooled,
                   {.window = {3, 2}, .padding = {1, 0}, .counts_padding = false}));

  const SharedTensor steps = random({1, 4, 8}), input = random({8, 8}), recurrent = random({8, 2}),
                     both = empty(DType::f32, {1, 4, 4}), one = empty(DType::f32, {1, 4, 2});
  const barecuda_lstm_weights forward{sizeof(forward), input, recurrent, weight, bias},
      backward{sizeof(backward), input, recurrent, nullptr, nullptr};
  const barecuda_lstm_options two_way{sizeof(two_way), &backward, nullptr, nullptr, three, 0, 0},
      reversed{sizeof(reversed), nullptr, nullptr, nullptr, nullptr, 1, 0};
  SAME(both, call(barecuda_lstm, stream, steps, &forward, both, nullable(&two_way)),
       ops::lstm(cpp(), *steps, {*input, *recurrent, *weight, *bias}, {*input, *recurrent}, *both,
                 {.lengths = *three}));
  SAME(one, call(barecuda_lstm, stream, steps, &backward, one, nullable(&reversed)),
       ops::lstm(cpp(), *steps, {*input, *recurrent}, *one, {.reversed = true}));
}

TEST_CASE_FIXTURE(Caller, "linear layers, dense and quantised") {
  const DType f16 = DType::f16;
  const SharedTensor x = random({2, 64}, f16), weights = random({32, 64}, f16), scale = random({64}, f16),
                     shift = random({64}, f16);
  const SharedTensor bias = random({32}, f16), residual = random({2, 16}, f16), out = empty(f16, {2, 16});
  const barecuda_linear_options given{sizeof(given),
                                      bias,
                                      residual,
                                      scale,
                                      shift,
                                      nullptr,
                                      BARECUDA_NORM_RMS,
                                      0.5,
                                      BARECUDA_LEAKY_RELU,
                                      0.25,
                                      1,
                                      0,
                                      BARECUDA_ENGINE_BUILTIN,
                                      0};
  const ops::LinearOptions meant{
      {ops::Norm::rms, *scale, *shift, 0.5}, *bias, Activation::leaky_relu, true, *residual, 0.25};
  SAME(out, call(barecuda_linear, stream, x, weights, out, nullable(&given)),
       ops::linear(cpp(), *x, *weights, *out, meant));
  const auto* quantized = make(barecuda_quantize, stream, weights, BARECUDA_Q4_1);
  const QuantizedWeights matrix = ops::quantize(cpp(), *weights, BlockFormat::q4_1);
  SAME(out, call(barecuda_linear_quantized, stream, x, quantized, out, nullable(&given)),
       ops::linear(cpp(), *x, matrix, *out, meant));
  const SharedTensor rows = tensor<int>({2}, {31, 4});
  SAME(x, call(barecuda_gather_rows_quantized, stream, quantized, rows, x),
       ops::gather_rows(cpp(), matrix, *rows, *x));

  // In every block the scale is 1 as FP16, and the codes are 0x3c.
  std::vector<std::uint8_t> bytes(std::size_t{16} * 34, 0x3c);
  for (std::size_t i = 0; i < bytes.size(); i += 34) bytes[i] = 0;
  const std::array<std::int64_t, 2> block{16, 32};
  const std::array<const barecuda_quantized*, 2> parts{
      make(barecuda_quantized_from_blocks, stream, tensor({bytes.size()}, bytes), BARECUDA_Q8_0, 16, 32),
      make(barecuda_quantized_from_codes, stream, tensor({1, 32}, std::vector<std::int8_t>(32, -3)),
           tensor<float>({1, 1}, {0.5}), nullable(block.data()))};
  const auto* joined = make(barecuda_quantized_join, parts.data(), 2);
  std::int64_t n = 0, k = 0;
  call(barecuda_quantized_shape, joined, &n, &k);
  const SharedTensor dense = empty(DType::f32, {n, k});
  call(barecuda_dequantize, stream, joined, dense);
  CHECK_EQ(values(dense).front(), 0x3c);
  CHECK_EQ(values(dense).back(), -1.5);
}

TEST_CASE_FIXTURE(Caller, "products and convolutions, which a planner's store then tunes") {
  const auto* store = make(barecuda_store_in_memory);
  const auto* planner = make(barecuda_planner_create, gpu, nullable(store));
  const SharedTensor a = random({3, 4}), b = random({4, 5}), bias = random({5}), added = random({3, 5}),
                     out = empty(DType::f32, {3, 5});
  const barecuda_matmul_options product{sizeof(product), {}, 0, 0, 1, BARECUDA_LEAKY_RELU, 0.25, 0.5};
  const auto* plan = make(barecuda_plan_matmul, planner, 2, a, b, out, nullable(&product));
  SAME(out, call(barecuda_plan_run, stream, plan, a, b, nullable(bias), nullable(added), out),
       matmul(cpp(),
              {.m = 3,
               .n = 5,
               .k = 4,
               .alpha = 2,
               .beta = 0.5,
               .bias = true,
               .activation = Activation::leaky_relu,
               .negative_slope = 0.25},
              *a, *b, *out, {*bias, *added}));

  const SharedTensor image = random({1, 5, 6, 4}), filter = random({6, 2, 3, 2});
  const barecuda_conv_options convolution{
      sizeof(convolution), {2, 0}, {0, 2}, {1, 0}, BARECUDA_NHWC, BARECUDA_NCHW, 0, 0, 0, 0, 0,
      BARECUDA_RELU,       0,      0};
  const auto* conv = make(barecuda_plan_conv, planner, image, filter, nullable(&convolution));
  auto info = sized<barecuda_plan_info>();
  call(barecuda_plan_describe, conv, &info);
  CHECK((info.engine == BARECUDA_ENGINE_BUILTIN && info.source == BARECUDA_PLAN_FROM_RULE));
  const SharedTensor maps = empty(DType::f32, Shape(std::span(info.output_shape, info.output_rank)));
  const ConvPlan meant = ConvPlanner(cpp().gpu())
                             .plan({.c = 4,
                                    .h = 5,
                                    .w = 6,
                                    .k = 6,
                                    .r = 3,
                                    .s = 2,
                                    .stride = {2, 1},
                                    .padding = {1, 0},
                                    .dilation = {1, 2},
                                    .groups = 2,
                                    .layout = Layout::nhwc,
                                    .filter_layout = Layout::nchw,
                                    .activation = Activation::relu});
  const auto* prepared = make(barecuda_plan_prepare, stream, conv, filter);
  SAME(maps, call(barecuda_plan_run_prepared, stream, conv, image, prepared, nullptr, nullptr, maps),
       meant.run(cpp(), *image, *filter, *maps));

  std::size_t tuned = 0, records = 0;
  call(barecuda_planner_tune_misses, planner, &tuned);
  call(barecuda_store_count, store, &records);
  CHECK_EQ(tuned, 2);
  CHECK_EQ(records, 2);
  call(barecuda_plan_describe, make(barecuda_plan_matmul, planner, 2, a, b, out, nullable(&product)), &info);
  CHECK_EQ(info.source, BARECUDA_PLAN_FROM_STORE);
}
