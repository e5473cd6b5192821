#pragma once

#include <barecuda/library.hpp>
#include <barecuda/options.hpp>
#include <barecuda/profile.hpp>

#include "loader/search.hpp"
#include "loader/shared_object.hpp"

namespace barecuda {
struct DriverInfo;
}

namespace barecuda::detail {

struct LoadedLibrary {
  SharedObject object;
  LibraryInfo info;
};

LibrarySpec library_spec(Library library);

/// Checks the profile, then finds, opens and preflights a library for that driver. Under the simulator it is
/// the stand-in beside it, so that a real library never meets a simulated device.
LoadedLibrary load_library(Library library, const DriverInfo& driver, const Profile& profile,
                           const Options& options);

}  // namespace barecuda::detail
