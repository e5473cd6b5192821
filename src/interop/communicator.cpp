#include <barecuda/communicator.hpp>
#include <barecuda/event.hpp>
#include <climits>
#include <mutex>
#include <vector>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "interop/library_table.hpp"
#include "interop/nccl_rank.hpp"

namespace barecuda {

using namespace detail;
namespace nccl = raw::nccl;

/// Every call declares it as written: NCCL runs one at a time, and a graph that recorded one must keep it.
class detail::CommunicatorState : public Resource {
 public:
  CommunicatorState(std::shared_ptr<Device> owner, std::shared_ptr<NcclRank> joined, int own_rank, int ranks)
      : Resource(std::move(owner)), link(std::move(joined)), rank(own_rank), size(ranks) {}

  const std::shared_ptr<NcclRank> link;
  const raw::Nccl& api = link->api;
  const int rank;
  const int size;

  void enqueue(const Stream& stream, const char* what, Use first, Use second,
               FunctionRef<nccl::Status(nccl::Comm, NativeStream)> function) {
    if (resource_of(first) == nullptr && resource_of(second) == nullptr) return;
    const auto submit = [&](NativeStream native) {
      link->call(what, [&](nccl::Comm comm) { return function(comm, native); });
    };
    pass_library_call(stream, {first, second, writes(*this)}, what, submit);
  }

  [[nodiscard]] int peer(Extent other) const {
    if (other >= size)
      fail(ErrorKind::invalid_argument, "there is no rank ", other, "; the ranks are 0 to ", size - 1);
    return static_cast<int>(other.value());
  }
};

namespace {

std::size_t dense_bytes(const char* what, const AnyView& view) {
  if (!view.contiguous()) {
    fail(ErrorKind::invalid_argument, what, " takes contiguous views, not one with strides [",
         join(view.strides()), "]; copy it first");
  }
  return view.size() * view.element_bytes();
}

/// `whole` must hold `parts` of `part`, which may overlap it only by being its part number `index`.
void check_parts(const char* what, const AnyView& part, const AnyView& whole, int parts, int index) {
  const std::size_t bytes = dense_bytes(what, part);
  if (part.dtype() != whole.dtype() || dense_bytes(what, whole) != bytes * static_cast<std::size_t>(parts)) {
    fail(ErrorKind::invalid_argument, what, " was given ", part.dtype(), part.shape(), " and ", whole.dtype(),
         whole.shape(), "; they must be of one type, with ", parts, " times the elements in the second");
  }
  if (may_overlap(part, whole) &&
      address_of(part.data()) != address_of(whole.data()) + bytes * static_cast<std::size_t>(index)) {
    fail(ErrorKind::invalid_argument, "the input and output of ", what,
         " overlap; keep them apart, or make one exactly this rank's part of the other");
  }
}

nccl::Type reducible_type(DType type) {
  switch (type) {
    case DType::f32: return nccl::Type::f32;
    case DType::f16: return nccl::Type::f16;
    case DType::bf16: return nccl::Type::bf16;
    case DType::f64: return nccl::Type::f64;
    case DType::i8: return nccl::Type::i8;
    case DType::i32: return nccl::Type::i32;
    case DType::i64: return nccl::Type::i64;
    case DType::u8: return nccl::Type::u8;
    case DType::u32: return nccl::Type::u32;
    case DType::u64: return nccl::Type::u64;
    default: fail(ErrorKind::unsupported, "NCCL cannot reduce ", type, "; convert it to a 32-bit type");
  }
}

/// Up to 2.23, NCCL writes straight into the buffers of a rank in the same process. It enables peer access
/// for that, which does not cover pools. Each rank comes here before it joins, so no collective can precede
/// it.
void open_memory_to_local_ranks(const CommunicatorId& id, const std::shared_ptr<CommunicatorState>& joining) {
  struct Ranks {
    CacheLock lock;
    std::vector<std::pair<CommunicatorId, std::weak_ptr<CommunicatorState>>> all;
  };
  static auto& ranks = *new Ranks;  // A global's destructor may still join.
  std::vector<std::weak_ptr<CommunicatorState>> others;
  {
    const std::scoped_lock guard(ranks.lock);
    std::erase_if(ranks.all, [](const auto& rank) { return rank.second.expired(); });
    for (const auto& [group, rank] : ranks.all) {
      if (group.bytes == id.bytes) others.push_back(rank);
    }
    ranks.all.emplace_back(id, joining);
  }
  for (const auto& rank : others) {
    const auto other = rank.lock();
    if (!other || other->device == joining->device) continue;
    allow_peer(*other->device, *joining->device);
    allow_peer(*joining->device, *other->device);
  }
}

static_assert(static_cast<int>(Reduction::mean) == static_cast<int>(nccl::Operation::mean),
              "the orders agree");

}  // namespace

CommunicatorId CommunicatorId::create(const Gpu& gpu) {
  const auto& api = library_table<raw::Nccl, Library::nccl>(gpu);
  const Context& context = state_of(gpu).context;
  context.require_usable();
  const DriverScope scope(context);
  nccl::Id id;
  check_nccl(api, api.get_unique_id(&id), api.get_unique_id.name);
  return {id.bytes};
}

Communicator Communicator::join(const Gpu& gpu, const CommunicatorId& id, Extent rank, Extent size,
                                std::chrono::milliseconds timeout) {
  const auto& api = library_table<raw::Nccl, Library::nccl>(gpu);
  const GpuState& owner = state_of(gpu);
  owner.context.require_usable();
  refuse_in_capture(*owner.device, "joining a communicator", "join it before the capture");
  if (rank >= size || size > INT_MAX) {
    fail(ErrorKind::invalid_argument, "a group of ", size, " has no rank ", rank, "; ranks count from 0");
  }
  if (id.bytes == CommunicatorId().bytes) {
    fail(ErrorKind::invalid_argument,
         "the communicator's id is blank; get one from CommunicatorId::create on one rank");
  }
  if (timeout.count() <= 0)
    fail(ErrorKind::invalid_argument, "a timeout of ", timeout.count(), " ms is not positive");

  const auto link = std::make_shared<NcclRank>(api, timeout);
  const auto state = std::make_shared<CommunicatorState>(owner.device, link, static_cast<int>(rank.value()),
                                                         static_cast<int>(size.value()));
  state->on_release([link] { link->close(); });
  open_memory_to_local_ranks(id, state);
  const DriverScope scope(owner.context);
  nccl::Config config{.blocking = 0};
  link->call(api.init_rank.name, [&](nccl::Comm& comm) {
    return api.init_rank(&comm, state->size, {id.bytes}, state->rank, &config);
  });
  return Communicator(state);
}

int Communicator::rank() const noexcept { return state_->rank; }

int Communicator::size() const noexcept { return state_->size; }

void Communicator::all_reduce(const Stream& stream, const AnyView& input, const AnyView& output,
                              Reduction reduction) const {
  const auto& function = state_->api.all_reduce;
  check_parts("all_reduce", input, output, 1, 0);
  const nccl::Type type = reducible_type(input.dtype());
  state_->enqueue(stream, function.name, reads(input), writes(output),
                  [&](nccl::Comm comm, NativeStream native) {
                    return function(input.data(), output.data(), input.size(), type,
                                    static_cast<nccl::Operation>(reduction), comm, native);
                  });
}

void Communicator::reduce_scatter(const Stream& stream, const AnyView& input, const AnyView& output,
                                  Reduction reduction) const {
  const auto& function = state_->api.reduce_scatter;
  check_parts("reduce_scatter", output, input, size(), rank());
  const nccl::Type type = reducible_type(input.dtype());
  state_->enqueue(stream, function.name, reads(input), writes(output),
                  [&](nccl::Comm comm, NativeStream native) {
                    return function(input.data(), output.data(), output.size(), type,
                                    static_cast<nccl::Operation>(reduction), comm, native);
                  });
}

// The rest only move data, which as bytes works for every element type.

void Communicator::all_gather(const Stream& stream, const AnyView& input, const AnyView& output) const {
  const auto& function = state_->api.all_gather;
  check_parts("all_gather", input, output, size(), rank());
  state_->enqueue(stream, function.name, reads(input), writes(output),
                  [&](nccl::Comm comm, NativeStream native) {
                    return function(input.data(), output.data(), input.size() * input.element_bytes(),
                                    nccl::Type::u8, comm, native);
                  });
}

void Communicator::broadcast(const Stream& stream, const AnyView& data, Extent root) const {
  const auto& function = state_->api.broadcast;
  const std::size_t bytes = dense_bytes("broadcast", data);
  const int from = state_->peer(root);
  const Use use = from == rank() ? reads(data) : writes(data);
  state_->enqueue(stream, function.name, use, {}, [&](nccl::Comm comm, NativeStream native) {
    return function(data.data(), data.data(), bytes, nccl::Type::u8, from, comm, native);
  });
}

void Communicator::send(const Stream& stream, const AnyView& data, Extent to) const {
  exchange(stream, data, to, {}, to);
}

void Communicator::receive(const Stream& stream, const AnyView& data, Extent from) const {
  exchange(stream, {}, from, data, from);
}

void Communicator::exchange(const Stream& stream, const AnyView& sent, Extent to, const AnyView& received,
                            Extent from) const {
  const raw::Nccl& api = state_->api;
  const std::size_t sent_bytes = dense_bytes("send", sent);
  const std::size_t received_bytes = dense_bytes("receive", received);
  const int receiver = state_->peer(to);
  const int sender = state_->peer(from);
  if (may_overlap(sent, received))
    fail(ErrorKind::invalid_argument, "what is sent and received overlap; keep them apart");
  if ((receiver == rank() ? sent_bytes : 0) != (sender == rank() ? received_bytes : 0)) {
    fail(ErrorKind::invalid_argument, "rank ", rank(),
         " would wait for itself; use exchange, with views of one size");
  }
  state_->enqueue(stream, "ncclSend/ncclRecv", reads(sent), writes(received),
                  [&](nccl::Comm comm, NativeStream native) {
                    // The group's end reports any failure within it.
                    api.group_start();
                    if (sent_bytes != 0)
                      api.send(sent.data(), sent_bytes, nccl::Type::u8, receiver, comm, native);
                    if (received_bytes != 0)
                      api.receive(received.data(), received_bytes, nccl::Type::u8, sender, comm, native);
                    return api.group_end();
                  });
}

void Communicator::synchronize(const Stream& stream) const {
  refuse_in_capture(*state_->device, "waiting for a communicator", "wait after the replay");
  // As a reader of the communicator, the stream first waits for calls that were made on others.
  pass_gate(stream, {reads(*state_)}, {.label = "a wait for other ranks"}, [](NativeStream) {});
  const Event end = Event::record(stream);
  state_->link->await("Communicator::synchronize", [&] { return end.ready(); });
  stream.synchronize();
}

}  // namespace barecuda
