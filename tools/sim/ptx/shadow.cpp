#include "sim/ptx/shadow.hpp"

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"

namespace barecuda::sim::ptx {

void Shadow::reset(std::size_t bytes) {
  words_.assign(bytes / 4, {});
  first_byte_cell_.assign(bytes / 4, 0);
  bytes_.resize(1);
}

Shadow::Access Shadow::current(const Warp& warp) const noexcept {
  const u32 pc = warp.pc - 1;
  return {cluster_.order.now(), warp.index * warp_size & 0x3fffU, cluster_.program.code[pc].strong ? 1U : 0U,
          pc & 0x1ffffU};
}

void Shadow::split(u32 word) {
  first_byte_cell_[word] = static_cast<u32>(bytes_.size());
  bytes_.insert(bytes_.end(), 4, words_[word]);
}

template <class Visit>
void Shadow::visit(u32 offset, u32 bytes, const Visit& visit_cell) {
  if (bytes < 4) {
    if (first_byte_cell_[offset / 4] == 0) split(offset / 4);
    for (u32 at = offset; at < offset + bytes; ++at)
      visit_cell(bytes_[first_byte_cell_[at / 4] + at % 4], at);
    return;
  }
  for (u32 word = offset / 4; word < (offset + bytes) / 4; ++word) {
    if (const u32 first = first_byte_cell_[word]; first == 0) {
      visit_cell(words_[word], word * 4);
    } else {
      for (u32 byte = 0; byte < 4; ++byte) visit_cell(bytes_[first + byte], word * 4 + byte);
    }
  }
}

void Shadow::read(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes) {
  const Order& order = cluster_.order;
  Access access = current(warp);
  for_each_lane(lanes, [&](u32 lane) {
    const u32 thread = warp.index * warp_size + lane;
    access.thread = thread & 0x3fffU;
    visit(offsets[lane], bytes, [&](Cell& cell, u32 offset) {
      const Access write = cell.write;
      if (write.time == 0 ||
          (!order.precedes(write.thread, write.time, thread) && !(write.strong && access.strong)))
        report(access, "reads", offset, write, "write");
      cell.reads[order.precedes(cell.reads[0].thread, cell.reads[0].time, thread) ? 0 : 1] = access;
    });
  });
}

void Shadow::store(Access access, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing) {
  const Order& order = cluster_.order;
  const u32 first_thread = access.thread;
  for_each_lane(lanes, [&](u32 lane) {
    const u32 thread = first_thread + lane;
    access.thread = thread & 0x3fffU;
    const auto races = [&](Access earlier) {
      return !order.precedes(earlier.thread, earlier.time, thread) && !(earlier.strong && access.strong);
    };
    visit(offsets[lane], bytes, [&](Cell& cell, u32 offset) {
      if (has_lane(changing, lane)) {
        if (races(cell.write)) report(access, "writes", offset, cell.write, "write");
        for (const Access read : cell.reads) {
          if (races(read)) report(access, "writes", offset, read, "read");
        }
      }
      cell.write = access;
    });
  });
}

void Shadow::write(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing) {
  store(current(warp), lanes, offsets, bytes, changing);
}

void Shadow::start_copy(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing) {
  Access access = current(warp);
  access.time = in_flight;
  store(access, lanes, offsets, bytes, changing);
}

void Shadow::finish_copy(Mask lanes, const Lanes& offsets, u32 bytes, u32 time) {
  for_each_lane(lanes, [&](u32 lane) {
    visit(offsets[lane], bytes, [&](Cell& cell, u32 /*offset*/) { cell.write.time = time; });
  });
}

void Shadow::report(Access access, std::string_view verb, u32 offset, Access earlier,
                    std::string_view earlier_kind) const {
  using detail::cat;
  const u32 lane = access.thread % warp_size;
  const std::string what = cat("it ", verb, " byte ", offset % cluster_.shared_stride, " of shared memory, ");
  if (earlier.time == 0) throw Fault{lane, what + "which nothing has written"};
  const std::string other = cat(cluster_.thread_name(earlier.thread, u32{access.thread}), " at PTX line ",
                                cluster_.program.origins[earlier.pc].line);
  if (earlier.time == in_flight)
    throw Fault{lane,
                cat(what, "which races with an asynchronous copy that nothing has waited for, by ", other)};
  throw Fault{lane,
              cat(what, "which races with a ", earlier_kind, " by ", other, "; no barrier separates them")};
}

}  // namespace barecuda::sim::ptx
