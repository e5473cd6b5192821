#include <barecuda/half.hpp>
#include <barecuda/matmul.hpp>

#include "base/fail.hpp"
#include "bench/launch/cases.hpp"

namespace barecuda::bench {
namespace {

/// Times calls in batches that the queue takes without blocking. The raw side has the context current
/// throughout, as a raw program would; ours finds the thread without one, as in an application.
class CallCases {
 public:
  explicit CallCases(const LaunchBench& bench) : bench_(bench) {}

  [[nodiscard]] HostRow kernel(const char* name, detail::FunctionRef<void()> before_batch) const {
    return compare(name, 1, [&] { bench_.add(counter_); }, [&] { bench_.add_raw(counter_); }, before_batch);
  }

  [[nodiscard]] HostRow shared() const {
    const std::array others{LaunchBench::Counter(Stream::create(gpu_)),
                            LaunchBench::Counter(Stream::create(gpu_))};
    return kernel("shared", [&] {
      for (const auto& other : others) bench_.add(other);
    });
  }

  [[nodiscard]] HostRow graph() const {
    constexpr std::size_t kernels = 8;
    const Graph ours = gpu_.capture([&] {
      for (std::size_t i = 0; i < kernels; ++i) bench_.add(counter_);
    });
    const auto theirs = bench_.peer.capture(counter_.native, [&] {
      for (std::size_t i = 0; i < kernels; ++i) bench_.add_raw(counter_);
    });
    return compare(
        "graph", kernels, [&] { ours.launch(gpu_); },
        [&] { api_.graph_launch(theirs.get(), counter_.native); });
  }

  [[nodiscard]] HostRow alloc() const {
    const auto pool = bench_.peer.make_pool();
    return compare(
        "alloc", 0, [&] { DeviceTensor<float>::uninitialized(gpu_, {1024}); },
        [&] {
          raw::Address address = 0;
          api_.mem_alloc_from_pool_async(&address, 4096, pool.get(), counter_.native);
          api_.mem_free_async(address, counter_.native);
        });
  }

  /// The driver has no product of its own, so the peer is the least that one could cost: a single launch.
  [[nodiscard]] HostRow math() const {
    constexpr std::size_t size = 64;
    const MatmulPlan plan = MatmulPlanner(gpu_).plan({.m = size,
                                                      .n = size,
                                                      .k = size,
                                                      .b_transposed = true,
                                                      .type = DType::f16,
                                                      .output_type = DType::f32,
                                                      .bias = true,
                                                      .engine = Engine::builtin});
    const auto a = DeviceTensor<Half>::upload(gpu_, std::vector(size * size, Half(1.0F)), {size, size});
    const auto b = DeviceTensor<Half>::upload(gpu_, std::vector(size * size, Half(2.0F)), {size, size});
    const auto bias = DeviceTensor<float>::upload(gpu_, std::vector(size, 1.0F));
    const auto out = DeviceTensor<float>::zeros(gpu_, {size, size});
    const auto run = [&] { plan.run(gpu_, a, b, out, {.bias = bias}); };
    run();
    if (out.download(gpu_) != std::vector(size * size, 2.0F * size + 1))
      detail::fail(ErrorKind::driver, "the result of the 'math' case is wrong");
    return medians(
        "math", [&] { return time_batch("math", 0, run); },
        [&] { return time_batch("math", 1, [&] { bench_.add_raw(counter_); }); });
  }

 private:
  template <class Call>
  double time_batch(
      const char* name, std::size_t adds, const Call& call,
      detail::FunctionRef<void()> before_batch = [] {}) const {
    counter_.reset();
    before_batch();
    const double total = microseconds_of([&] {
      for (std::size_t i = 0; i < batch_; ++i) call();
    });
    counter_.expect(adds * batch_, name);
    return total / static_cast<double>(batch_);
  }

  [[nodiscard]] HostRow medians(const char* name, Side ours, Side theirs) const {
    const auto raw_side = [&] {
      const auto bound = bench_.peer.bind();
      return theirs();
    };
    const auto times = alternate({ours, raw_side}, bench_.timed ? 301 : 1);
    return {name, times[0], times[1]};
  }

  template <class Ours, class Theirs>
  HostRow compare(
      const char* name, std::size_t adds, const Ours& ours, const Theirs& theirs,
      detail::FunctionRef<void()> before_batch = [] {}) const {
    return medians(
        name, [&] { return time_batch(name, adds, ours, before_batch); },
        [&] { return time_batch(name, adds, theirs, before_batch); });
  }

  const LaunchBench& bench_;
  const Gpu& gpu_ = bench_.gpu;
  const raw::Driver& api_ = bench_.peer.api;
  LaunchBench::Counter counter_{gpu_.stream()};
  std::size_t batch_ = bench_.timed ? 100 : 2;
};

}  // namespace

void measure_calls(const LaunchBench& bench, std::vector<HostRow>& rows) {
  const CallCases cases(bench);
  rows.insert(rows.end(), {cases.kernel("kernel", [] {}), cases.shared(), cases.graph()});
  if (bench.gpu.info().memory_pools) rows.push_back(cases.alloc());
  try {
    rows.push_back(cases.math());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::forbidden && error.kind() != ErrorKind::missing_tier) throw;
    detail::log(detail::cat("the 'math' case is left out: ", error.what()));
  }
}

}  // namespace barecuda::bench
