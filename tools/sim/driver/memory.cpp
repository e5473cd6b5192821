#include <algorithm>
#include <cstring>
#include <new>

#include "base/text.hpp"
#include "sim/driver/api.hpp"

namespace barecuda::sim {
namespace {

using Kind = Allocation::Kind;

constexpr std::size_t guard_bytes = 256;
constexpr unsigned char guard_value = 0xa5;
/// New memory is filled with garbage only this far, so that a large workspace stays untouched pages.
constexpr std::size_t garbage_bytes = std::size_t{256} << 10U;

unsigned char* bytes_at(raw::Address address) { return reinterpret_cast<unsigned char*>(address); }

raw::Address address_from(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

Allocation& allocation_starting(raw::Address address) {
  const auto found = machine().memory.find(address);
  require(found != machine().memory.end() && !found->second.freed);
  return found->second;
}

void enqueue_copy(raw::Stream stream, void* to, const void* from, std::size_t bytes) {
  enqueue(stream_at(stream), copy_activity(to, from),
          [=, to_checked = allocation_at(address_from(to)) != nullptr,
           from_checked = allocation_at(address_from(from)) != nullptr] {
            if (to_checked) require_memory(to, bytes);
            if (from_checked) require_memory(from, bytes);
            std::memmove(to, from, bytes);
          });
}

template <class Word>
void enqueue_fill(raw::Stream stream, raw::Address start, Word value, std::size_t count) {
  require(start % sizeof(Word) == 0);
  require_range(start, count * sizeof(Word));
  enqueue(stream_at(stream), {Activity::Kind::fill}, [=] {
    require_memory(bytes_at(start), count * sizeof(Word));
    std::fill_n(reinterpret_cast<Word*>(start), count, value);
  });
}

}  // namespace

raw::Address allocate(Allocation allocation) {
  void* block =
      ::operator new(allocation.bytes + guard_bytes, std::align_val_t{allocation_alignment}, std::nothrow);
  require(block != nullptr, Result::out_of_memory);
  const raw::Address address = address_from(block);
  std::memset(block, allocation.kind == Kind::global ? 0 : 0xcd,
              allocation.kind == Kind::global ? allocation.bytes : std::min(allocation.bytes, garbage_bytes));
  std::memset(bytes_at(address + allocation.bytes), guard_value, guard_bytes);
  machine().memory.emplace(address, allocation);
  return address;
}

void release(raw::Address address) {
  const Allocation allocation = machine().memory.extract(address).mapped();
  if (allocation.kind == Kind::plain) allocation.device->plain_bytes -= allocation.bytes;
  if (allocation.kind == Kind::pooled) allocation.device->pool_used -= allocation.bytes;
  if (allocation.owns_bytes()) ::operator delete(bytes_at(address), std::align_val_t{allocation_alignment});
}

std::pair<const raw::Address, Allocation>* allocation_at(raw::Address address) {
  auto next = machine().memory.upper_bound(address);
  if (next == machine().memory.begin()) return nullptr;
  --next;
  // What follows the program's own memory is more of it, and not a guard.
  const std::size_t reach = next->second.bytes + (next->second.kind == Kind::registered ? 0 : 1);
  return address - next->first < reach ? &*next : nullptr;
}

const Allocation& require_range(raw::Address start, std::size_t bytes) {
  const auto* found = allocation_at(start);
  require(found != nullptr && bytes <= found->first + found->second.bytes - start);
  return found->second;
}

void trim_pool(Device& device, std::size_t keep) noexcept {
  device.pool_reserved = std::clamp(keep, device.pool_used, device.pool_reserved);
}

bool guard_intact(raw::Address start, const Allocation& allocation) {
  if (!allocation.owns_bytes()) return true;
  const unsigned char* guard = bytes_at(start + allocation.bytes);
  return std::all_of(guard, guard + guard_bytes, [](unsigned char byte) { return byte == guard_value; });
}

void require_memory(const void* start, std::size_t bytes) {
  const std::scoped_lock guard(lock());
  const auto* found = allocation_at(address_from(start));
  if (found == nullptr || !found->second.live)
    throw std::runtime_error("memory was used that is not allocated at this point");
  const std::size_t room = found->first + found->second.bytes - address_from(start);
  if (bytes > room)
    throw std::runtime_error(detail::cat(bytes, " bytes were used where the allocation has ", room));
}

void api::mem_get_info(Size* free, Size* total) {
  *free = current().free_bytes();
  *total = current().config.memory_bytes;
}

void api::mem_alloc(Address* address, Size bytes) {
  Device& device = current();
  forbid_unsafe_call();
  require(bytes != 0);
  require(bytes <= device.free_bytes(), Result::out_of_memory);
  *address = allocate({Kind::plain, &device, bytes});
  device.plain_bytes += bytes;
}

void api::mem_free(Address address) {
  current();
  forbid_unsafe_call();
  const Allocation& allocation = allocation_starting(address);
  require(allocation.owns_bytes() && !allocation.on_host());
  release(address);
}

void api::mem_host_alloc(void** block, Size bytes, unsigned /*flags*/) {
  Device& device = current();
  forbid_unsafe_call();
  *block = bytes_at(allocate({Kind::pinned, &device, bytes}));
}

void api::mem_free_host(void* block) {
  forbid_unsafe_call();
  require(allocation_starting(address_from(block)).kind == Kind::pinned);
  release(address_from(block));
}

void api::mem_host_register(void* block, Size bytes, unsigned flags) {
  Device& device = current();
  forbid_unsafe_call();
  require(block != nullptr && bytes != 0);
  const Address start = address_from(block);
  require(allocation_at(start) == nullptr || allocation_at(start)->second.kind == Kind::registered);
  const auto next = machine().memory.lower_bound(start);
  require(allocation_at(start) == nullptr && (next == machine().memory.end() || next->first - start >= bytes),
          Result::host_memory_already_registered);
  machine().memory[start] = {.kind = Kind::registered,
                             .device = &device,
                             .bytes = bytes,
                             .read_only = (flags & raw::host_register_read_only) != 0};
}

void api::mem_host_unregister(void* block) {
  forbid_unsafe_call();
  const auto found = machine().memory.find(address_from(block));
  require(found != machine().memory.end() && found->second.kind == Kind::registered,
          Result::host_memory_not_registered);
  release(found->first);
}

void api::mem_host_get_device_pointer(Address* address, void* block, unsigned flags) {
  current();
  require(flags == 0 && require_range(address_from(block), 1).on_host());
  *address = address_from(block);
}

void api::mem_alloc_managed(Address* address, Size bytes, unsigned flags) {
  Device& device = current();
  forbid_unsafe_call();
  require(bytes != 0 && flags == raw::attach_global);
  *address = allocate({Kind::managed, &device, bytes});
}

void api::mem_prefetch_async(Address start, Size bytes, Location to, unsigned flags, Stream stream) {
  sim::Stream& on = stream_at(stream);
  require(flags == 0 && require_range(start, bytes).kind == Kind::managed);
  require(!(to.type == raw::location_device ? device_at(to.id) : *on.device).config.integrated,
          Result::invalid_device);
  forbid_in_capture(on);
  enqueue(on, [=] { require_memory(bytes_at(start), bytes); });
}

void api::mem_pool_create(Pool* pool, const PoolProperties* properties) {
  Device& device = healthy(device_at(properties->location.id));
  require(device.config.memory_pools, Result::not_supported);
  *pool = machine().pools.add(std::make_shared<sim::Pool>(sim::Pool{&device}));
}

void api::mem_pool_destroy(Pool pool) {
  mem_pool_trim_to(pool, 0);
  machine().pools.remove(pool);
}

void api::mem_pool_set_attribute(Pool pool, PoolAttribute attribute, void* value) {
  require(attribute == PoolAttribute::release_threshold);
  machine().pools.at(pool)->device->pool_threshold = *static_cast<const std::uint64_t*>(value);
}

void api::mem_pool_get_attribute(Pool pool, PoolAttribute attribute, void* value) {
  require(attribute == PoolAttribute::reserved_mem_current);
  *static_cast<std::uint64_t*>(value) = machine().pools.at(pool)->device->pool_reserved;
}

void api::mem_pool_set_access(Pool pool, const AccessDescriptor* access, Size count) {
  for (const AccessDescriptor& peer : std::span(access, count))
    require(machine().pools.at(pool)->device != &device_at(peer.location.id));
}

void api::mem_pool_trim_to(Pool pool, Size keep) { trim_pool(*machine().pools.at(pool)->device, keep); }

void api::mem_alloc_from_pool_async(Address* address, Size bytes, Pool pool, Stream stream) {
  sim::Stream& on = stream_at(stream);
  Device& device = *machine().pools.at(pool)->device;
  if (!on.capture) forbid_unsafe_call();
  const auto fits = [&] {
    return bytes <= device.config.memory_bytes - device.plain_bytes - device.pool_used;
  };
  // A real pool reuses at once what this stream has freed.
  if (!fits() && !on.capture) run(TaskRef(on.last));
  // It grows piece by piece, and keeps the pieces when they turn out not to be enough.
  if (!fits()) device.pool_reserved = device.config.memory_bytes - device.plain_bytes;
  require(fits(), Result::out_of_memory);

  const Address start = allocate({.kind = Kind::pooled, .device = &device, .bytes = bytes, .live = false});
  device.pool_used += bytes;
  device.pool_reserved = std::max(device.pool_reserved, device.pool_used);
  if (sim::Node* node = enqueue(on, [start] { machine().memory.at(start).live = true; }))
    node->unfreed_allocation = true;
  *address = start;
}

void api::mem_free_async(Address address, Stream stream) {
  sim::Stream& on = stream_at(stream);
  require(!on.capture);
  forbid_unsafe_call();
  allocation_starting(address).freed = true;
  enqueue(on, [address] {
    require_memory(bytes_at(address), 0);
    release(address);
  });
}

void api::pointer_get_attributes(unsigned count, PointerAttribute* attributes, void** values,
                                 Address address) {
  const auto* found = allocation_at(address);
  for (unsigned i = 0; i < count; ++i) {
    int& value = *static_cast<int*>(values[i]);
    if (attributes[i] == PointerAttribute::device_ordinal) {
      value = found == nullptr ? -2 : static_cast<int>(found->second.device - machine().devices.data());
    } else if (found == nullptr) {
      value = 0;
    } else if (attributes[i] == PointerAttribute::is_managed) {
      value = found->second.kind == Kind::managed ? 1 : 0;
    } else {
      value = static_cast<int>(found->second.on_host() ? raw::MemoryType::host : raw::MemoryType::device);
    }
  }
}

void api::memcpy_htod_async(Address to, const void* from, Size bytes, Stream stream) {
  sim::Stream& on = stream_at(stream);
  require_range(to, bytes);
  if (on.capture || allocation_at(address_from(from)) != nullptr)
    return enqueue_copy(stream, bytes_at(to), from, bytes);
  enqueue(on, {Activity::Kind::upload}, [to, staged = std::string(static_cast<const char*>(from), bytes)] {
    require_memory(bytes_at(to), staged.size());
    std::ranges::copy(staged, reinterpret_cast<char*>(to));
  });
}

void api::memcpy_dtoh_async(void* to, Address from, Size bytes, Stream stream) {
  require_range(from, bytes);
  enqueue_copy(stream, to, bytes_at(from), bytes);
  if (!stream_at(stream).capture && allocation_at(address_from(to)) == nullptr)
    run(TaskRef(stream_at(stream).last));
}

void api::memcpy_dtod_async(Address to, Address from, Size bytes, Stream stream) {
  require_range(to, bytes);
  require_range(from, bytes);
  enqueue_copy(stream, bytes_at(to), bytes_at(from), bytes);
}

void api::memcpy_peer_async(Address to, Context /*to_context*/, Address from, Context /*from_context*/,
                            Size bytes, Stream stream) {
  memcpy_dtod_async(to, from, bytes, stream);
}

void api::memset_d8_async(Address start, unsigned char value, Size count, Stream stream) {
  enqueue_fill(stream, start, value, count);
}

void api::memset_d16_async(Address start, unsigned short value, Size count, Stream stream) {
  enqueue_fill(stream, start, value, count);
}

void api::memset_d32_async(Address start, unsigned value, Size count, Stream stream) {
  enqueue_fill(stream, start, value, count);
}

}  // namespace barecuda::sim
