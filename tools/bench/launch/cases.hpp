#pragma once

#include <barecuda/embedded/bench.hpp>
#include <barecuda/runtime.hpp>
#include <barecuda/tensor.hpp>

#include <string_view>
#include <vector>

#include "bench/host_suites.hpp"
#include "bench/launch/raw_side.hpp"
#include "kernels-embedded/bench/entries.hpp"

namespace barecuda::bench {

/// What the cases of the `launch` suite share: a kernel that adds 1 to a counter, and two ways to launch it.
struct LaunchBench {
  static constexpr int width = 32;

  /// A stream, and the counter that only it writes. Every launch also reads `ones`, as layers read weights.
  struct Counter {
    explicit Counter(const Stream& on) : stream(on) {}
    /// Zeroes it, and waits.
    void reset() const;
    /// Throws unless it has been added to exactly so many times.
    void expect(std::size_t adds, std::string_view name) const;

    Stream stream;
    NativeStream native = stream.native();
    DeviceTensor<float> values = DeviceTensor<float>::zeros(stream, {width});
    float* address = values.data();
  };

  explicit LaunchBench(const Gpu& opened) : gpu(opened) {}

  void add(const Counter& counter) const {
    kernel.launch(counter.stream, {.block = width}, counter.values, ones, width, 1.0F);
  }
  void add_raw(const Counter& counter) const {
    peer.launch(entry, counter.native, counter.address, ones_address, width, 1.0F);
  }

  Runtime<detail::BenchKernels> gpu;
  /// The simulator's times mean nothing, so there each case does only enough to check its result.
  bool timed = gpu.driver().provider == "nvidia";
  RawSide peer{gpu};
  Module module = gpu.load(detail::BenchKernels::launch);
  Kernel<decltype(barecuda_bench_add)> kernel =
      module.kernel<decltype(barecuda_bench_add)>("barecuda_bench_add");
  raw::Entry entry = RawSide::entry_of(kernel);
  DeviceTensor<float> ones = DeviceTensor<float>::upload(gpu, std::vector(width, 1.0F));
  const float* ones_address = ones.data();
};

/// `kernel`, `shared`, `graph`, `alloc` and `math`: the host time of one call from one thread.
void measure_calls(const LaunchBench& bench, std::vector<HostRow>& rows);

/// `threads` and `replays`: the time a call when eight threads work at once.
void measure_threads(const LaunchBench& bench, std::vector<HostRow>& rows);

/// `backlog`, `backlog-99.9` and `backlog-worst`: the latency of a request beside a stream whose queue is
/// full.
void measure_backlog(const LaunchBench& bench, std::vector<HostRow>& rows);

}  // namespace barecuda::bench
