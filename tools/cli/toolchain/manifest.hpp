#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/toolchain/project.hpp"

namespace barecuda::toolchain {

struct ImageRecord {
  std::string file{};
  Target target{};
  Step step{};           ///< With the version of the compiler that really ran.
  std::string sha256{};  ///< Of the plain bytes.
  /// Of the file, if that is compressed. It lets CMake check the file, and is no part of the image's
  /// identity.
  std::string compressed_sha256{};
  /// The file of an earlier cubin of the tier, if this one was compressed against that one's plain bytes.
  std::string base{};
  Version oldest_driver{};
  std::map<std::string, std::int64_t> spills{};  ///< Bytes stored, by function.

  [[nodiscard]] const std::string& file_sha256() const noexcept {
    return compressed_sha256.empty() ? sha256 : compressed_sha256;
  }
};

struct VariantRecord {
  std::string area{};
  Tier tier{};
  std::string source{};
  /// Of the source, and of the project's and barecuda's headers that it includes.
  std::map<std::string, std::string> hashes{};
  std::vector<ImageEntry> entries{};
  ImageRecord ptx{};
  std::vector<ImageRecord> cubins{};

  [[nodiscard]] const ImageRecord* cubin(Target target) const noexcept;
  [[nodiscard]] const ImageRecord* cubin(std::string_view file) const noexcept;
};

/// What was built, and from what. barecuda_add_kernels() reads the file too.
struct Manifest {
  std::vector<VariantRecord> variants{};

  /// Throws `io` or `invalid_file`.
  static Manifest read(const fs::path& file);
  /// A manifest with nothing in it if the file cannot be read, as after a merge conflict.
  static Manifest read_or_empty(const fs::path& file);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] const VariantRecord* find(const Variant& variant) const noexcept;
  [[nodiscard]] std::vector<std::string> files() const;
};

/// The CUDA level of the first driver that loads a cubin. A driver takes cubins from any ptxas of its major.
Version oldest_driver_for_cubin(Target target, Release ptxas) noexcept;

}  // namespace barecuda::toolchain
