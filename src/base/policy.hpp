#pragma once

#include <barecuda/options.hpp>
#include <barecuda/profile.hpp>

#include <optional>
#include <string_view>

namespace barecuda::detail {

/// The library of that name, in any letter case.
std::optional<Library> library_named(std::string_view name);

/// Refuses a profile that contradicts itself, and options that would widen it.
void check_policy(const Profile& profile, const Options& options = {});

/// Throws `forbidden` unless the profile allows the library.
void require_allowed(const Profile& profile, Library library);

}  // namespace barecuda::detail
