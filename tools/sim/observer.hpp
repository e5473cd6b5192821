#pragma once

// What the simulated driver tells the CUPTI stand-in.

#include <barecuda/export.hpp>
#include <barecuda/raw/driver_types.hpp>

#include <cstdint>
#include <string>

namespace barecuda::sim {

struct Activity {
  enum class Kind { kernel, upload, download, copy, fill };
  Kind kind{};
  std::string name{};  ///< A kernel's.
  std::uint32_t context = 0;
  std::uint32_t stream = 0;
  std::uint32_t correlation =
      0;  ///< Numbers the call that enqueued it. A conditional body's nodes have none.
  std::uint64_t node = 0;
  std::uint32_t graph = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

/// It is called with the driver's lock held, on the thread that called the driver.
class Observer {
 public:
  virtual void call(const char* function, bool entering, std::uint32_t correlation) = 0;
  virtual void node_created(raw::Graph graph, raw::Node node) = 0;
  virtual void node_cloned(raw::Node node, raw::Node original) = 0;
  virtual void ran(const Activity& activity) = 0;

 protected:
  ~Observer() = default;
};

/// Null removes it.
BARECUDA_EXPORT void set_observer(Observer* observer);
BARECUDA_EXPORT std::uint64_t node_id(raw::Node node);
BARECUDA_EXPORT std::uint32_t context_id(raw::Context context);
BARECUDA_EXPORT std::uint64_t timestamp_ns();

}  // namespace barecuda::sim
