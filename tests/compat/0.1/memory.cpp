// Tensors, views and copies.

#include <future>

#include "machine.hpp"

namespace {

struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

Detached await_first(const bc::Readback<float>& readback, std::promise<float> first) {
  const std::span<const float> values = co_await readback;
  first.set_value(values[0]);
}

}  // namespace

TEST_CASE_FIXTURE(Machine, "tensors are made, moved and viewed") {
  static_assert(!std::is_copy_constructible_v<Tensor> && std::is_nothrow_move_constructible_v<Tensor>);
  Tensor x;
  CHECK((x.empty() && bc::TensorView<float>().empty() && bc::AnyView().empty()));
  x = Tensor::upload(gpu, Floats{0, 1, 2, 3, 4, 5}, {2, 3}, bc::CallSite::here());
  const bc::TensorView<const float> view = x.view();
  CHECK((view.shape() == bc::Shape{2, 3} && view.size() == 6 && view.strides()[0] == 3));
  CHECK((view.contiguous() && view.data() == x.data()));
  static_assert(std::is_same_v<bc::TensorView<const float>::value_type, float>);

  CHECK(view.slice(1, 0, 3, 2).download(gpu) == Floats{0, 2, 3, 5});
  CHECK(view.select(0, 1).download(gpu) == Floats{3, 4, 5});
  CHECK(view.permute({1, 0}).download(gpu) == Floats{0, 3, 1, 4, 2, 5});
  CHECK(view.reshape({3, 2}).select(1, 0).download(gpu) == Floats{0, 2, 4});
  CHECK_EQ(view.reinterpret<const std::uint32_t>().download(gpu)[1], 0x3f800000);
  CHECK_KIND(invalid_argument, view.select(2, 0));
  CHECK_KIND(out_of_memory, Tensor::uninitialized(gpu, {1 << 30}));
}

TEST_CASE_FIXTURE(Machine, "copies and fills") {
  const Tensor x = Tensor::uninitialized(gpu, {2});
  const Tensor y = Tensor::zeros(gpu, {2, 2});
  x.copy_from(gpu, Floats{1, 2});
  y.select(1, 0).copy_from(gpu, x);
  y.select(1, 1).fill(gpu, 7);
  Floats host(4);
  y.copy_to(gpu, host);
  CHECK(host == Floats{1, 7, 2, 7});
}

TEST_CASE_FIXTURE(Machine, "views whose type is known at run time") {
  const bc::AnyView any = bc::AnyView::uninitialized(gpu, bc::DType::f32, {2, 2}, bc::CallSite::here());
  CHECK((any.dtype() == bc::DType::f32 && any.element_bytes() == 4 && any.shape() == bc::Shape{2, 2}));
  CHECK((any.size() == 4 && any.strides()[0] == 2 && any.contiguous() && any.writable()));

  Floats host{1, 2, 3, 4};
  any.copy_from(gpu, std::as_bytes(std::span(host)));
  any.select(0, 0).copy_from(gpu, any.select(0, 1));
  any.reshape({4}).slice(0, 3, 4).fill(gpu, std::as_bytes(std::span(host).first(1)));
  any.permute({1, 0}).copy_to(gpu, std::as_writable_bytes(std::span(host)));
  CHECK(host == Floats{3, 3, 4, 1});

  const bc::TensorView<float> typed(any);
  CHECK(typed.any().data() == any.data());
  const bc::AnyView repeated = any.restride({3}, std::array<std::int64_t, 1>{0}, 1);
  CHECK(bc::TensorView<const float>(repeated).download(gpu) == Floats{4, 4, 4});
  CHECK_EQ(any.select(1, 0).span_size(), 3);
  CHECK_EQ(any.reinterpret(bc::DType::u8).size(), 16);
  CHECK(bc::may_overlap(any, repeated));
  CHECK_KIND(invalid_argument, bc::writes(any.read_only()));
  CHECK_KIND(invalid_argument, bc::TensorView<int>(any));
}

TEST_CASE_FIXTURE(Machine, "pinned memory and readbacks") {
  bc::PinnedBuffer<float> pinned;
  pinned = bc::PinnedBuffer<float>::uninitialized(gpu, 1);
  pinned.write()[0] = 3;
  const Tensor x = Tensor::zeros(gpu, {pinned.size()});
  x.copy_from(gpu, pinned);
  multiply(gpu, x, 2);
  x.copy_to(gpu, pinned);
  CHECK_EQ(pinned.read()[0], 6);
  CHECK(pinned.ready());

  const bc::Readback readback(gpu, x);
  std::promise<float> promise;
  std::future<float> first = promise.get_future();
  await_first(readback, std::move(promise));
  CHECK_EQ(first.get(), 6);
  CHECK(readback.ready());
  CHECK_EQ(readback.get()[0], 6);
}

TEST_CASE_FIXTURE(Machine, "trim gives memory back") {
  Tensor large = Tensor::zeros(gpu, {16 << 20});
  const bc::MemoryInfo before = gpu.memory();
  large = {};
  gpu.trim();
  CHECK_LT(gpu.memory().pooled_bytes, before.pooled_bytes);
  CHECK_GT(gpu.memory().free_bytes, before.free_bytes);
}
