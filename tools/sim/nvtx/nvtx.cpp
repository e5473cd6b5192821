// NVTX as it is under a profiler: it keeps each thread's open ranges.
#include <barecuda/raw/nvtx.hpp>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "sim/exports.hpp"

namespace barecuda::sim::nvtx {
namespace {

struct Guard {};

std::vector<std::string>& open_ranges() {
  thread_local std::vector<std::string> ranges;
  return ranges;
}

int range_push(const char* name) {
  open_ranges().emplace_back(name);
  return static_cast<int>(open_ranges().size()) - 1;
}

int range_pop() {
  if (open_ranges().empty()) return -1;
  open_ranges().pop_back();
  return static_cast<int>(open_ranges().size());
}

}  // namespace

/// For tests: this thread's open ranges, outermost first.
extern "C" BARECUDA_EXPORT void barecuda_sim_nvtx_ranges(std::string* path) {
  *path = detail::join(open_ranges(), "/");
}

}  // namespace barecuda::sim::nvtx

namespace barecuda::raw {
namespace implementation = sim::nvtx;
BARECUDA_NVTX_FUNCTIONS(BARECUDA_SIM_EXPORT)
}  // namespace barecuda::raw
