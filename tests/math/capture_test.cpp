#include <barecuda/hot_section.hpp>
#include <barecuda/library_handle.hpp>

#include <array>
#include <future>

#include "math/fixture.hpp"

namespace barecuda::test {
namespace {

/// Long and thin, so that it is split along k and needs a workspace.
Matmul split_product() {
  return {.m = 8, .n = on_gpu() ? 64 : 4, .k = on_gpu() ? 8192 : 256, .b_transposed = true};
}

Conv2d small_conv() {
  return {.c = 4,
          .h = 3,
          .w = 3,
          .k = 4,
          .r = 2,
          .s = 2,
          .layout = Layout::nhwc,
          .filter_layout = Layout::nchw,
          .residual = true,
          .activation = Activation::gelu_erf};
}

/// A product and a convolution, planned only when first run.
struct Work {
  explicit Work(const Stream& stream, std::uint64_t seed = 1)
      : product(stream, split_product(), seed), conv(stream, small_conv(), seed) {}
  void run(const Stream& stream) const {
    product.run(stream, MatmulPlanner(stream.gpu()).plan(split_product()));
    conv.run(stream, ConvPlanner(stream.gpu()).plan(small_conv()));
  }
  /// Then spoils the outputs, so that each check is of a new run.
  [[nodiscard]] std::string error(const Stream& stream) const {
    const std::string found = product.error(stream) + conv.error(stream);
    product.out.reset(stream);
    conv.out.reset(stream);
    return found;
  }
  Trial product, conv;
};

TEST_CASE("a plan runs in a HotSection, whether or not it needs working memory") {
  for_each_backend([](const Gpu& gpu, const Backend& backend) {
    Matmul spec = split_product();
    spec.engine = backend.engine;
    const MatmulPlan plan = MatmulPlanner(gpu).plan(spec);
    const Trial trial(gpu, spec, 1, {.input = 1, .out = 1});
    const std::uint64_t allocations = gpu.counters().allocations.count;
    {
      const HotSection section;
      trial.run(gpu, plan);
      CHECK_REFUSED(AnyView::uninitialized(gpu, DType::f32, {1}), forbidden, "HotSection");
    }
    CHECK_GT(gpu.counters().allocations.count, allocations);
    CHECK_EQ(trial.error(gpu), "");
  });
}

TEST_CASE("the first use of each library may be inside a capture") {
  release_library_handles();
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const Work work(gpu);
    const Graph graph = gpu.capture([&] { work.run(gpu); });
    graph.launch(gpu);
    CHECK_EQ(work.error(gpu), "");
    const MemoryInfo before = gpu.memory();
    for (int i = 0; i < (on_gpu() ? 1000 : 100); ++i) graph.launch(gpu);
    CHECK_EQ(work.error(gpu), "");
    CHECK_EQ(gpu.memory().pooled_bytes, before.pooled_bytes);
  });
}

TEST_CASE("library handles outlive the streams and captures that they served") {
  for_each_backend([](const Gpu& gpu, const Backend& /*unused*/) {
    const Trial trial(gpu, small_conv());
    const ConvPlan plan = ConvPlanner(gpu).plan(small_conv());
    for (int round = 0; round < 20; ++round) {
      trial.out.reset(gpu);
      trial.run(Stream::create(gpu), plan);
      gpu.capture([&] { trial.run(gpu, plan); }).launch(gpu);
      CHECK_EQ(trial.error(gpu), "");
    }
  });
}

TEST_CASE("layers in one capture share their workspace") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const Work work(gpu);
    const Graph one = gpu.capture([&] { work.run(gpu); });
    const Graph many = gpu.capture([&] {
      for (int layer = 0; layer < 16; ++layer) work.run(gpu);
    });
    CHECK_LE(many.allocated_bytes(), 2 * one.allocated_bytes());
  });
}

TEST_CASE("a graph outlives its plans and its Gpu") {
  for_each_backend([](const Gpu& survivor, const Backend&) {
    const Work work(survivor);
    std::optional<Graph> kept;
    {
      const Gpu gpu = Gpu::open(0, survivor.profile(), survivor.options());
      const Work other(gpu, 2);
      gpu.capture([&] { other.run(gpu); }).launch(gpu);
      kept = gpu.capture([&] { work.run(gpu); });
    }
    release_library_handles();
    survivor.trim();
    std::vector<DeviceTensor<std::uint8_t>> churn;
    for (std::size_t bytes = 256; bytes < (std::size_t{1} << 22U); bytes *= 2) {
      churn.push_back(DeviceTensor<std::uint8_t>::zeros(survivor, {bytes}));
    }
    kept->launch(survivor);
    CHECK_EQ(work.error(survivor), "");
    for (const auto& tensor : churn)
      CHECK((tensor.download(survivor) == std::vector<std::uint8_t>(tensor.size())));
  });
}

TEST_CASE("during a capture another thread may open and close a Gpu with its libraries") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const Work work(gpu);
    const auto elsewhere = [&] {
      const Gpu second = Gpu::open(0, Profile::with_libraries(), gpu.options());
      const LibraryHandle loan = LibraryHandle::borrow(second, Library::cublas);
      const Work own(second, 2);
      own.run(second);
      return own.error(second);
    };
    const Graph graph = gpu.capture([&] {
      work.run(gpu);
      CHECK_EQ(std::async(std::launch::async, elsewhere).get(), "");
      work.run(gpu);
    });
    graph.launch(gpu);
    CHECK_EQ(work.error(gpu), "");
  });
}

TEST_CASE("threads run split products and replays on one Gpu") {
  for_each_backend([](const Gpu& gpu, const Backend&) {
    const auto worker = [&](const Stream& stream, std::uint64_t seed) {
      const Work work(stream, seed);
      const Graph graph = gpu.capture([&] { work.run(stream); });
      std::string errors;
      for (int round = 0; round < (on_gpu() ? 100 : 10); ++round) {
        round % 2 == 0 ? work.run(stream) : graph.launch(stream);
        errors += work.error(stream);
      }
      return errors;
    };
    std::array<std::future<std::string>, 4> workers;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      workers.at(seed) =
          std::async(std::launch::async, worker, seed < 2 ? gpu.stream() : Stream::create(gpu), seed);
    }
    for (auto& result : workers) CHECK_EQ(result.get(), "");
  });
}

TEST_CASE("memory is flat over fifty cycles of opening and closing with libraries") {
  const Rig rig;
  const auto used_after_a_cycle = [&] {
    {
      const Gpu gpu = rig.open(Profile::with_libraries());
      const Work work(gpu);
      work.run(gpu);
      CHECK_EQ(work.error(gpu), "");
    }
    return -static_cast<std::int64_t>(rig.open().memory().free_bytes);
  };
  const std::int64_t first = used_after_a_cycle();
  for (int cycle = 2; cycle < 50; ++cycle) used_after_a_cycle();
  CHECK_LE(used_after_a_cycle(), first);
  if (on_gpu()) return;
  CHECK_EQ(rig.simulator().calls("cudnnCreate"), 1);
  CHECK_EQ(release_library_handles(), 2);
  CHECK(rig.simulator().census() == testing::Census{});
}

}  // namespace
}  // namespace barecuda::test
