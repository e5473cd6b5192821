#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "base/fail.hpp"
#include "bench/launch/cases.hpp"

namespace barecuda::bench {
namespace {

/// One thread launches a slow kernel as fast as the driver lets it, and so spends its time blocked on a full
/// queue. Meanwhile another launches a small kernel on a stream of its own and waits for it, again and again.
class BacklogCase {
 public:
  explicit BacklogCase(const LaunchBench& bench) : bench_(bench) {
    constexpr int batch = 32;
    for (int attempt = 0; attempt < (bench.timed ? 5 : 1); ++attempt) {
      const auto start = Clock::now();
      for (int i = 0; i < batch; ++i) launch_slow();
      busy_.synchronize();
      slow_time_ = std::min(slow_time_, (Clock::now() - start) / batch);
    }
  }

  /// The latency of each request in one round, in microseconds.
  [[nodiscard]] std::vector<double> ours() const {
    return run_round([&] { launch_slow(); },
                     [&] {
                       bench_.add(counter_);
                       counter_.stream.synchronize();
                     },
                     false);
  }

  [[nodiscard]] std::vector<double> theirs() const {
    return run_round([&, entry = RawSide::entry_of(slow_), native = busy_.native(), mean = mean_.data(),
                      row = row_.data()] { bench_.peer.launch(entry, native, mean, row, length_); },
                     [&] {
                       bench_.add_raw(counter_);
                       bench_.peer.api.stream_synchronize(counter_.native);
                     },
                     true);
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Action = detail::FunctionRef<void()>;
  enum class Phase { filling, full, over };

  void launch_slow() const { slow_.launch(busy_, {.block = 32}, mean_, row_, length_); }

  /// No call tells how deep the queue is. But a thread can run only that far ahead of the GPU, so the queue
  /// is full once the launches have taken half as long as their kernels will.
  void keep_queue_full(Action launch, std::atomic<Phase>& phase) const {
    const auto start = Clock::now();
    const auto is_full = [&](int launched) {
      const auto elapsed = Clock::now() - start;
      // The limit is for a GPU that has become much faster since the kernel was timed.
      return !bench_.timed || 2 * elapsed >= launched * slow_time_ || elapsed > std::chrono::seconds(2);
    };
    for (int launched = 0; launched < 64 || !is_full(launched); ++launched) launch();
    phase = Phase::full;
    // This thread ends the round, so that a request which it starves is served in the end, and counted.
    for (const auto end = Clock::now() + window_; Clock::now() < end;) launch();
  }

  [[nodiscard]] std::vector<double> run_round(Action launch, Action request, bool binds) const {
    mean_.fill(busy_, 0);
    busy_.synchronize();
    counter_.reset();
    std::atomic<Phase> phase = Phase::filling;
    auto background = std::async(std::launch::async, [&] {
      const std::shared_ptr<void> at_end(nullptr, [&](void* /*unused*/) { phase = Phase::over; });
      const auto bound = binds ? bench_.peer.bind() : nullptr;
      keep_queue_full(launch, phase);
    });

    std::vector<double> latencies;
    latencies.reserve(std::size_t{1} << 16U);
    const auto bound = binds ? bench_.peer.bind() : nullptr;
    while (phase == Phase::filling) std::this_thread::yield();
    do {
      latencies.push_back(microseconds_of(request));
    } while (phase != Phase::over);
    background.get();

    counter_.expect(latencies.size(), "backlog");
    if (mean_.download(busy_)[0] != 1)
      detail::fail(ErrorKind::driver, "the result of the 'backlog' case is wrong");
    return latencies;
  }

  const LaunchBench& bench_;
  LaunchBench::Counter counter_{Stream::create(bench_.gpu)};
  Stream busy_ = Stream::create(bench_.gpu);
  /// One warp averages a long row, which leaves the rest of the GPU free.
  Kernel<decltype(barecuda_bench_row_means)> slow_ =
      bench_.module.kernel<decltype(barecuda_bench_row_means)>("barecuda_bench_row_means");
  int length_ = bench_.timed ? 1 << 16 : 32;
  DeviceTensor<float> row_ =
      DeviceTensor<float>::upload(busy_, std::vector(static_cast<std::size_t>(length_), 1.0F));
  DeviceTensor<float> mean_ = DeviceTensor<float>::zeros(busy_, {1});
  std::chrono::milliseconds window_{bench_.timed ? 200 : 0};
  Clock::duration slow_time_ = Clock::duration::max();
};

}  // namespace

void measure_backlog(const LaunchBench& bench, std::vector<HostRow>& rows) {
  const BacklogCase backlog(bench);
  std::vector<std::vector<double>> ours;
  std::vector<std::vector<double>> theirs;
  for (int round = 0; round < (bench.timed ? 5 : 1); ++round) {
    if (round % 2 != 0) theirs.push_back(backlog.theirs());
    ours.push_back(backlog.ours());
    if (round % 2 == 0) theirs.push_back(backlog.theirs());
  }

  // A stall holds up a single request however long it lasts, so only the worst latency would show one.
  for (const auto& [name, fraction] :
       {std::pair("backlog", 0.5), {"backlog-99.9", 0.999}, {"backlog-worst", 1.0}}) {
    const auto median_of_rounds = [fraction](const std::vector<std::vector<double>>& rounds) {
      std::vector<double> figures(rounds.size());
      std::ranges::transform(rounds, figures.begin(),
                             [&](const auto& round) { return quantile(round, fraction); });
      return quantile(figures, 0.5);
    };
    rows.push_back({name, median_of_rounds(ours), median_of_rounds(theirs)});
  }
}

}  // namespace barecuda::bench
