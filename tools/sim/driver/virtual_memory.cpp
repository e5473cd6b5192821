// Reserved addresses, and the physical memory that is mapped into them.
#include <algorithm>
#include <new>

#include "sim/driver/api.hpp"

namespace barecuda::sim {
namespace {

constexpr std::size_t mapping_granule = std::size_t{2} << 20U;

using Reserved = std::pair<const raw::Address, Reservation>;

Reserved& reservation_holding(raw::Address start, std::size_t bytes) {
  const auto next = machine().reservations.upper_bound(start);
  require(next != machine().reservations.begin());
  Reserved& found = *std::prev(next);
  require(bytes != 0 && (start - found.first) % mapping_granule == 0 && bytes % mapping_granule == 0 &&
          start - found.first + bytes <= found.second.bytes);
  return found;
}

/// The starts of the mappings that cover these addresses exactly.
std::vector<raw::Address> mappings_covering(const Reservation& reservation, raw::Address start,
                                            std::size_t bytes) {
  std::vector<raw::Address> starts;
  raw::Address at = start;
  for (; at < start + bytes; at += reservation.mappings.at(at).memory->bytes) {
    require(reservation.mappings.contains(at));
    starts.push_back(at);
  }
  require(at == start + bytes);
  return starts;
}

/// Makes each run of accessible mappings one allocation, since an access may cross from one to the next.
void publish_mappings(const Reserved& reserved) {
  auto& memory = machine().memory;
  memory.erase(memory.lower_bound(reserved.first),
               memory.lower_bound(reserved.first + reserved.second.backed_bytes));
  for (const auto& [start, mapping] : reserved.second.mappings) {
    if (!mapping.accessible) continue;
    auto* run = start == reserved.first ? nullptr : allocation_at(start);
    Allocation& allocation =
        run != nullptr ? run->second : memory[start] = {Allocation::Kind::mapped, &mapping.memory->device};
    allocation.bytes += mapping.memory->bytes;
  }
}

}  // namespace

void api::mem_get_allocation_granularity(Size* bytes, const AllocationProperties* properties,
                                         unsigned /*option*/) {
  device_at(properties->location.id);
  *bytes = mapping_granule;
}

void api::mem_address_reserve(Address* address, Size bytes, Size /*alignment*/, Address /*hint*/,
                              unsigned long long flags) {
  require(bytes != 0 && bytes % mapping_granule == 0 && flags == 0);
  require(bytes < std::uint64_t{1} << 47U, Result::out_of_memory);
  const std::size_t backed = std::min(bytes, current().config.memory_bytes);
  static constexpr std::align_val_t alignment{allocation_alignment};
  void* block = ::operator new(backed, alignment, std::nothrow);
  require(block != nullptr, Result::out_of_memory);
  *address = reinterpret_cast<std::uintptr_t>(block);
  machine().reservations[*address] = {
      bytes, backed, std::shared_ptr<void>(block, [](void* held) { ::operator delete(held, alignment); })};
}

void api::mem_address_free(Address address, Size bytes) {
  const auto& [start, reservation] = reservation_holding(address, bytes);
  require(start == address && reservation.bytes == bytes && reservation.mappings.empty());
  machine().reservations.erase(address);
}

void api::mem_create(PhysicalMemory* memory, Size bytes, const AllocationProperties* properties,
                     unsigned long long flags) {
  Device& device = healthy(device_at(properties->location.id));
  require(bytes != 0 && bytes % mapping_granule == 0 && flags == 0);
  require(bytes <= device.free_bytes(), Result::out_of_memory);
  *memory = machine().physical.add(std::make_shared<sim::PhysicalMemory>(device, bytes));
}

void api::mem_release(PhysicalMemory memory) { machine().physical.remove(memory); }

void api::mem_map(Address address, Size bytes, Size offset, PhysicalMemory memory, unsigned long long flags) {
  auto& [start, reservation] = reservation_holding(address, bytes);
  const auto& physical = machine().physical.at(memory);
  require(offset == 0 && flags == 0 && bytes == physical->bytes);
  require(address - start + bytes <= reservation.backed_bytes, Result::not_supported);
  for (const auto& [other, mapping] : reservation.mappings)
    require(other >= address + bytes || other + mapping.memory->bytes <= address);
  reservation.mappings[address] = {physical};
}

void api::mem_set_access(Address address, Size bytes, const AccessDescriptor* access, Size count) {
  require(count != 0);
  device_at(access->location.id);
  Reserved& reserved = reservation_holding(address, bytes);
  for (const Address start : mappings_covering(reserved.second, address, bytes))
    reserved.second.mappings.at(start).accessible = access->flags != 0;
  publish_mappings(reserved);
}

void api::mem_unmap(Address address, Size bytes) {
  Reserved& reserved = reservation_holding(address, bytes);
  for (const Address start : mappings_covering(reserved.second, address, bytes))
    reserved.second.mappings.erase(start);
  publish_mappings(reserved);
}

}  // namespace barecuda::sim
