#pragma once

#include <barecuda/error.hpp>

#include "loader/search.hpp"
#include "loader/shared_object.hpp"

namespace barecuda::detail {

/// The `library_not_found` that means "no copy anywhere", as against a copy that is broken.
struct NotInstalled : Error {
  explicit NotInstalled(const std::string& message) : Error(ErrorKind::library_not_found, message) {}
};

/// Throws `driver_too_old` for a library that was built for a newer CUDA than the driver's.
[[noreturn]] void refuse_too_new(const std::filesystem::path& file, Version needed, Version driver);

/// Finds a library and opens it with its parts: `explicit_file` if given, else a copy already in the process,
/// else the first that a driver of CUDA level `driver` can run. A file that is found but bad is an error,
/// never a reason to try the next.
SharedObject locate(const LibrarySpec& spec, const std::filesystem::path& explicit_file,
                    const SearchPlaces& places, Version driver);

}  // namespace barecuda::detail
