// Every operation, with every option named.

#include <numbers>

#include "machine.hpp"

TEST_CASE_FIXTURE(Machine, "linear") {
  const Tensor x = upload({3, 4}, {1, 2});
  const Tensor weights = upload({1, 0, 0, -1}, {2, 2});
  const Tensor out = zeros({1, 2});
  ops::linear(gpu, x, weights, out);
  expect(out, {3, -4});

  // The norm gives (-1, 1) * 2 + 1, and the layer (-1, -3) + (0, 5).
  const Tensor gated = upload({10}, {1, 1});
  const ops::InputNorm norm{
      .kind = ops::Norm::layer, .weight = upload({2, 2}), .bias = upload({1, 1}), .epsilon = 0};
  ops::linear(gpu, x, weights, gated,
              ops::LinearOptions{.norm = norm,
                                 .bias = upload({0, 5}),
                                 .activation = bc::Activation::leaky_relu,
                                 .gated = true,
                                 .residual = gated,
                                 .negative_slope = 0.5F,
                                 .math = bc::Math::fp32,
                                 .engine = bc::Engine::builtin,
                                 .planner = bc::MatmulPlanner(gpu)});
  expect(gated, {9});
  ops::linear(gpu, x, weights, out, {.norm = {.kind = ops::Norm::rms, .epsilon = 3.5F}});
  expect(out, {0.75F, -1});
  CHECK(ops::InputNorm{}.kind == ops::Norm::none);
}

TEST_CASE_FIXTURE(Machine, "attention, and the rotary embedding before it") {
  const bc::Shape shape{1, 1, 3, 8};
  const Tensor values = zeros(shape);
  for (int token = 0; token < 3; ++token) values.select(2, token).fill(gpu, static_cast<float>(1 << token));
  const Tensor out = zeros(shape);
  ops::attention(gpu, zeros(shape), zeros(shape), values, out,
                 ops::AttentionOptions{.scale = 1,
                                       .causal = true,
                                       .key_lengths = indices({3}),
                                       .window = 2,
                                       .bias = zeros({3}),
                                       .softcap = 30});
  expect(out.select(3, 0), {1, 1.5F, 3});

  const Tensor quarter_turn = upload({std::acos(0.0F)});
  const Tensor x = upload({1, 2, 3}, {1, 3});
  ops::rope(gpu, x, quarter_turn, indices({1}), x,
            ops::RopeOptions{.interleaved = true, .depth = 2, .scale = 2});
  expect(x, {-4, 2, 3});

  const bc::Shape token{1, 1, 1, 2};
  const Tensor q = upload({1, 0}, token);
  const Tensor keys = zeros({1, 1, 2, 2});
  const Tensor cached = zeros({1, 1, 2, 2});
  ops::rope_append(gpu, q, upload({2, 0}, token), upload({5, 6}, token), quarter_turn, 1, keys, cached);
  expect(q, {0, 1});
  expect(keys, {0, 0, 0, 2});
  expect(cached, {0, 0, 5, 6});
}

TEST_CASE_FIXTURE(Machine, "norms and softmax") {
  const Tensor x = upload({1, 3});
  const Tensor ones = upload({1, 1});
  const Tensor out = zeros({2});
  const Tensor sum = zeros({2});
  ops::layer_norm(gpu, x, {}, ones, out, ops::LayerNormOptions{.epsilon = 3, .residual = ones, .sum = sum});
  expect(out, {0.5F, 1.5F});
  expect(sum, {2, 4});
  ops::rms_norm(gpu, x, ones, out,
                ops::RmsNormOptions{.epsilon = 6, .bias = ones, .residual = ones, .sum = sum});
  expect(out, {1.5F, 2});
  ops::group_norm(gpu, x.reshape({1, 1, 2}), ones, {}, out.reshape({1, 1, 2}),
                  ops::GroupNormOptions{.groups = 1,
                                        .epsilon = 0,
                                        .layout = bc::Layout::nhwc,
                                        .activation = bc::Activation::leaky_relu,
                                        .negative_slope = 0.25F});
  expect(out, {-0.25F, 1});
  ops::softmax(gpu, x, out, ops::SoftmaxOptions{.scale = std::numbers::ln2_v<float>});
  expect(out, {0.2F, 0.8F});
  ops::log_softmax(gpu, ones, out);
  expect(out, Floats(2, -std::numbers::ln2_v<float>));
  CHECK_EQ(error_of([&] { ops::softmax(gpu, x, zeros({3})); }), "invalid_argument");
}

TEST_CASE_FIXTURE(Machine, "element by element") {
  const Tensor x = upload({4});
  const Tensor out = zeros({1});
  using enum ops::Unary;
  for (const auto& [function, result] :
       {std::pair{exp, 54.598F}, {log, 1.3863F}, {abs, 4.0F}, {sqrt, 2.0F}, {square, 16.0F}}) {
    ops::unary(gpu, function, x, out);
    expect(out, {result});
  }
  for (const auto& [function, result] : {std::pair{bc::Activation::silu, -0.2689F},
                                         {bc::Activation::sigmoid, 0.2689F},
                                         {bc::Activation::tanh, -0.7616F},
                                         {bc::Activation::leaky_relu, -0.5F}}) {
    ops::unary(gpu, function, upload({-1}), out, ops::ActivationOptions{.negative_slope = 0.5F});
    expect(out, {result});
  }
  using enum ops::Binary;
  Floats results;
  for (const ops::Binary function : {add, subtract, multiply, divide, min, max, equal, not_equal, less,
                                     less_equal, greater, greater_equal}) {
    ops::binary(gpu, function, x, upload({2}), out);
    results.push_back(out.download(gpu)[0]);
  }
  CHECK(results == Floats{6, 2, 8, 2, 2, 4, 0, 1, 0, 0, 1, 1});
  ops::binary(gpu, subtract, x, 1, out);
  ops::binary(gpu, divide, 9, out, out);
  expect(out, {3});
  ops::clamp(gpu, x, out, ops::ClampOptions{.min = 0, .max = 2.5F});
  const Indices whole = indices({0});
  ops::cast(gpu, out, whole);
  CHECK(whole.download(gpu) == Ints{2});
}

TEST_CASE_FIXTURE(Machine, "reductions and rows") {
  const Tensor x = upload({1, 5, 3, 9});
  const Tensor out = zeros({1});
  const ops::ReduceOptions three{.axis = 0, .lengths = indices({3})};
  using enum ops::Reduction;
  for (const auto& [reduction, result] : {std::pair{sum, 9.0F}, {mean, 3.0F}, {min, 1.0F}, {max, 5.0F}}) {
    ops::reduce(gpu, reduction, x, out, three);
    expect(out, {result});
  }
  const Indices places = indices({0, 0});
  ops::argmax(gpu, x, places.slice(0, 0, 1), three);
  CHECK(places.download(gpu) == Ints{1, 0});

  const Tensor pair = zeros({2});
  ops::top_k(gpu, x, pair, places);
  CHECK(places.download(gpu) == Ints{3, 1});
  ops::scatter_rows(gpu, pair, indices({0, 7}), x);
  ops::gather_rows(gpu, x, indices({-1, 0}), pair, ops::RowsOptions{.axis = 0});
  expect(pair, {0, 9});
}

TEST_CASE_FIXTURE(Machine, "pooling and padding") {
  const Tensor x = upload({1, 2, 6}, {1, 1, 1, 3});
  const Tensor out = zeros({1, 1, 1, 2});
  const ops::PoolOptions options{.window = {1, 2},
                                 .stride = 2,
                                 .padding = 0,
                                 .layout = bc::Layout::nchw,
                                 .round_up = true,
                                 .counts_padding = false};
  ops::pool2d(gpu, ops::Pooling::max, x, out, options);
  expect(out, {2, 6});
  ops::pool2d(gpu, ops::Pooling::average, x, out, options);
  expect(out, {1.5F, 6});

  const Tensor padded = zeros({1, 1, 1, 4});
  using enum ops::Padding;
  for (const auto& [mode, first] : {std::pair{constant, 7.0F}, {reflect, 2.0F}, {edge, 1.0F}}) {
    ops::pad(gpu, x, padded, ops::PadOptions{.before = {1}, .after = {0}, .mode = mode, .value = 7});
    expect(padded, {first, 1, 2, 6});
  }
}

TEST_CASE_FIXTURE(Machine, "lstm") {
  // Every gate is at a half, so the cell halves at each step.
  const ops::LstmWeights weights{.input = zeros({4, 1}),
                                 .recurrent = zeros({4, 1}),
                                 .input_bias = zeros({4}),
                                 .recurrent_bias = zeros({4})};
  const Tensor cell = upload({2}, {1, 1, 1});
  const Tensor out = zeros({1, 2, 1});
  ops::lstm(gpu, zeros({1, 2, 1}), weights, out,
            ops::LstmOptions{.hidden = zeros({1, 1, 1}),
                             .cell = cell,
                             .lengths = indices({2}),
                             .reversed = true,
                             .math = bc::Math::fp32});
  expect(cell, {0.5F});
  expect(out, {0.2311F, 0.3808F});
  const Tensor both = zeros({1, 1, 2});
  ops::lstm(gpu, zeros({1, 1, 1}), weights, weights, both, {.cell = upload({2, -2}, {2, 1, 1})});
  expect(both, {0.3808F, -0.3808F});
}

TEST_CASE_FIXTURE(Machine, "random numbers follow their seed and offset") {
  const Tensor a = zeros({4});
  const Tensor b = zeros({4});
  ops::random_uniform(gpu, a, ops::UniformOptions{.low = 2, .high = 3, .seed = 5, .offset = 1});
  ops::random_uniform(gpu, b, {.low = 2, .high = 3, .seed = indices({5}), .offset = indices({1})});
  CHECK(a.download(gpu) == b.download(gpu));
  for (const float value : a.download(gpu)) CHECK((value >= 2 && value < 3));
  ops::random_normal(gpu, a, ops::NormalOptions{.mean = 7, .deviation = 1e-4F, .seed = 5, .offset = 1});
  expect(a, {7, 7, 7, 7});

  const ops::Integers number = 5;
  const ops::Integers tensor = indices({5});
  CHECK((number.number() == 5 && tensor.on_device() && tensor.tensor().size() == 1));
}

TEST_CASE_FIXTURE(Machine, "a loop that generates tokens, and sends them to the host") {
  const Tensor next = upload({0, 9, 0, 0, 0, 9, 9, 0, 0}, {3, 3});
  const Tensor logits = zeros({1, 3});
  const Indices token = indices({0});
  const Indices tokens = Indices::zeros(gpu, {1, 8});
  const Indices positions = indices({0});
  const Indices lengths = indices({1});
  const Indices running = indices({1});
  const auto channel = ops::Channel::create(gpu, 8);
  const bc::Graph graph = gpu.capture([&] {
    bc::run_while(gpu, running, [&] {
      ops::gather_rows(gpu, next, token, logits);
      ops::sample(
          gpu, logits, token,
          ops::SampleOptions{.temperature = 1, .top_k = 2, .top_p = 0.5F, .seed = 1, .offset = positions});
      ops::advance(
          gpu, token, tokens, positions, running,
          ops::AdvanceOptions{.lengths = lengths, .stop_tokens = 0, .prompt_lengths = 1, .max_lengths = 6});
      ops::send(gpu, token, channel, ops::SendOptions{.running = running});
    });
  });
  const auto received = [&] {
    running.fill(gpu, 1);
    graph.launch(gpu);
    Ints all;
    for (auto some = channel.receive(); !some.empty(); some = channel.receive())
      all.insert(all.end(), some.begin(), some.end());
    return all;
  };
  CHECK(received() == Ints{1, 2, 0});
  CHECK(lengths.download(gpu) == Ints{4});
  channel.reset();
  channel.stop();
  positions.fill(gpu, 0);
  CHECK(received() == Ints{1});
}

TEST_CASE_FIXTURE(Machine, "products and convolutions take the slope of leaky_relu") {
  const Tensor x = upload({-2});
  const Tensor w = upload({3});
  const Tensor out = zeros({1});
  constexpr auto leaky = bc::Activation::leaky_relu;
  bc::MatmulPlanner(gpu)
      .plan({.m = 1, .n = 1, .k = 1, .activation = leaky, .negative_slope = 0.5F})
      .run(gpu, x, w, out);
  expect(out, {-3});
  bc::ConvPlanner(gpu)
      .plan({.c = 1, .w = 1, .k = 1, .activation = leaky, .negative_slope = 0.25F})
      .run(gpu, x, w, out);
  expect(out, {-1.5F});
}
