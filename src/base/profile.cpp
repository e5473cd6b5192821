#include <barecuda/profile.hpp>

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/policy.hpp"

namespace barecuda {

std::span<const Library> all_libraries() noexcept {
  static constexpr std::array all{Library::cublas, Library::cublas_lt, Library::cudnn,
                                  Library::nvrtc,  Library::nvjitlink, Library::nccl,
                                  Library::curand, Library::cupti,     Library::nvtx};
  return all;
}

std::string_view to_string(Library library) noexcept {
  switch (library) {
    case Library::cublas: return "cublas";
    case Library::cublas_lt: return "cublasLt";
    case Library::cudnn: return "cudnn";
    case Library::nvrtc: return "nvrtc";
    case Library::nvjitlink: return "nvJitLink";
    case Library::nccl: return "nccl";
    case Library::curand: return "curand";
    case Library::cupti: return "cupti";
    case Library::nvtx: return "nvtx";
  }
  return "unknown";
}

std::string_view to_string(Engine engine) noexcept {
  return engine == Engine::builtin ? "builtin" : "vendor";
}

Profile Profile::driver_only() { return {.consumer = "driver-only"}; }

Profile Profile::with_libraries() {
  return {.consumer = "with-libraries",
          .libraries = {all_libraries().begin(), all_libraries().end()},
          .engine = Engine::vendor};
}

Profile Profile::strict() {
  return {.consumer = "strict", .images = {.same_major_cubin = false, .jit = false, .outside = false}};
}

bool Profile::allows(Library library) const noexcept {
  return std::ranges::any_of(libraries, [&](Library listed) {
    return listed == library ||
           (library == Library::cublas_lt && (listed == Library::cublas || listed == Library::cudnn));
  });
}

namespace detail {

std::optional<Library> library_named(std::string_view name) {
  for (const Library library : all_libraries()) {
    if (fold(to_string(library)) == fold(name)) return library;
  }
  return std::nullopt;
}

void require_allowed(const Profile& profile, Library library) {
  if (!profile.allows(library)) {
    fail(ErrorKind::forbidden, "the profile '", profile.consumer, "' does not allow ", library,
         "; add it to the profile's libraries, or use Profile::with_libraries()");
  }
}

void check_policy(const Profile& profile, const Options& options) {
  const auto refuse = [&](const auto&... parts) {
    fail(ErrorKind::invalid_profile, "the profile '", profile.consumer, "' ", parts...);
  };
  if (profile.engine == Engine::vendor && !profile.allows(Library::cublas_lt)) {
    refuse("chooses the vendor engine but allows neither cublas nor cudnn; allow one, or choose builtin");
  }
  for (const auto& folder : profile.search_folders) {
    if (!folder.is_absolute()) {
      refuse("has the relative search folder '", folder,
             "'; make it absolute, as the current directory is never searched");
    }
  }
  for (const std::string& name : profile.declared_libraries) {
    // 0.1 did not know CUPTI or NVTX, so its profiles may declare them. That allows just the declared
    // library.
    if (const auto known = library_named(name); known && *known < Library::cupti)
      refuse("declares ", name, ", which barecuda knows; list it under libraries instead");
  }
  for (const auto& [library, symbol] : profile.symbols) {
    const auto named = library_named(library);
    const bool declared = std::ranges::count(profile.declared_libraries, fold(library), fold) != 0;
    if (fold(library) != "driver" && !declared && !(named && profile.allows(*named))) {
      refuse("requires ", symbol, " from '", library,
             "', which is neither 'driver' nor a library that it allows");
    }
  }
  if (options.force_jit && !profile.images.jit) {
    fail(ErrorKind::forbidden, "Options::force_jit is set, but the profile '", profile.consumer,
         "' forbids JIT; options cannot widen a profile");
  }
}

}  // namespace detail
}  // namespace barecuda
