#include "base/host_memory.hpp"

#include <barecuda/error.hpp>

#include <charconv>

#include "base/file.hpp"
#include "base/text.hpp"

namespace barecuda::detail {

std::size_t available_host_bytes() {
  try {
    return available_in_memory_report(read_file("/proc/meminfo"));
  } catch (const Error&) {
    return 0;
  }
}

std::size_t available_in_memory_report(std::string_view text) noexcept {
  constexpr std::string_view key = "MemAvailable:";
  const std::size_t at = text.find(key);
  if (at == std::string_view::npos) return 0;
  const std::string_view value = trim(text.substr(at + key.size()));
  std::size_t kibibytes = 0;
  std::from_chars(value.data(), value.data() + value.size(), kibibytes);
  return kibibytes * 1024;
}

}  // namespace barecuda::detail
