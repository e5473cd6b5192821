#include <barecuda/borrow.hpp>
#include <barecuda/managed_tensor.hpp>
#include <barecuda/raw/dlpack.hpp>
#include <barecuda/raw/driver.hpp>
#include <barecuda/tensor.hpp>

#include "support/rig.hpp"

namespace barecuda::test {
namespace {

namespace dl = raw::dlpack;
using Ints = std::vector<int>;

/// Twelve counting integers that stand for another framework's memory.
struct Lender {
  Rig rig;
  Gpu gpu = rig.open();
  DeviceTensor<int> memory = DeviceTensor<int>::upload(gpu, Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  std::array<std::int64_t, 2> shape{2, 2};
  std::array<std::int64_t, 2> strides{1, 4};
  int deletions = 0;
  dl::Managed managed{.context = &deletions,
                      .deleter = [](dl::Managed* self) { ++*static_cast<int*>(self->context); },
                      .tensor = {.data = memory.data(),
                                 .rank = 2,
                                 .type = {dl::Code::signed_integer, 32},
                                 .shape = shape.data(),
                                 .strides = strides.data(),
                                 .byte_offset = 8}};

  AnyView import_it() { return from_dlpack(gpu, reinterpret_cast<DLManagedTensorVersioned*>(&managed)); }
  [[nodiscard]] Ints values(const AnyView& view) const { return TensorView<const int>(view).download(gpu); }
};

TEST_CASE_FIXTURE(Lender,
                  "borrowed memory is used in place, after its owner's work, and released after ours") {
  const Stream owner = Stream::create(gpu);
  const Stream other = Stream::create(gpu);
  memory.fill(owner, 7);
  bool released = false;
  std::optional<Graph> graph;
  {
    const TensorView<int> view(borrow(
        owner,
        {.data = memory.data(), .dtype = DType::i32, .shape = {2, 2}, .release = [&] { released = true; }}));
    CHECK_EQ(view.data(), memory.data());
    CHECK(view.download(other) == Ints(4, 7));
    graph = gpu.capture([&] { view.fill(gpu, 9); });
  }
  gpu.trim();
  CHECK_FALSE(released);
  graph->launch(other);
  graph.reset();
  gpu.trim();
  CHECK(released);
  CHECK(values(memory.slice(0, 3, 5)) == Ints{9, 7});
}

TEST_CASE_FIXTURE(Lender, "memory that is borrowed inside a capture still follows its owner's work") {
  const Stream owner = Stream::create(gpu);
  const auto copy = DeviceTensor<int>::zeros(gpu, {1});
  memory.fill(owner, 7);
  const Graph graph = gpu.capture([&] {
    copy.copy_from(
        gpu, TensorView<int>(borrow(owner, {.data = memory.data(), .dtype = DType::i32, .shape = {1}})));
  });
  graph.launch(gpu);
  CHECK_EQ(copy.download(gpu)[0], 7);
}

TEST_CASE_FIXTURE(Lender, "a loan that ends inside a capture still comes before later work") {
  const Stream consumer = Stream::create(gpu);
  const auto copy = DeviceTensor<int>::zeros(gpu, {1});
  auto* lent = reinterpret_cast<dl::Managed*>(to_dlpack(consumer, memory));
  raw::driver(gpu).memset_d32_async(reinterpret_cast<std::uintptr_t>(memory.data()), 7, 1, consumer.native());
  const Graph graph = gpu.capture([&] {
    lent->deleter(lent);
    copy.fill(gpu, 1);
  });
  CHECK_EQ(memory.download(gpu)[0], 7);
}

TEST_CASE_FIXTURE(Lender, "memory that cannot be borrowed is refused, and stays its owner's") {
  const auto attempt = [&](void* data, const Shape& extents, std::vector<std::int64_t> steps = {}) {
    return borrow(gpu, {data, DType::i32, extents, std::move(steps), false, [&] { ++deletions; }});
  };
  Ints host(4);
  CHECK_REFUSED(attempt(host.data(), {4}), invalid_argument, "first byte", "not device memory");
  CHECK_REFUSED(attempt(nullptr, {4}), invalid_argument, "not device memory");
  CHECK_REFUSED(attempt(memory.data(), {2}, {std::int64_t{1} << 50}), invalid_argument, "last byte");
  CHECK_REFUSED(attempt(memory.data(), {3}, {std::int64_t{1} << 62}), invalid_argument,
                "larger than any address space");
  CHECK_REFUSED(attempt(memory.data() + 3, {4}, {-1}), unsupported, "negative stride", "contiguous copy");
  CHECK_REFUSED(attempt(memory.data(), {2, 2}, {1}), invalid_argument, "has 1 strides");
  CHECK_REFUSED(attempt(memory.reinterpret<char>().data() + 1, {2}), invalid_argument, "not aligned");
  gpu.trim();
  CHECK_EQ(deletions, 0);
  CHECK(borrow(gpu, {.shape = {2, 0}, .strides = {5, 1}}).empty());
}

TEST_CASE("memory of another GPU is refused" * simulator_only()) {
  const Rig rig({.devices = {{}, {}}});
  const auto there = DeviceTensor<float>::zeros(Gpu::open(1, {}, rig.options()), {4});
  CHECK_REFUSED((borrow(rig.open(), {.data = there.data(), .shape = {4}})), invalid_argument,
                "on GPU 1, not GPU 0");
}

TEST_CASE("managed memory comes through DLPack to any GPU" * simulator_only()) {
  const Rig rig({.devices = {{}, {}}});
  const auto owner = ManagedTensor<int>::uninitialized(rig.open(), {1});
  owner.write()[0] = 7;
  std::int64_t extent = 1;
  dl::Managed lent{.tensor = {.data = owner.data(),
                              .device_type = dl::DeviceType::cuda_managed,
                              .rank = 1,
                              .type = {dl::Code::signed_integer, 32},
                              .shape = &extent}};
  const Gpu second = Gpu::open(1, {}, rig.options());
  const TensorView<int> view(from_dlpack(second, reinterpret_cast<DLManagedTensorVersioned*>(&lent)));
  CHECK(view.download(second) == Ints{7});
}

TEST_CASE_FIXTURE(Lender, "DLPack's strides, offset, read-only flag and deleter are honoured") {
  CHECK(values(import_it()) == Ints{2, 6, 3, 7});
  gpu.trim();
  CHECK_EQ(deletions, 1);

  managed.deleter = nullptr;
  CHECK(import_it().writable());
  strides = {0, 1};
  CHECK_FALSE(import_it().writable());
  shape = {1, 3};
  strides = {-99, 2};
  CHECK(values(import_it()) == Ints{2, 4, 6});
  managed.tensor.strides = nullptr;
  CHECK(values(import_it()) == Ints{2, 3, 4});
  managed.flags = dl::read_only_flag;
  CHECK_FALSE(import_it().writable());
  managed.tensor.rank = 0;
  managed.tensor.shape = nullptr;
  CHECK(values(import_it()) == Ints{2});
}

TEST_CASE_FIXTURE(Lender, "a DLPack tensor that cannot be taken is refused, and not deleted") {
  CHECK_REFUSED(from_dlpack(gpu, nullptr), invalid_argument, "null");
  managed.tensor.type = {dl::Code::floating, 32, 4};
  CHECK_REFUSED(import_it(), unsupported, "32 bits and 4 lanes");
  managed.tensor.rank = 9;
  CHECK_REFUSED(import_it(), invalid_argument, "9 axes");
  managed.tensor.device_id = 5;
  CHECK_REFUSED(import_it(), invalid_argument, "on GPU 5", "move it to GPU 0");
  managed.tensor.device_type = dl::DeviceType::cpu;
  CHECK_REFUSED(import_it(), invalid_argument, "no CUDA device");
  managed.major = 2;
  CHECK_REFUSED(import_it(), unsupported, "DLPack 2.0", "max_version");
  gpu.trim();
  CHECK_EQ(deletions, 0);
}

TEST_CASE_FIXTURE(Lender, "every type and layout comes back from DLPack as it went") {
  for (int index = 0; index <= static_cast<int>(DType::f8_e5m2); ++index) {
    if (static_cast<DType>(index) == DType::opaque) continue;
    const AnyView whole = AnyView::uninitialized(gpu, static_cast<DType>(index), {4, 6});
    const AnyView view = (index % 2 == 0 ? whole : whole.read_only()).slice(1, 1, 6, 2).permute({1, 0});
    const AnyView back = from_dlpack(gpu, to_dlpack(gpu, view));
    CHECK(back.dtype() == view.dtype());
    CHECK(back.shape() == view.shape());
    CHECK_EQ(back.strides()[0], 2);
    CHECK_EQ(back.strides()[1], 6);
    CHECK_EQ(back.data(), view.data());
    CHECK_EQ(back.writable(), view.writable());
  }
  gpu.trim();
  CHECK_REFUSED((to_dlpack(gpu, DeviceTensor<std::array<char, 3>>::zeros(gpu, {2}))), unsupported,
                "as bytes");
  CHECK_REFUSED(gpu.capture([&] { (void)to_dlpack(gpu, memory); }), capture, "DLPack");
}

TEST_CASE_FIXTURE(Lender, "a consumer's stream sees pending work, and its own work outlasts the deleter") {
  const Stream consumer = Stream::create(gpu);
  memory.fill(gpu, 7);
  auto* lent = reinterpret_cast<dl::Managed*>(to_dlpack(consumer, memory));
  const auto copy = DeviceTensor<int>::zeros(consumer, {12});
  memory = {};
  // The consumer's copy, of which the lender knows nothing.
  consumer.enqueue({writes(copy)}, [&](NativeStream native) {
    raw::driver(gpu).memcpy_dtod_async(reinterpret_cast<raw::Address>(copy.data()),
                                       reinterpret_cast<raw::Address>(lent->tensor.data), 12 * sizeof(int),
                                       native);
  });
  lent->deleter(lent);
  const auto reused = DeviceTensor<int>::zeros(gpu, {12});
  gpu.synchronize();
  CHECK(copy.download(consumer) == Ints(12, 7));
}

}  // namespace
}  // namespace barecuda::test
