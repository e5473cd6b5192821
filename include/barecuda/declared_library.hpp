// Opening a library that barecuda does not know, under the rules of the profile.
#pragma once

#include <barecuda/gpu.hpp>
#include <barecuda/raw/table.hpp>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace barecuda {

/// A library that barecuda does not know, to be found and checked like those that it does.
struct DeclaredLibrary {
  /// One major version of the library.
  struct File {
    std::string soname{};     ///< The file's name, such as "libcufft.so.11".
    Version oldest_driver{};  ///< The lowest CUDA level of a driver that can run it.
  };
  /// The name that `Profile::declared_libraries` lists. It is also the library's folder in NVIDIA's wheels.
  std::string name{};
  std::vector<File> files{};     ///< One for each major version, newest first.
  std::filesystem::path path{};  ///< An exact file, in place of the search. The simulator needs one.
};

namespace detail {
struct DeclaredSymbol {
  const char* name = nullptr;
  raw::Need need = raw::Need::required;
  void (*address)() = nullptr;
};
BARECUDA_API void bind_declared(const Gpu& gpu, const DeclaredLibrary& library,
                                std::span<DeclaredSymbol> symbols);
}  // namespace detail

/// Opens the library, if the profile names it, and fills a table made with `BARECUDA_RAW_TABLE`. One error
/// lists every required symbol that is missing. The table stays valid until the process ends.
template <class Table>
[[nodiscard]] Table load_library(const Gpu& gpu, const DeclaredLibrary& library) {
  Table table;
  std::vector<detail::DeclaredSymbol> symbols;
  table.visit([&](const auto& function) { symbols.push_back({function.name, function.need}); });
  detail::bind_declared(gpu, library, symbols);
  auto next = symbols.begin();
  table.visit([&]<class Signature>(raw::Function<Signature>& function) {
    function.address = reinterpret_cast<Signature*>(next++->address);
  });
  return table;
}

}  // namespace barecuda
