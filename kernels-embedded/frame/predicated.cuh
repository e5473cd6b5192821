// Accesses to global memory that are predicated by hand. The compiler would put each behind a branch, where a
// load waits for the one before it. A load that is not `real` leaves its registers as they were.
#pragma once

#include <barecuda/device/memory.cuh>

namespace barecuda::frame {

/// What a load asks of the caches.
enum class Caching {
  plain,
  whole_lines,  ///< L2 fetches all 128 bytes of the line.
  streaming,    ///< The same, for memory that is read once. It leaves L1 to the other operands.
};

#define BARECUDA_LOAD_IF(hints)                                           \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global" hints \
               ".v4.u32 {%0, %1, %2, %3}, [%4]; }"                        \
               : "+r"(to.x), "+r"(to.y), "+r"(to.z), "+r"(to.w)           \
               : "l"(from), "r"(int{real}))

template <Caching How = Caching::plain>
BARECUDA_DEVICE void load_if(uint4& to, const char* from, bool real) {
  if constexpr (How == Caching::plain) BARECUDA_LOAD_IF("");
  if constexpr (How == Caching::whole_lines) BARECUDA_LOAD_IF(".L2::128B");
  if constexpr (How == Caching::streaming) BARECUDA_LOAD_IF(".L1::no_allocate.L2::128B");
}

#undef BARECUDA_LOAD_IF

BARECUDA_DEVICE void load_if(uint2& to, const char* from, bool real) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.global.v2.u32 {%0, %1}, [%2]; }"
               : "+r"(to.x), "+r"(to.y)
               : "l"(from), "r"(int{real}));
}

/// Loads four words of an array.
template <Caching How = Caching::plain>
BARECUDA_DEVICE void load_vector_if(uint32_t* to, const char* from, bool real) {
  uint4 words{to[0], to[1], to[2], to[3]};
  load_if<How>(words, from, real);
  to[0] = words.x;
  to[1] = words.y;
  to[2] = words.z;
  to[3] = words.w;
}

template <int Bytes>
BARECUDA_DEVICE void load_single_if(uint32_t& to, const char* from, bool real) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.u%3 %0, [%1]; }"
               : "+r"(to)
               : "l"(from), "r"(int{real}), "n"(8 * Bytes));
}

BARECUDA_DEVICE void store_if(bool real, char* to, uint2 bits) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v2.u32 [%1], {%2, %3}; }"
               :
               : "r"(int{real}), "l"(to), "r"(bits.x), "r"(bits.y)
               : "memory");
}

BARECUDA_DEVICE void store_if(bool real, char* to, uint4 bits) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v4.u32 [%1], {%2, %3, %4, %5}; }"
               :
               : "r"(int{real}), "l"(to), "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w)
               : "memory");
}

}  // namespace barecuda::frame
