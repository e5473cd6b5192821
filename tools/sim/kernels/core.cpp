#include <cstring>

#include "kernels-embedded/core/layout.hpp"
#include "sim/submit.hpp"

namespace barecuda::sim {
namespace {

using layout::Walk;
using testing::Grid;

template <class Move>
void for_each_word(const Walk& walk, std::uint32_t axes, std::uint64_t to, std::uint64_t from,
                   const Move& move) {
  if (axes == 0) return move(to, from);
  const layout::Axis& axis = walk.axes[axes - 1];
  for (std::uint64_t i = 0; i < axis.extent; ++i)
    for_each_word(walk, axes - 1, to + i * axis.to_stride, from + i * axis.from_stride, move);
}

void copy_words(const Grid& /*grid*/, void* to, const void* from, const Walk& walk, std::uint64_t /*count*/) {
  for_each_word(walk, walk.rank, 0, 0, [&](std::uint64_t to_offset, std::uint64_t from_offset) {
    std::memcpy(static_cast<char*>(to) + to_offset, static_cast<const char*>(from) + from_offset,
                walk.word_bytes);
  });
}

void fill_words(const Grid& /*grid*/, void* to, layout::Word value, const Walk& walk,
                std::uint64_t /*count*/) {
  for_each_word(walk, walk.rank, 0, 0, [&](std::uint64_t offset, std::uint64_t /*from*/) {
    std::memcpy(static_cast<char*>(to) + offset, &value, walk.word_bytes);
  });
}

const Registration core_stand_ins([] {
  define_builtin("barecuda_copy", detail::stand_in<layout::Copy>(copy_words));
  define_builtin("barecuda_transpose", detail::stand_in<layout::Transpose>(copy_words));
  define_builtin("barecuda_fill", detail::stand_in<layout::Fill>(fill_words));
  define_builtin("barecuda_set_condition", detail::stand_in<void(std::uint64_t, const int*)>(
                                               [](const Grid&, std::uint64_t handle, const int* flag) {
                                                 set_condition(handle, *flag != 0);
                                               }));
});

}  // namespace
}  // namespace barecuda::sim
