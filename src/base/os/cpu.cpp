#include "base/os/cpu.hpp"

#include <algorithm>
#include <cstdint>

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace barecuda::detail::os {

void copy_past_caches(std::byte* to, std::span<const std::byte> from) noexcept {
#if defined(__SSE2__) || defined(_M_X64)
  constexpr std::size_t line = 64;
  constexpr std::size_t page = 4096;  // The CPU's own prefetching stops at the end of each.
  const std::size_t head = std::min(from.size(), (0 - reinterpret_cast<std::uintptr_t>(to)) % line);
  to = std::ranges::copy(from.first(head), to).out;
  for (from = from.subspan(head); from.size() >= line; from = from.subspan(line), to += line) {
    _mm_prefetch(reinterpret_cast<const char*>(&from[std::min(page, from.size() - 1)]), _MM_HINT_T1);
    for (std::size_t i = 0; i < line; i += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[i])));
    }
  }
  _mm_sfence();
#endif
  std::ranges::copy(from, to);
}

}  // namespace barecuda::detail::os
