#include "sim/ptx/system_calls.hpp"

#include <cstdio>
#include <cstring>

#include "base/text.hpp"
#include "sim/ptx/cluster.hpp"
#include "sim/ptx/memory.hpp"

namespace barecuda::sim::ptx {
namespace {

using detail::cat;

/// One thread's view of generic memory.
struct ThreadMemory {
  Warp& warp;
  u32 lane;

  template <class T>
  [[nodiscard]] T read(u64 address) const {
    T value;
    std::memcpy(&value,
                locate_one(warp, lane, Space::generic, address, sizeof value, sizeof value, Intent::read),
                sizeof value);
    return value;
  }
  /// The next of the arguments that were packed for `vprintf`.
  template <class T>
  T next(u64& address) const {
    address = (address + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    return read<T>(address - sizeof(T));
  }
  [[nodiscard]] std::string text(u64 address) const {
    if (address == 0) return "(null)";
    std::string characters;
    while (const char c = read<char>(address++)) characters += c;
    return characters;
  }
};

template <class T>
std::string formatted(const std::string& specification, T value) {
  std::string text(
      static_cast<std::size_t>(std::max(std::snprintf(nullptr, 0, specification.c_str(), value), 0)), ' ');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

/// Returns the number of arguments, as the GPU's `printf` does.
u64 print_formatted(const ThreadMemory& memory, u64 format_address, u64 arguments) {
  const std::string whole = memory.text(format_address);
  std::string_view format = whole;
  const auto take_all = [&](std::string_view characters) {
    const std::string_view taken = format.substr(0, format.find_first_not_of(characters));
    format.remove_prefix(taken.size());
    return taken;
  };
  std::string& out = memory.warp.cluster->output;
  u64 count = 0;
  while (!format.empty()) {
    const char first = format.front();
    format.remove_prefix(1);
    if (first != '%') {
      out += first;
      continue;
    }
    std::string specification = "%";
    for (const char c : take_all("#0- +123456789.*"))
      specification += c == '*' ? std::to_string(memory.next<s32>(arguments)) : std::string(1, c);
    const std::string_view size = take_all("hlzjt");
    const char conversion = format.empty() ? '%' : format.front();
    format.remove_prefix(format.empty() ? 0 : 1);
    const auto among = [&](std::string_view set) { return set.find(conversion) != std::string_view::npos; };
    if (among("diouxX") && !size.empty() && size[0] != 'h') {
      out += formatted(cat(specification, "ll", conversion), memory.next<long long>(arguments));
    } else if (among("diouxXc")) {
      out += formatted(cat(specification, among("c") ? "" : size.substr(0, 2), conversion),
                       memory.next<s32>(arguments));
    } else if (among("eEfFgGaA")) {
      out += formatted(specification + conversion, memory.next<double>(arguments));
    } else if (conversion == 'p') {
      out += formatted(specification + 'p', memory.next<void*>(arguments));
    } else if (conversion == 's') {
      out += formatted(specification + 's', memory.text(memory.next<u64>(arguments)).c_str());
    } else {
      out += conversion == '%' ? "%" : cat(specification, size, conversion);
      continue;
    }
    ++count;
  }
  return count;
}

}  // namespace

u64 system_call(Warp& warp, u32 lane, std::string_view name, std::span<const u64> arguments) {
  const ThreadMemory memory{warp, lane};
  if (name == "vprintf" && arguments.size() == 2) return print_formatted(memory, arguments[0], arguments[1]);
  if (name == "__assertfail" && arguments.size() >= 4) {
    throw Fault{lane, cat(memory.text(arguments[1]), ':', arguments[2], ": ", memory.text(arguments[3]),
                          ": the assertion `", memory.text(arguments[0]), "` fails")};
  }
  if (name == "cudaGraphSetConditional" && arguments.size() == 2) {
    warp.cluster->grid.launch.set_condition(arguments[0], arguments[1] != 0);
    return 0;
  }
  throw Fault{lane, cat("it calls '", name, "', which the simulator does not implement")};
}

}  // namespace barecuda::sim::ptx
