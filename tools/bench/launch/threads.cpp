#include <future>

#include "bench/launch/cases.hpp"

namespace barecuda::bench {
namespace {

struct Worker {
  Worker(const LaunchBench& bench, const Stream& stream)
      : counter(stream),
        graph(bench.gpu.capture([&] { bench.add(counter); })),
        raw_graph(bench.peer.capture(counter.native, [&] { bench.add_raw(counter); })) {}

  LaunchBench::Counter counter;
  /// Of one kernel, so that the GPU's pace does not hide the host's.
  Graph graph;
  RawSide::Owner<raw::GraphExec> raw_graph;
};

class ThreadCases {
 public:
  explicit ThreadCases(const LaunchBench& bench) : bench_(bench) {
    while (workers_.size() < threads) workers_.emplace_back(bench, Stream::create(bench.gpu));
  }

  /// Each thread makes 20 calls and waits for its stream, over and over.
  template <class Ours, class Theirs>
  HostRow compare(const char* name, const Ours& ours, const Theirs& theirs) const {
    const auto work = [&](const Worker& worker) {
      for (std::size_t burst = 0; burst < bursts_; ++burst) {
        for (std::size_t i = 0; i < calls_a_burst; ++i) ours(worker);
        worker.counter.stream.synchronize();
      }
    };
    const auto raw_work = [&](const Worker& worker) {
      const auto bound = bench_.peer.bind();
      for (std::size_t burst = 0; burst < bursts_; ++burst) {
        for (std::size_t i = 0; i < calls_a_burst; ++i) theirs(worker);
        bench_.peer.api.stream_synchronize(worker.counter.native);
      }
    };
    const auto times =
        alternate({[&] { return time_round(name, work); }, [&] { return time_round(name, raw_work); }},
                  bench_.timed ? 15 : 1);
    return {name, times[0], times[1]};
  }

 private:
  static constexpr std::size_t threads = 8;
  static constexpr std::size_t calls_a_burst = 20;

  /// From the common start to the last thread's end, divided among all the threads' calls.
  double time_round(const char* name, detail::FunctionRef<void(const Worker&)> work) const {
    for (const Worker& worker : workers_) worker.counter.reset();
    std::vector<std::future<void>> running;
    running.reserve(threads);
    std::promise<void>
        start;  // Declared last, so that an exception releases the threads before joining them.
    const std::shared_future<void> started = start.get_future();
    for (const Worker& worker : workers_) {
      running.push_back(std::async(std::launch::async, [&worker, work, started] {
        started.get();
        work(worker);
      }));
    }
    const double total = microseconds_of([&] {
      start.set_value();
      for (auto& thread : running) thread.get();
    });
    for (const Worker& worker : workers_) worker.counter.expect(bursts_ * calls_a_burst, name);
    return total / static_cast<double>(threads * bursts_ * calls_a_burst);
  }

  const LaunchBench& bench_;
  std::size_t bursts_ = bench_.timed ? 200 : 2;
  std::vector<Worker> workers_;
};

}  // namespace

void measure_threads(const LaunchBench& bench, std::vector<HostRow>& rows) {
  const ThreadCases cases(bench);
  rows.push_back(cases.compare(
      "threads", [&](const Worker& worker) { bench.add(worker.counter); },
      [&](const Worker& worker) { bench.add_raw(worker.counter); }));
  rows.push_back(cases.compare(
      "replays", [](const Worker& worker) { worker.graph.launch(worker.counter.stream); },
      [&](const Worker& worker) {
        bench.peer.api.graph_launch(worker.raw_graph.get(), worker.counter.native);
      }));
}

}  // namespace barecuda::bench
