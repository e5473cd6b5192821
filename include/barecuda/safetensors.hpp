// Reading safetensors files and sharded checkpoints.
#pragma once

#include <barecuda/weights_file.hpp>

#include <filesystem>
#include <map>
#include <string>

namespace barecuda {

/// A mapped safetensors file, or the shards of one checkpoint.
class BARECUDA_API Safetensors : public WeightsFile {
 public:
  /// Checks the whole header; no tensor data is touched. Throws `io` or `invalid_file`.
  static Safetensors open(const std::filesystem::path& file);
  /// The same for a file, for an index of shards, or for a folder that holds `model.safetensors` or
  /// `model.safetensors.index.json`.
  static Safetensors open_checkpoint(const std::filesystem::path& path);

  /// The header's `__metadata__`. Where shards disagree, the first one's value is kept.
  [[nodiscard]] const std::map<std::string, std::string>& metadata() const noexcept;

  /// Uploads every tensor, at the speed of `load_into`. Each is aligned to 256 bytes. Small ones share
  /// allocations of up to 4 MiB, each of which is freed with the last of its tensors.
  [[nodiscard]] std::map<std::string, AnyView> load(const Stream& stream, const LoadOptions& options = {},
                                                    CallSite site = CallSite::here()) const;

 private:
  using WeightsFile::WeightsFile;
};

}  // namespace barecuda
