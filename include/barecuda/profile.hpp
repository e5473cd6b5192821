// The policy under which a `Gpu` opens. It has nothing to do with profiling.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/library.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace barecuda {

/// Who computes matrix products and convolutions.
enum class Engine {
  builtin,  ///< barecuda's embedded kernels.
  vendor,   ///< cuBLASLt and cuDNN.
};

/// The enumerator's own name.
BARECUDA_API std::string_view to_string(Engine engine) noexcept;

/// Which kernel images may run. An embedded cubin for exactly this GPU always may.
struct ImagePolicy {
  bool same_major_cubin = true;  ///< A cubin for an earlier minor, such as sm_80 on 8.6.
  bool jit = true;               ///< PTX, compiled by the driver.
  bool outside = true;           ///< Images from files or bytes rather than from the program.
  friend bool operator==(const ImagePolicy&, const ImagePolicy&) = default;
};

/// An export that must exist when its library is opened.
struct RequiredSymbol {
  std::string library{};  ///< "driver", or the name of a `Library` or a declared one.
  std::string symbol{};   ///< The exported name, exactly as the library spells it.
  friend bool operator==(const RequiredSymbol&, const RequiredSymbol&) = default;
};

/// What one component of a process may load and run. It is checked when a `Gpu` opens, and fixed from then.
struct BARECUDA_API Profile {
  std::string consumer = "barecuda";  ///< Names the component in refusals.
  std::vector<Library> libraries{};   ///< The libraries that may be opened. Any other throws `forbidden`.
  /// Exports that your own code needs, checked as their library opens.
  std::vector<RequiredSymbol> symbols{};
  /// More folders to find libraries in. Each must be absolute.
  std::vector<std::filesystem::path> search_folders{};
  Engine engine = Engine::builtin;                ///< The engine for specs that name none.
  ImagePolicy images{};                           ///< Which kernel images may run.
  std::vector<std::string> declared_libraries{};  ///< The names of the `DeclaredLibrary`s that may be opened.

  /// Allows no library, uses the built-in math, and runs any image. Most programs want this one.
  static Profile driver_only();
  /// Allows every library, uses cuBLASLt and cuDNN for math, and runs any image.
  static Profile with_libraries();
  /// Allows no library, uses the built-in math, and runs only embedded cubins for exactly this GPU.
  static Profile strict();
  /// Reads a JSON profile. Its relative search folders start at the file's own folder. Throws `io` or
  /// `invalid_profile`.
  static Profile from_file(const std::filesystem::path& file);

  /// Whether that library may be opened. cuBLAS and cuDNN each imply cuBLASLt, which they load.
  [[nodiscard]] bool allows(Library library) const noexcept;
  friend bool operator==(const Profile&, const Profile&) = default;
};

}  // namespace barecuda
