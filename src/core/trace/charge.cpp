#include <barecuda/trace.hpp>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <queue>
#include <utility>

namespace barecuda {

std::vector<double> Trace::charged_us() const {
  const auto end_of = [&](std::size_t i) { return work[i].start_us + work[i].duration_us; };
  std::vector<std::size_t> order(work.size());
  std::iota(order.begin(), order.end(), std::size_t{0});

  // A node is due from the end of the node before it, since nothing but its own launch holds it up then.
  std::vector<double> due(work.size());
  std::map<std::uint64_t, double> last_end;
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(end_of(i), i); });
  for (const std::size_t i : order) {
    due[i] = work[i].start_us;
    if (work[i].pass == 0) continue;
    double& previous = last_end.try_emplace(work[i].pass, due[i]).first->second;
    due[i] = std::min(due[i], std::exchange(previous, end_of(i)));
  }

  using Running = std::pair<double, std::size_t>;  // Its end, and its index.
  std::priority_queue<Running, std::vector<Running>, std::greater<>> running;
  std::vector<double> charged(work.size());
  double now = 0;
  const auto advance_to = [&](double time) {
    for (; !running.empty(); running.pop()) {
      const auto [end, first] = running.top();
      const double until = std::min(end, time);
      charged[first] += until - std::exchange(now, until);
      if (end > time) break;
    }
    now = time;
  };
  std::ranges::sort(order, {}, [&](std::size_t i) { return due[i]; });
  for (const std::size_t i : order) {
    advance_to(due[i]);
    running.emplace(end_of(i), i);
  }
  advance_to(std::numeric_limits<double>::infinity());
  return charged;
}

}  // namespace barecuda
