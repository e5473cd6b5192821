#pragma once

#include <barecuda/raw/driver.hpp>

#include <bit>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <thread>

#include "sim/driver/kernel.hpp"
#include "sim/exports.hpp"
#include "sim/observer.hpp"
#include "sim/ptx/texture.hpp"

namespace barecuda::sim {

using raw::Result;

inline void require(bool condition, Result otherwise = Result::invalid_value) {
  if (!condition) throw Status(otherwise);
}

/// For what makes the real driver crash.
[[noreturn]] void crash(const char* reason);

struct Device {
  testing::SimulatedDevice config;
  int retains = 0;
  Result fault = Result::success;
  std::size_t plain_bytes = 0;
  std::size_t pool_used = 0;
  std::size_t pool_reserved = 0;
  std::size_t pool_threshold = 0;              ///< A wait trims the pool to this.
  std::map<raw::Limit, std::size_t> limits{};  ///< Those that have been set.

  [[nodiscard]] std::size_t free_bytes() const noexcept {
    return config.memory_bytes - plain_bytes - pool_reserved;
  }
};

/// Work that has been enqueued. It runs when something waits for it.
struct Task {
  Device* device = nullptr;
  std::vector<std::shared_ptr<Task>> after{};
  std::function<void()> work{};
  bool running = false;  ///< On a thread that has let go of the lock, as a host function does.
  bool done = false;
  bool asked = false;
  std::uint64_t serial = 0;
  double finished_ms = 0;
};
using TaskRef = std::shared_ptr<Task>;

struct Graph;

struct Node {
  std::size_t index = 0;
  std::vector<raw::Node> after{};
  std::function<void()> work{};
  bool unfreed_allocation = false;
  bool host_function = false;
  bool conditional = false;
  raw::Graph body = nullptr;
  /// How an `Observer` knows it, and its copy in the executable graph.
  std::uint64_t id = 0;
  struct {
    std::uint64_t id = 0;
    std::uint32_t executable = 0;
    bool in_body = false;
  } instance{};
};

struct Graph {
  std::deque<Node> nodes;
  bool launched = false;
  bool freed = false;  ///< By the failed end of a capture into it, though someone still has its handle.
};

struct Stream;

struct Capture {
  raw::CaptureMode mode{};
  std::thread::id thread{};
  Stream* origin = nullptr;
  std::shared_ptr<Graph> graph{};
  bool extending = false;      ///< The graph was given to it,
  std::size_t first_node = 0;  ///< and had this many nodes.
  bool invalidated = false;
};

struct Stream {
  Device* device = nullptr;
  TaskRef last{};
  std::size_t backlog = 0;
  std::shared_ptr<Capture> capture{};
  std::vector<raw::Node> frontier{};  ///< What the next captured node follows.
};

struct Event {
  Device* device = nullptr;
  TaskRef task{};
  std::weak_ptr<Capture> capture{};
  bool captured = false;
  std::vector<raw::Node> frontier{};
};

struct Allocation {
  enum class Kind { plain, pooled, pinned, global, managed, registered, mapped };
  Kind kind{};
  Device* device = nullptr;
  std::size_t bytes = 0;
  bool live = true;  ///< Pooled memory is live only between its two points in stream order.
  bool freed = false;
  bool read_only = false;

  [[nodiscard]] bool on_host() const noexcept { return kind == Kind::pinned || kind == Kind::registered; }
  /// Otherwise its bytes are the program's, or a reservation's.
  [[nodiscard]] bool owns_bytes() const noexcept { return kind != Kind::registered && kind != Kind::mapped; }
};

/// What `cuMemCreate` gives. It counts against its device until it is both released and unmapped.
struct PhysicalMemory {
  PhysicalMemory(Device& owner, std::size_t size) noexcept : device(owner), bytes(size) {
    device.plain_bytes += bytes;
  }
  PhysicalMemory(const PhysicalMemory&) = delete;
  PhysicalMemory& operator=(const PhysicalMemory&) = delete;
  ~PhysicalMemory() { device.plain_bytes -= bytes; }

  Device& device;
  const std::size_t bytes;
};

/// A range of addresses. The bytes belong to it, and not to the physical memory that is mapped there.
struct Reservation {
  struct Mapping {
    std::shared_ptr<PhysicalMemory> memory{};
    bool accessible = false;
  };
  std::size_t bytes = 0;
  std::size_t backed_bytes = 0;  ///< The host holds no more of it than a device could fill.
  std::shared_ptr<void> backing{};
  std::map<raw::Address, Mapping> mappings{};
};

struct Array {
  raw::ArrayDescriptor shape{};
  raw::Address start = 0;
};

struct Pool {
  Device* device = nullptr;
};

/// The objects behind one kind of handle. A stale handle is an error, not a crash.
template <class Object, class Handle>
class Handles {
 public:
  Handle add(std::shared_ptr<Object> object) {
    const auto handle = reinterpret_cast<Handle>(object.get());
    objects_.emplace(handle, std::move(object));
    return handle;
  }
  [[nodiscard]] const std::shared_ptr<Object>& at(Handle handle) const {
    if (std::bit_cast<std::uintptr_t>(handle) == spoiled_handle) crash("a failed call's handle was used");
    const auto found = objects_.find(handle);
    require(found != objects_.end(), Result::invalid_handle);
    return found->second;
  }
  void remove(Handle handle) {
    (void)at(handle);
    objects_.erase(handle);
  }
  [[nodiscard]] const auto& all() const noexcept { return objects_; }

 private:
  std::map<Handle, std::shared_ptr<Object>> objects_;
};

inline constexpr std::size_t max_devices = 8;

/// All of the simulated driver's state. `lock()` guards it.
struct Machine {
  testing::SimulatedMachine config{};
  std::string release{};
  std::array<Device, max_devices> devices{};
  std::array<Stream, max_devices> default_streams{};
  Handles<Stream, raw::Stream> streams{};
  Handles<Event, raw::Event> events{};
  Handles<Module, raw::Module> modules{};
  Handles<Pool, raw::Pool> pools{};
  Handles<Graph, raw::Graph> graphs{};
  Handles<Graph, raw::GraphExec> executables{};
  Handles<PhysicalMemory, raw::PhysicalMemory> physical{};
  Handles<Array, raw::Array> arrays{};
  Handles<ptx::Texture, raw::TextureObject> textures{};
  std::map<raw::Address, Reservation> reservations{};
  std::map<raw::Graph, std::weak_ptr<Graph>> bodies{};  ///< Graphs that a capture or a conditional node owns.
  std::map<raw::Address, Allocation> memory{};
  std::vector<TaskRef> orphans{};  ///< The last work of destroyed streams.
  std::map<std::string, detail::StandIn, std::less<>> stand_ins{};
  std::vector<bool> conditions{};
  std::uint64_t tasks_made = 0;
  std::mt19937_64 random{};
  std::uint64_t warp_instructions = 0;
};

Machine& machine();
std::recursive_mutex& lock();
void reset_machine(const testing::SimulatedMachine& config);

// Each of these throws the driver's status for a missing context, a stale handle or an earlier fault.
Device& current();
Device& device_at(int ordinal);
Device& healthy(Device& device);
Stream& stream_at(raw::Stream handle);
Entry& entry_at(raw::Entry handle);

/// Queues or records work; returns the node if it was recorded.
Node* enqueue(Stream& stream, std::function<void()> work);
/// The same for a kernel, copy or fill, of which an `Observer` hears.
Node* enqueue(Stream& stream, const Activity& activity, std::function<void()> work);
Activity copy_activity(const void* to, const void* from);
void observe_instantiation(Graph& graph);
void enqueue_replay(Stream& stream, std::function<void()> work);
/// Runs a task and all that it follows, and reports a fault.
void run(const TaskRef& task);
void run_everything(Device& device);

/// For a call that the stream's capture, if any, cannot take.
void forbid_in_capture(Stream& stream);
/// For a call that this thread's captures forbid unless it is relaxed.
void forbid_unsafe_call();
void abandon_capture(Stream& stream);
Node& add_node(Graph& graph, std::vector<raw::Node> after, std::function<void()> work);

/// What a GPU aligns its allocations to, which is also what a texture needs.
inline constexpr std::size_t allocation_alignment = 512;
inline constexpr std::size_t texture_row_alignment = 32;

raw::Address allocate(Allocation allocation);
/// Throws `invalid_value` unless these bytes lie in one allocation, which it returns.
const Allocation& require_range(raw::Address start, std::size_t bytes);
void release(raw::Address address);
void trim_pool(Device& device, std::size_t keep) noexcept;
/// The allocation that holds the address, its end included; null if there is none.
std::pair<const raw::Address, Allocation>* allocation_at(raw::Address address);
bool guard_intact(raw::Address start, const Allocation& allocation);

const detail::StandIn* find_stand_in(std::string_view name);

}  // namespace barecuda::sim
