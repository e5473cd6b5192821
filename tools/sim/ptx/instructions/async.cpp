// Asynchronous copies into shared memory. The bytes move at once, but the shadow holds them in flight until
// the wait, so a kernel that reads them too soon faults rather than sometimes getting old data.
#include <cstring>

#include "base/text.hpp"
#include "sim/ptx/instructions/access.hpp"

namespace barecuda::sim::ptx {
namespace {

/// The values are the destination, the source and the number of bytes to read. The rest are written as zeros.
template <u32 bytes>
void start_async_copy(Warp& warp, const Operation& operation, Mask active) {
  Located to;
  locate(warp, address_in(operation), active, bytes, Intent::write, to);
  const Lanes& sizes = warp[operation.values[2].low];
  Mask whole = 0;
  for_each_lane(active, [&](u32 lane) { whole |= sizes[lane] == bytes ? 1U << lane : 0; });
  Located from;
  locate(warp, {Space::global, operation.values[1]}, whole, bytes, Intent::read, from);

  Mask changing = 0;
  for_each_lane(active, [&](u32 lane) {
    const u32 size = sizes[lane];
    if (size > bytes) throw Fault{lane, detail::cat("it reads ", size, " bytes for a copy of ", bytes)};
    std::array<std::byte, bytes> data{};
    if (size != bytes && size != 0) {
      const u64 source = warp.wide(operation.values[1], lane);
      std::memcpy(data.data(), locate_one(warp, lane, Space::global, source, size, bytes, Intent::read),
                  size);
    }
    if (size == bytes) std::memcpy(data.data(), from.at[lane], bytes);
    if (std::memcmp(to.at[lane], data.data(), bytes) != 0) changing |= 1U << lane;
    std::memcpy(to.at[lane], data.data(), bytes);
  });
  warp.cluster->shadow.start_copy(warp, active, to.shared_offset, bytes, changing);
  warp.copies.push_back({active, bytes, to.shared_offset, warp.committed_groups});
}

void commit_group(Warp& warp, const Operation& /*operation*/, Mask active) {
  for_each_lane(active, [&](u32 lane) { ++warp.committed_groups[lane]; });
}

/// `immediate` is the number of the latest groups that may stay in flight.
void wait_for_groups(Warp& warp, const Operation& operation, Mask active) {
  for (AsyncCopy& copy : warp.copies) {
    Mask done = 0;
    for_each_lane(copy.lanes & active, [&](u32 lane) {
      if (copy.group[lane] + operation.immediate < warp.committed_groups[lane]) done |= 1U << lane;
    });
    warp.cluster->shadow.finish_copy(done, copy.offset, copy.bytes, warp.cluster->order.now());
    copy.lanes &= ~done;
  }
  std::erase_if(warp.copies, [](const AsyncCopy& copy) { return copy.lanes == 0; });
}

void decode_async_copy(Decoder& d) {
  const bool has_policy = d.take("L2::cache_hint");
  d.ignore({"L2::"});
  d.choose({"ca", "cg"});
  d.choose({"shared", "shared::cta"});
  d.choose({"global"});
  const u32 bytes = d.literal(2);
  if (bytes != 4 && bytes != 8 && bytes != 16) d.unsupported();
  Value size = d.constant(bytes);
  if (d.operand_count() > (has_policy ? 4U : 3U)) {
    const Symbol* named = d.operand(3).symbol;
    size =
        named != nullptr && named->type.is_predicate()
            ? d.compute([](bool ignore, u32 all) { return ignore ? 0 : all; }, d.source(3, type::pred), size)
            : d.source(3, type::b32);
  }
  const Address to = d.address(0, Space::shared);
  const std::array values{d.whole_address(d.address(1, Space::global)), size};
  emit_access(d,
              bytes == 4   ? start_async_copy<4>
              : bytes == 8 ? start_async_copy<8>
                           : start_async_copy<16>,
              to, values);
}

void decode_cp(Decoder& d) {
  d.choose({"async"});
  if (d.take("bulk")) {
    decode_bulk_copy(d);
  } else if (d.take("commit_group")) {
    d.emit(commit_group);
  } else if (d.take("wait_group")) {
    const u32 pending = d.literal(0);
    d.emit(wait_for_groups).immediate = pending;
  } else if (d.take("wait_all")) {
    d.emit(commit_group);
    d.emit(wait_for_groups);
  } else {
    decode_async_copy(d);
  }
}

}  // namespace

std::span<const Opcode> async_opcodes() {
  static constexpr auto opcodes = std::to_array<Opcode>({{"cp", decode_cp}});
  return opcodes;
}

}  // namespace barecuda::sim::ptx
