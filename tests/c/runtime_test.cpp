// Opening, streams, tensors, kernels and graphs.
#include <array>

#include "c/caller.hpp"
#include "support/paths.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

using Axes2 = std::array<std::int64_t, 2>;
using Floats = std::vector<float>;

std::string logged_text;

/// A body and its context, from a lambda.
template <class Body>
barecuda_body body_of(Body& /*body*/) {
  return [](void* context) -> barecuda_status { return (*static_cast<Body*>(context))(); };
}

}  // namespace

TEST_CASE_FIXTURE(Caller, "probing lists what opening finds, and says why nothing is usable") {
  const auto* diagnosis = make(barecuda_probe, nullable(&options));
  std::size_t count = 0;
  auto probed = sized<barecuda_device_info>(), opened = probed;
  auto probed_driver = sized<barecuda_driver_info>(), opened_driver = probed_driver;
  call(barecuda_diagnosis_check, diagnosis);
  call(barecuda_diagnosis_count, diagnosis, &count);
  call(barecuda_diagnosis_device, diagnosis, 0, &probed);
  call(barecuda_diagnosis_driver, diagnosis, &probed_driver);
  call(barecuda_gpu_device, gpu, &opened);
  call(barecuda_gpu_driver, gpu, &opened_driver);
  CHECK_EQ(probed.name, cpp().gpu().info().name);
  CHECK_EQ(opened.sm_count, cpp().gpu().info().sm_count);
  CHECK_EQ(probed.usable, 1);
  CHECK_EQ(std::string(probed_driver.release), opened_driver.release);
  CHECK_EQ(std::string(opened_driver.provider), on_gpu() ? "nvidia" : "simulator");
  expect_status(barecuda_diagnosis_device(diagnosis, count, &probed), BARECUDA_INVALID_ARGUMENT, "index");

  const TempDir folder;
  const std::string absent = c::utf8_of(folder.path() / "absent");
  options.driver_path = absent.c_str();
  const auto* nothing = make(barecuda_probe, nullable(&options));
  CHECK_NE(barecuda_diagnosis_check(nothing), BARECUDA_OK);
  expect_status(barecuda_diagnosis_driver(nothing, &probed_driver), barecuda_diagnosis_check(nothing),
                "absent");
  barecuda_profile* profile = nullptr;
  expect_status(barecuda_profile_from_file(absent.c_str(), &profile), BARECUDA_IO, "absent");
  CHECK(make(barecuda_profile_from_file, c::utf8_of(source_dir() / "profiles/strict.json").c_str()) !=
        nullptr);
}

TEST_CASE_FIXTURE(Caller, "streams, events and memory") {
  const auto* side = make(barecuda_stream_create, gpu, 1);
  void* native = nullptr;
  call(barecuda_stream_native, side, &native);
  const auto* borrowed = make(barecuda_stream_borrow, gpu, nullable(native));
  const auto* start = make(barecuda_event_record, stream);
  const SharedTensor x = empty(DType::f32, {3});
  const float two = 2;
  call(barecuda_stream_wait, borrowed, start);
  call(barecuda_fill, borrowed, &two, sizeof(two), x);
  const auto* end = make(barecuda_event_record, borrowed);
  call(barecuda_stream_synchronize, side);
  call(barecuda_event_synchronize, end);
  std::int32_t ready = 0;
  double microseconds = -1;
  std::size_t free_bytes = 0, pooled_bytes = 0;
  call(barecuda_event_ready, end, &ready);
  call(barecuda_event_since, end, start, &microseconds);
  call(barecuda_gpu_trim, gpu);
  call(barecuda_gpu_memory, gpu, &free_bytes, &pooled_bytes);
  CHECK_EQ(ready, 1);
  CHECK_GE(microseconds, 0);
  CHECK_GT(free_bytes, pooled_bytes);
  CHECK_EQ(values(x), Floats{2, 2, 2});
}

TEST_CASE_FIXTURE(Caller, "views, and memory that is borrowed or lent") {
  const SharedTensor x = tensor<float>({2, 3}, {0, 1, 2, 3, 4, 5});
  const Axes2 order{1, 0}, shape{3, 2}, square{2, 2}, ones{1, 1};
  CHECK_EQ(values(make(barecuda_tensor_slice, x, 1, 0, 3, 2)), Floats{0, 2, 3, 5});
  CHECK_EQ(values(make(barecuda_tensor_select, x, 1, 1)), Floats{1, 4});
  CHECK_EQ(values(make(barecuda_tensor_restride, x, square.data(), ones.data(), 2, 1)), Floats{1, 2, 2, 3});
  CHECK_EQ(values<int>(make(barecuda_tensor_reinterpret, x, BARECUDA_I32))[1], 0x3f800000);
  const auto* turned = make(barecuda_tensor_permute, x, order.data(), 2);
  const SharedTensor y = empty(DType::f32, {6});
  call(barecuda_copy, stream, turned, make(barecuda_tensor_reshape, y, shape.data(), 2));
  CHECK_EQ(values(y), Floats{0, 3, 1, 4, 2, 5});
  barecuda_tensor* refused = nullptr;
  expect_status(barecuda_tensor_permute(x, ones.data(), 2, &refused), BARECUDA_INVALID_ARGUMENT, "each axis");
  expect_status(barecuda_tensor_reshape(x, ones.data(), 9, &refused), BARECUDA_INVALID_ARGUMENT, "9 axes");
  expect_status(barecuda_copy(stream, y, make(barecuda_tensor_read_only, empty(DType::f32, {6}))),
                BARECUDA_INVALID_ARGUMENT, "read-only");

  auto info = sized<barecuda_tensor_info>();
  call(barecuda_tensor_describe, turned, &info);
  CHECK((info.rank == 2 && info.shape[0] == 3 && info.strides[1] == 3 && info.contiguous == 0 &&
         info.writable == 1));
  bool released = false;
  const barecuda_foreign_memory memory{
      sizeof(memory), info.data,    2,
      info.shape,     info.strides, [](void* flag) { *static_cast<bool*>(flag) = true; },
      &released,      BARECUDA_F32, 1};
  barecuda_tensor* borrowed = nullptr;
  call(barecuda_tensor_borrow, stream, &memory, &borrowed);
  CHECK_EQ(values(borrowed), values(y));
  barecuda_release(borrowed);
  call(barecuda_gpu_trim, gpu);
  CHECK(released);

  DLManagedTensorVersioned* managed = nullptr;
  barecuda_tensor* back = nullptr;
  call(barecuda_tensor_to_dlpack, stream, turned, &managed);
  call(barecuda_tensor_from_dlpack, stream, managed, &back);
  CHECK_EQ(values(back), values(y));
  barecuda_release(back);
  call(barecuda_gpu_trim, gpu);
}

TEST_CASE_FIXTURE(Caller, "a kernel's parameters and arguments are checked at run time") {
  const std::string file = c::utf8_of(source_dir() / "tests/support/kernels/images/basic.sm75.ptx");
  const auto* module = make(barecuda_module_from_file, gpu, file.c_str());
  std::array<barecuda_parameter, 4> parameters{{{BARECUDA_PARAMETER_WRITES, BARECUDA_F32, 0},
                                                {BARECUDA_PARAMETER_READS, BARECUDA_F32, 0},
                                                {BARECUDA_PARAMETER_VALUE, BARECUDA_F32, 0},
                                                {BARECUDA_PARAMETER_VALUE, BARECUDA_U64, 0}}};
  const auto* axpy = make(barecuda_module_kernel, module, +"axpy", parameters.data(), 4);
  const SharedTensor y = tensor<float>({2}, {1, 2}), x = tensor<float>({2}, {10, 20});
  const float a = 3;
  const std::uint64_t n = 2;
  const std::array<barecuda_argument, 4> arguments{
      {{y, nullptr, 0}, {x, nullptr, 0}, {nullptr, &a, 4}, {nullptr, &n, 8}}};
  const barecuda_geometry geometry{sizeof(geometry), {1, 1, 1}, {2, 1, 1}, {}, 0, 0};
  call(barecuda_launch, stream, axpy, &geometry, arguments.data(), 4);

  const auto refuses = [&](std::size_t index, barecuda_argument wrong, std::string_view phrase) {
    auto spoilt = arguments;
    spoilt.at(index) = wrong;
    expect_status(barecuda_launch(stream, axpy, &geometry, spoilt.data(), 4), BARECUDA_INVALID_ARGUMENT,
                  phrase);
  };
  refuses(0, {make(barecuda_tensor_read_only, y), nullptr, 0}, "read-only");
  refuses(1, {empty(DType::i32, {2}), nullptr, 0}, "holds i32");
  refuses(1, {make(barecuda_tensor_slice, empty(DType::f32, {4}), 0, 0, 4, 2), nullptr, 0}, "not contiguous");
  refuses(1, {nullptr, &n, 8}, "must be a tensor");
  refuses(3, {nullptr, &a, 4}, "a value of 8 bytes");
  refuses(3, {x, &n, 8}, "both");
  expect_status(barecuda_launch(stream, axpy, &geometry, arguments.data(), 3), BARECUDA_INVALID_ARGUMENT,
                "4 parameters");
  CHECK_EQ(values(y), Floats{31, 62});

  barecuda_kernel* kernel = nullptr;
  parameters[2].dtype = BARECUDA_I32;
  expect_status(barecuda_module_kernel(module, "axpy", parameters.data(), 4, &kernel),
                BARECUDA_SIGNATURE_MISMATCH);
  expect_status(barecuda_module_kernel(module, "absent", nullptr, 0, &kernel), BARECUDA_MISSING_ENTRY);
  const std::string_view ptx =
      ".version 8.0\n.target sm_75\n.address_size 64\n.visible .global .align 4 .u32 answer = 42;\n.visible "
      ".entry idle() { ret; }\n";
  const auto* other = make(barecuda_module_from_bytes, gpu, ptx.data(), ptx.size());
  CHECK_EQ(values<int>(make(barecuda_module_global, other, +"answer")), std::vector{42});
}

TEST_CASE_FIXTURE(Caller, "a graph with a loop generates tokens, and the host receives them") {
  const SharedTensor token = tensor<int>({1}, {1}), tokens = empty(DType::i32, {1, 8}),
                     positions = empty(DType::i32, {1});
  const SharedTensor running = tensor<int>({1}, {1}), lengths = empty(DType::i32, {1});
  const auto* channel = make(barecuda_channel_create, stream, 16);
  const barecuda_advance_options advance{sizeof(advance), lengths, tensor<int>({1}, {16}),
                                         tensor<int>({1}, {1}), tensor<int>({1}, {7})};
  auto twice = [&] { return barecuda_binary_number_second(stream, BARECUDA_MULTIPLY, token, 2, token); };
  auto step = [&] {
    call(barecuda_run_if, stream, running, body_of(twice), nullable<void*>(&twice));
    call(barecuda_advance, stream, token, tokens, positions, running, nullable(&advance));
    return barecuda_send(stream, token, channel, running);
  };
  auto loop = [&] { return barecuda_run_while(stream, running, body_of(step), &step); };
  barecuda_graph* graph = nullptr;
  expect_status(barecuda_capture(gpu, nullptr, nullptr, &graph), BARECUDA_INVALID_ARGUMENT, "body is null");
  expect_status(barecuda_capture(gpu, body_of(loop), &loop, &graph), BARECUDA_OK);
  call(barecuda_graph_launch, stream, graph);
  std::vector<int> received;
  const std::int32_t* first = nullptr;
  for (std::size_t count = 1; count != 0; received.insert(received.end(), first, first + count))
    expect_status(barecuda_channel_receive(channel, &first, &count), BARECUDA_OK);
  CHECK_EQ(received, std::vector{2, 4, 8, 16});
  CHECK_EQ(values<int>(lengths), std::vector{5});
  call(barecuda_channel_stop, channel);
  call(barecuda_channel_reset, channel);

  call(barecuda_graph_update, gpu, graph, body_of(twice), nullable<void*>(&twice));
  auto gives_up = [] { return 77; };
  auto misuses = [&] { return barecuda_stream_synchronize(stream); };
  expect_status(barecuda_graph_update(gpu, graph, body_of(gives_up), &gives_up), 77, "the body returned");
  expect_status(barecuda_graph_update(gpu, graph, body_of(misuses), &misuses), BARECUDA_CAPTURE,
                "barecuda_stream_synchronize");
  call(barecuda_graph_launch, stream, graph);
  CHECK_EQ(values<int>(token), std::vector{32});
  barecuda_release(graph);
}

TEST_CASE_FIXTURE(Caller, "warnings reach the caller's log") {
  barecuda_set_log([](const char* message, std::size_t bytes) { logged_text.assign(message, bytes); });
  const SharedTensor a = random({2, 2}), out = empty(DType::f32, {2, 2});
  const auto* plan =
      make(barecuda_plan_matmul, make(barecuda_planner_create, gpu, nullptr), 1, a, a, out, nullptr);
  expect_status(barecuda_plan_run(stream, plan, a, a, nullptr, random({2, 2}), out), BARECUDA_OK);
  barecuda_set_log(nullptr);
  CHECK_NE(logged_text.find("beta"), std::string::npos);
}
