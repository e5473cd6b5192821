// NCCL among the threads of one process, with no network. Every call is an exchange of messages that stalls
// its stream until the other ranks have done their part, so a missing or mismatched call shows as it would on
// GPUs.
#include <atomic>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>

#include "sim/exports.hpp"
#include "sim/nccl/reduce.hpp"

namespace barecuda::sim::nccl {
namespace {

using raw::nccl::Comm;
using raw::nccl::Operation;
using raw::nccl::Type;
using Code = raw::nccl::Status;

struct Guard {};

struct Message {
  std::string_view call;
  std::string bytes;
};

/// Device work alone touches `mail` and a rank's `phase`, under the simulated driver's lock.
struct Group {
  std::atomic<int> joined = 0;
  std::set<const void*> devices;                            ///< Guarded by `registry_lock`.
  std::map<std::pair<int, int>, std::deque<Message>> mail;  ///< By sender and receiver.
};

struct Rank {
  std::shared_ptr<Group> group;
  int index = 0;
  int size = 0;
  std::atomic<bool> aborted = false;
  enum class Phase { post, collect, drain } phase = Phase::post;
};

struct Transfer {
  int peer = 0;
  void* data = nullptr;
  std::size_t bytes = 0;
};

struct Exchange {
  std::shared_ptr<Rank> rank{};
  raw::Stream stream = nullptr;
  std::string_view call{};
  std::vector<Transfer> sends{};
  std::vector<Transfer> receives{};
  std::optional<std::pair<Type, Operation>>
      reduction{};  ///< Of all that is received, into the first's place.

  void operator()() const {
    if (rank->aborted) return;
    auto& mail = rank->group->mail;
    if (rank->phase == Rank::Phase::post) {
      for (const Transfer& send : sends) {
        require_memory(send.data, send.bytes);
        mail[{rank->index, send.peer}].push_back(
            {call, std::string(static_cast<char*>(send.data), send.bytes)});
      }
      rank->phase = Rank::Phase::collect;
    }
    if (rank->phase == Rank::Phase::collect) collect();
    rank->phase = Rank::Phase::drain;
    for (const Transfer& send : sends) {
      if (!mail[{rank->index, send.peer}].empty()) throw Stalled{};
    }
    rank->phase = Rank::Phase::post;
  }

 private:
  void collect() const {
    auto& mail = rank->group->mail;
    for (const Transfer& receive : receives) {
      if (mail[{receive.peer, rank->index}].empty()) throw Stalled{};
    }
    std::vector<std::string> parts;
    for (const Transfer& receive : receives) {
      auto& queue = mail[{receive.peer, rank->index}];
      if (queue.front().call != call || queue.front().bytes.size() != receive.bytes) {
        throw std::runtime_error("NCCL ranks disagree about a call or its size");
      }
      require_memory(receive.data, receive.bytes);
      parts.push_back(std::move(queue.front().bytes));
      queue.pop_front();
    }
    if (reduction) parts = {reduce(parts, reduction->first, reduction->second)};
    for (std::size_t i = 0; i < parts.size(); ++i)
      std::memcpy(receives[i].data, parts[i].data(), parts[i].size());
  }
};

std::mutex registry_lock;
constinit thread_local Exchange* open_group = nullptr;

std::shared_ptr<Rank>& rank_of(Comm comm) { return *reinterpret_cast<std::shared_ptr<Rank>*>(comm); }

void enqueue(const Exchange& exchange) {
  if (submit(exchange.stream, exchange) != raw::Result::success) throw Status(Code::unhandled_cuda_error);
}

/// With every rank. A stride of `bytes` gives each its own part of a buffer, and 0 the same one.
std::vector<Transfer> with_all(Comm comm, const void* data, std::size_t bytes, std::size_t stride) {
  std::vector<Transfer> transfers;
  for (char* next = static_cast<char*>(const_cast<void*>(data)); std::ssize(transfers) < rank_of(comm)->size;
       next += stride) {
    transfers.push_back({static_cast<int>(transfers.size()), next, bytes});
  }
  return transfers;
}

void get_version(int* version) { *version = 21700; }
const char* get_last_error(Comm /*comm*/) { return "the simulator gives no reason"; }

void get_unique_id(raw::nccl::Id* id) {
  static constinit std::atomic<std::uint64_t> issued = 0;
  const std::uint64_t serial = ++issued;
  *id = {};
  std::memcpy(id->bytes.data(), &serial, sizeof serial);
}

void init_rank(Comm* comm, int size, raw::nccl::Id id, int index, raw::nccl::Config* config) {
  if (config->blocking != 0 || index < 0 || index >= size) throw Status(Code::invalid_argument);
  static auto& groups = *new std::map<decltype(id.bytes), std::weak_ptr<Group>>;
  const std::scoped_lock guard(registry_lock);
  std::shared_ptr<Group> group = groups[id.bytes].lock();
  if (!group) groups[id.bytes] = group = std::make_shared<Group>();
  if (!group->devices.insert(current_device()).second)
    throw Status(Code::invalid_usage);  // Two ranks on one GPU.
  *comm = reinterpret_cast<Comm>(new std::shared_ptr<Rank>(new Rank{group, index, size}));
  ++group->joined;
}

void get_async_error(Comm comm, Code* state) {
  *state = rank_of(comm)->group->joined < rank_of(comm)->size ? Code::in_progress : Code::success;
}

void finalize(Comm /*comm*/) {}
void destroy(Comm comm) { delete &rank_of(comm); }
void abort(Comm comm) {
  rank_of(comm)->aborted = true;
  destroy(comm);
}

void group_start() {
  if (open_group != nullptr) throw Status(Code::invalid_usage);
  open_group = new Exchange;
}

void group_end() {
  const std::unique_ptr<Exchange> group(std::exchange(open_group, nullptr));
  if (!group) throw Status(Code::invalid_usage);
  if (group->rank) enqueue(*group);
}

void point_to_point(std::vector<Transfer> Exchange::* side, const Transfer& transfer, Comm comm,
                    raw::Stream stream) {
  Exchange alone;
  Exchange& exchange = open_group != nullptr ? *open_group : alone;
  exchange.rank = rank_of(comm);
  exchange.stream = stream;
  (exchange.*side).push_back(transfer);
  if (open_group == nullptr) enqueue(alone);
}

void send(const void* data, std::size_t count, Type type, int peer, Comm comm, raw::Stream stream) {
  point_to_point(&Exchange::sends, {peer, const_cast<void*>(data), count * element_bytes(type)}, comm,
                 stream);
}

void receive(void* data, std::size_t count, Type type, int peer, Comm comm, raw::Stream stream) {
  point_to_point(&Exchange::receives, {peer, data, count * element_bytes(type)}, comm, stream);
}

void all_reduce(const void* in, void* out, std::size_t count, Type type, Operation operation, Comm comm,
                raw::Stream stream) {
  const std::size_t bytes = count * element_bytes(type);
  enqueue({rank_of(comm), stream, "all_reduce", with_all(comm, in, bytes, 0), with_all(comm, out, bytes, 0),
           std::pair(type, operation)});
}

void reduce_scatter(const void* in, void* out, std::size_t count, Type type, Operation operation, Comm comm,
                    raw::Stream stream) {
  const std::size_t bytes = count * element_bytes(type);
  enqueue({rank_of(comm), stream, "reduce_scatter", with_all(comm, in, bytes, bytes),
           with_all(comm, out, bytes, 0), std::pair(type, operation)});
}

void all_gather(const void* in, void* out, std::size_t count, Type type, Comm comm, raw::Stream stream) {
  const std::size_t bytes = count * element_bytes(type);
  enqueue(
      {rank_of(comm), stream, "all_gather", with_all(comm, in, bytes, 0), with_all(comm, out, bytes, bytes)});
}

void broadcast(const void* in, void* out, std::size_t count, Type type, int root, Comm comm,
               raw::Stream stream) {
  const std::size_t bytes = count * element_bytes(type);
  Exchange exchange{rank_of(comm), stream, "broadcast", {}, {{root, out, bytes}}};
  if (root == exchange.rank->index) exchange.sends = with_all(comm, in, bytes, 0);
  enqueue(exchange);
}

}  // namespace
}  // namespace barecuda::sim::nccl

namespace barecuda::raw {
namespace implementation = sim::nccl;
BARECUDA_NCCL_FUNCTIONS(BARECUDA_SIM_EXPORT)
}  // namespace barecuda::raw
