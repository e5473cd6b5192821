#include <algorithm>
#include <barecuda/declared_library.hpp>

#include "base/fail.hpp"
#include "base/policy.hpp"
#include "loader/locate.hpp"

namespace barecuda::detail {
namespace {

LibrarySpec declared_spec(const DeclaredLibrary& library) {
  LibrarySpec spec{
      .name = library.name,
      .wheel = fold(library.name),
      .advice = cat("install ", library.name, ", or add its folder to the profile's search_folders")};
  for (const DeclaredLibrary::File& file : library.files) {
    if (file.soname.empty() || file.soname.find_first_of("/\\") != std::string::npos) {
      fail(ErrorKind::invalid_argument, '\'', file.soname,
           "' is not a file's name; put a path in DeclaredLibrary::path");
    }
    spec.majors.push_back({.file = file.soname, .oldest_driver = file.oldest_driver});
  }
  if (spec.majors.empty() && library.path.empty()) {
    fail(ErrorKind::invalid_argument, "the declaration of ", library.name, " lists no file; add its SONAME");
  }
  return spec;
}

}  // namespace

void bind_declared(const Gpu& gpu, const DeclaredLibrary& library, std::span<DeclaredSymbol> symbols) {
  const Profile& profile = gpu.profile();
  const std::string name = fold(library.name);
  if (std::ranges::count(profile.declared_libraries, name, fold) == 0) {
    const auto known = library_named(name);
    if (!known) {
      fail(ErrorKind::forbidden, "the profile '", profile.consumer, "' does not allow ", library.name,
           "; add it to the profile's declared_libraries");
    }
    require_allowed(profile, *known);
  }
  const LibrarySpec spec = declared_spec(library);
  if (library.path.empty() && gpu.driver().provider != "nvidia") {
    fail(ErrorKind::library_not_found, "the simulator has no ", library.name,
         "; give a stand-in as DeclaredLibrary::path");
  }
  const SharedObject object =
      locate(spec, library.path, SearchPlaces::of_this_process(profile.search_folders), gpu.driver().cuda);

  SymbolNames required;
  for (DeclaredSymbol& symbol : symbols) {
    symbol.address = object.find(symbol.name);
    if (symbol.need == raw::Need::required) required.emplace_back(symbol.name);
  }
  for (const RequiredSymbol& extra : profile.symbols) {
    if (fold(extra.library) == name) required.push_back(extra.symbol);
  }
  object.preflight(required);
}

}  // namespace barecuda::detail
