#include "sim/ptx/shadow.hpp"

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"

namespace barecuda::sim::ptx {

void Shadow::reset(std::size_t bytes) { cells_.assign(bytes / 16, {}); }

/// One thread's access, compared with earlier ones. It starts as that of the warp's first lane.
class Shadow::Accessor {
 public:
  Accessor(const Warp& warp, u32 time) noexcept
      : order_(warp.cluster->order), clock_(order_.clock_of(warp.index)) {
    const u32 pc = warp.pc - 1;
    const u32 strong = warp.cluster->program.code[pc].strong ? 1 : 0;
    access = {time, (pc << 1U | strong) << Access::thread_bits | warp.index * warp_size};
  }

  [[nodiscard]] bool follows(Access earlier) const noexcept {
    return earlier.time < clock_[earlier.thread() / warp_size] ||
           order_.precedes(earlier.thread(), earlier.time, access.thread());
  }
  [[nodiscard]] bool races_with(Access earlier) const noexcept {
    return !follows(earlier) && !(earlier.strong() && access.strong());
  }

  Access access;

 private:
  const Order& order_;
  const u32* clock_;
};

BARECUDA_NOINLINE void Shadow::split(u32 cell) {
  const Cell whole = cells_[cell];
  cells_[cell].quarters = static_cast<u32>(cells_.size());
  cells_.insert(cells_.end(), 4, whole);
}

/// An access is aligned to its size, or to 16 bytes, so it covers whole cells once they are no larger than
/// it.
template <class Visit>
void Shadow::visit(u32 offset, u32 bytes, const Visit& visit_cell) {
  for (u32 at = offset; at < offset + bytes;) {
    u32 cell = at / 16;
    u32 shift = 4;
    while (cells_[cell].quarters != 0 || 1U << shift > bytes) {
      if (cells_[cell].quarters == 0) split(cell);
      shift -= 2;
      cell = cells_[cell].quarters + (at >> shift) % 4;
    }
    visit_cell(cells_[cell], at);
    at += 1U << shift;
  }
}

BARECUDA_FLATTEN void Shadow::read(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes,
                                   Unwritten unwritten) {
  const Accessor first(warp, cluster_.order.now());
  for_each_lane(lanes, [&](u32 lane) {
    Accessor reader = first;
    reader.access.who += lane;
    visit(offsets[lane], bytes, [&](Cell& cell, u32 offset) {
      if ((cell.write.time == 0 && unwritten == Unwritten::fault) || reader.races_with(cell.write))
        report(reader.access, "reads", offset, cell.write, "write");
      cell.reads[reader.follows(cell.reads[0]) ? 0 : 1] = reader.access;
    });
  });
}

BARECUDA_FLATTEN void Shadow::store(const Warp& warp, u32 time, Mask lanes, const Lanes& offsets, u32 bytes,
                                    Mask changing) {
  const Accessor first(warp, time);
  for_each_lane(lanes, [&](u32 lane) {
    Accessor writer = first;
    writer.access.who += lane;
    visit(offsets[lane], bytes, [&](Cell& cell, u32 offset) {
      if (has_lane(changing, lane)) {
        if (writer.races_with(cell.write)) report(writer.access, "writes", offset, cell.write, "write");
        for (const Access read : cell.reads) {
          if (writer.races_with(read)) report(writer.access, "writes", offset, read, "read");
        }
      }
      cell.write = writer.access;
    });
  });
}

void Shadow::write(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing) {
  store(warp, cluster_.order.now(), lanes, offsets, bytes, changing);
}

void Shadow::start_copy(const Warp& warp, Mask lanes, const Lanes& offsets, u32 bytes, Mask changing) {
  store(warp, in_flight, lanes, offsets, bytes, changing);
}

void Shadow::finish_copy(Mask lanes, const Lanes& offsets, u32 bytes, u32 time) {
  for_each_lane(lanes, [&](u32 lane) {
    visit(offsets[lane], bytes, [&](Cell& cell, u32 /*offset*/) { cell.write.time = time; });
  });
}

BARECUDA_NOINLINE void Shadow::report(Access access, std::string_view verb, u32 offset, Access earlier,
                                      std::string_view earlier_kind) const {
  using detail::cat;
  const u32 lane = access.thread() % warp_size;
  const std::string what = cat("it ", verb, " byte ", offset % cluster_.shared_stride, " of shared memory, ");
  if (earlier.time == 0) throw Fault{lane, what + "which nothing has written"};
  const std::string other = cat(cluster_.thread_name(earlier.thread(), access.thread()), " at PTX line ",
                                cluster_.program.origins[earlier.pc()].line);
  if (earlier.time == in_flight)
    throw Fault{lane,
                cat(what, "which races with an asynchronous copy that nothing has waited for, by ", other)};
  throw Fault{lane,
              cat(what, "which races with a ", earlier_kind, " by ", other, "; no barrier separates them")};
}

}  // namespace barecuda::sim::ptx
