#pragma once

#include <string_view>

#include "base/fail.hpp"
#include "core/core.hpp"

namespace barecuda::detail {

/// The `Gpu`'s table of a library, loaded on first use if the profile allows it.
template <class Table, Library Which>
const Table& library_table(const Stream& stream) {
  struct Bound : Slot {
    explicit Bound(const LoadedLibrary& library) : table(library.object.bind<Table>()) {}
    Table table;
  };
  GpuState& gpu = state_of(stream);
  return gpu.slot<Bound>(gpu.library(Which)).table;
}

/// "CALL failed with NAME (STATUS)DETAIL". A status that our lists lack has an empty name.
inline Error library_error(const char* call, int status, std::string_view name, std::string_view detail) {
  return {ErrorKind::library,
          cat(call, " failed with ", name.empty() ? "status" : name, " (", status, ')', detail), call, status,
          std::string(name)};
}

}  // namespace barecuda::detail

/// Defines `std::string_view status_name(Status)` from a list of statuses.
#define BARECUDA_DEFINE_STATUS_NAME(Status, LIST)               \
  inline std::string_view status_name(Status status) noexcept { \
    switch (static_cast<int>(status)) {                         \
      LIST(BARECUDA_RAW_NAME_CASE)                              \
      default: return {};                                       \
    }                                                           \
  }
