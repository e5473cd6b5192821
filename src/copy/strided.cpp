#include "copy/strided.hpp"

#include <barecuda/embedded/core.hpp>
#include <barecuda/runtime.hpp>

#include <algorithm>
#include <cstring>

#include "base/inline_vector.hpp"
#include "core/core.hpp"
#include "kernels-embedded/core/layout.hpp"
#include "kernels/value_kernel.hpp"

namespace barecuda::detail {
namespace {

using layout::Axis;
using layout::Walk;

constexpr int layout_block = layout::tile * layout::tile_rows;

/// The axes in the order of the destination, merged where both sides allow, in the widest words that fit.
/// `run_bytes` of each element are moved, in words of at most `widest` bytes.
Walk plan_walk(const AnyView& to, const AnyView& from, std::uint64_t run_bytes, std::uint64_t widest) {
  InlineVector<Axis, max_rank> axes;
  const std::uint64_t element = to.element_bytes();
  for (std::size_t axis = 0; axis < to.shape().rank(); ++axis) {
    const auto bytes = [&](const AnyView& view) {
      return static_cast<std::uint64_t>(view.strides()[axis]) * element;
    };
    if (to.shape()[axis] > 1)
      axes.insert(axes.end(), {static_cast<std::uint64_t>(to.shape()[axis]), bytes(to), bytes(from)});
  }
  std::ranges::sort(axes, {}, &Axis::to_stride);

  InlineVector<Axis, max_rank + 1> storage;
  storage.insert(storage.end(), {run_bytes, 1, 1});
  for (const Axis& axis : axes) {
    Axis& inner = *(storage.end() - 1);
    if (axis.to_stride == inner.to_stride * inner.extent &&
        axis.from_stride == inner.from_stride * inner.extent) {
      inner.extent *= axis.extent;
    } else {
      storage.insert(storage.end(), axis);
    }
  }

  std::span merged(storage.begin(), storage.end());
  std::uint64_t bits = widest | merged[0].extent | address_of(to.data()) | address_of(from.data());
  for (const Axis& axis : merged.subspan(1)) bits |= axis.to_stride | axis.from_stride;
  const std::uint64_t word = bits & (~bits + 1);
  merged[0] = {merged[0].extent / word, word, word};
  if (merged[0].extent == 1 && merged.size() > 1) merged = merged.subspan(1);

  Walk walk{.axes = {},
            .rank = static_cast<std::uint32_t>(merged.size()),
            .word_bytes = static_cast<std::uint32_t>(word)};
  std::ranges::copy(merged, std::begin(walk.axes));
  return walk;
}

std::uint64_t words_from(const Walk& walk, std::uint32_t first_axis) {
  std::uint64_t words = 1;
  for (std::uint32_t axis = first_axis; axis < walk.rank; ++axis) words *= walk.axes[axis].extent;
  return words;
}

/// If the source is dense along another long axis than the destination, makes that axis 1.
bool make_transposition(Walk& walk) {
  const auto is_long = [](const Axis& axis) { return axis.extent >= layout::tile / 2; };
  if (walk.word_bytes > 8 || walk.axes[0].to_stride != walk.word_bytes || !is_long(walk.axes[0]))
    return false;
  const auto outer = std::span(walk.axes).subspan(1, walk.rank - 1);
  const auto dense = std::ranges::find(outer, walk.word_bytes, &Axis::from_stride);
  if (dense == outer.end() || !is_long(*dense)) return false;
  std::swap(*dense, outer.front());
  return true;
}

template <class Signature>
Kernel<Signature> layout_kernel(const Stream& stream, std::string_view name) {
  return load(stream.gpu(), AreasOf<CoreKernels>::layout).kernel<Signature>(name);
}

/// Enough blocks to fill the GPU several times over; the kernels loop over the rest.
Extent capped_grid(const Stream& stream, Extent blocks) {
  return std::min<std::int64_t>(blocks, std::int64_t{64} * state_of(stream).context.info.sm_count);
}

}  // namespace

void copy_strided(const Stream& stream, const AnyView& to, const AnyView& from) {
  Walk walk = plan_walk(to, from, to.element_bytes(), sizeof(layout::Word));
  if (make_transposition(walk)) {
    const std::uint64_t tiles =
        words_from(walk, 2) * static_cast<std::uint64_t>(blocks_for(walk.axes[0].extent, layout::tile) *
                                                         blocks_for(walk.axes[1].extent, layout::tile));
    return layout_kernel<layout::Transpose>(stream, "barecuda_transpose")
        .launch(stream, {.grid = capped_grid(stream, tiles), .block = {layout::tile, layout::tile_rows}},
                strided(to), strided(from), walk, tiles);
  }
  const std::uint64_t words = words_from(walk, 0);
  layout_kernel<layout::Copy>(stream, "barecuda_copy")
      .launch(stream, {.grid = capped_grid(stream, blocks_for(words, layout_block)), .block = layout_block},
              strided(to), strided(from), walk, words);
}

void fill_strided(const Stream& stream, const AnyView& to, std::span<const std::byte> element) {
  // One launch for each aligned word of the element, which for any scalar type is one launch.
  const std::uint64_t bits = sizeof(layout::Word) | element.size() | address_of(to.data());
  const std::uint64_t word = bits & (~bits + 1);
  const Walk walk = plan_walk(to, to, word, word);
  const std::uint64_t words = words_from(walk, 0);
  const ValueKernel<layout::Fill> kernel = layout_kernel<layout::Fill>(stream, "barecuda_fill");
  const Launch launch{.grid = capped_grid(stream, blocks_for(words, layout_block)), .block = layout_block};
  for (std::size_t offset = 0; offset < element.size(); offset += word) {
    layout::Word value{};
    std::memcpy(&value, &element[offset], word);
    kernel.launch(stream, launch, {writes(to)}, static_cast<std::byte*>(to.data()) + offset, value, walk,
                  words);
  }
}

}  // namespace barecuda::detail
