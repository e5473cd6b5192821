// Runs the clusters of a grid. However they are scheduled, the results, the output and the fault that is
// reported are the same every time.
#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cstdio>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "sim/ptx/cluster.hpp"

namespace barecuda::sim::ptx {
namespace {

/// Less work than this is done before another thread would have started.
constexpr u64 instructions_worth_a_thread = 20'000;

/// The application may have changed the rounding mode, or set flush-to-zero by linking with -ffast-math.
class DefaultArithmetic {
 public:
  DefaultArithmetic() noexcept {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

void print(std::string_view text) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

/// For blocks that observe each other: one host thread takes them in order. When a cluster polls, the next
/// one becomes resident beside it, as far as the GPU would have room, and they take turns.
u64 run_in_turns(const GridState& grid, u64 clusters) {
  const u64 room = std::max<u64>(grid.launch.resident_blocks / volume(grid.launch.grid.cluster), 1);
  std::list<Cluster> resident;
  std::list<Cluster> spare;
  u64 instructions = 0;
  const auto take_turn = [&](std::list<Cluster>::iterator cluster) {
    bool finished = false;
    try {
      finished = cluster->run();
    } catch (...) {
      print(cluster->output);
      throw;
    }
    print(std::exchange(cluster->output, {}));
    if (!finished) return;
    instructions += cluster->instructions();
    spare.splice(spare.begin(), resident, cluster);
  };
  for (u64 next = 0; next < clusters || !resident.empty();) {
    for (auto cluster = resident.begin(); cluster != resident.end();) take_turn(cluster++);
    if (next == clusters || resident.size() == room) continue;
    if (spare.empty()) spare.emplace_back(grid);
    resident.splice(resident.end(), spare, spare.begin());
    resident.back().start(next++);
  }
  return instructions;
}

/// For blocks that cannot observe each other: each host thread takes the next that is left.
class ParallelRun {
 public:
  ParallelRun(const GridState& grid, u64 clusters) : grid_(grid), end_(clusters) {}

  u64 run() {
    Cluster cluster(grid_);
    run_next(cluster);
    const u64 left = end_ > next_ ? end_ - next_ : 0;
    std::vector<std::jthread> helpers;
    if (left > 1 && instructions_ * left > instructions_worth_a_thread) {
      static const u64 cores = std::thread::hardware_concurrency();
      for (u64 i = 1; i < std::min(cores, left); ++i) helpers.emplace_back([this] { help(); });
    }
    while (run_next(cluster)) continue;
    helpers.clear();

    for (const auto& [linear, text] : output_) {
      if (linear <= end_) print(text);
    }
    if (fault_) std::rethrow_exception(fault_);
    return instructions_;
  }

 private:
  void help() {
    std::optional<Cluster> cluster;
    try {
      cluster.emplace(grid_);
    } catch (const std::bad_alloc&) {
      return;  // The other threads do its share.
    }
    while (run_next(*cluster)) continue;
  }

  bool run_next(Cluster& cluster) {
    const u64 linear = next_++;
    if (linear >= end_) return false;
    try {
      cluster.start(linear);
      while (!cluster.run()) continue;
      instructions_ += cluster.instructions();
    } catch (...) {
      // Every earlier cluster has started and will finish, so the first fault in the grid's order wins.
      const std::scoped_lock guard(lock_);
      if (linear < end_) {
        end_ = linear;
        fault_ = std::current_exception();
      }
    }
    if (!cluster.output.empty()) {
      const std::scoped_lock guard(lock_);
      output_[linear] = std::exchange(cluster.output, {});
    }
    return true;
  }

  const GridState& grid_;
  std::atomic<u64> next_ = 0;
  std::atomic<u64> end_;
  std::atomic<u64> instructions_ = 0;
  std::mutex lock_;
  std::exception_ptr fault_;
  std::map<u64, std::string> output_;
};

}  // namespace

u64 run(const Program& program, const Launch& launch) {
  if (!std::ranges::equal(program.parameters, launch.arguments, {}, &Slot::bytes, &std::string::size))
    throw std::runtime_error("its PTX has other parameters than its image");
  GridState grid{program, launch};
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const auto bytes = std::as_bytes(std::span(launch.arguments[i]));
    grid.parameters.resize(program.parameters[i].offset);
    grid.parameters.insert(grid.parameters.end(), bytes.begin(), bytes.end());
  }
  const DefaultArithmetic arithmetic;  // Threads inherit it.
  const u64 clusters = volume(launch.grid.blocks) / volume(launch.grid.cluster);
  return program.communicates ? run_in_turns(grid, clusters) : ParallelRun(grid, clusters).run();
}

}  // namespace barecuda::sim::ptx
