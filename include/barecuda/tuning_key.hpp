// What a tuned choice is filed under.
#pragma once

#include <barecuda/artifact.hpp>
#include <barecuda/export.hpp>
#include <barecuda/extent.hpp>
#include <barecuda/version.hpp>

#include <map>
#include <string>

namespace barecuda {

class Gpu;

/// What was tuned, and everything whose change would make the choice stale. All text is UTF-8.
struct BARECUDA_API TuningKey {
  std::string operation{};  ///< Such as "matmul/vendor". Start your own with your program's name.
  std::string problem{};    ///< Sizes and layout, without the row count.
  std::string precision{};  ///< The types and the math mode, such as "fp16".
  std::string provider{};   ///< "nvidia" or "simulator".
  std::string gpu{};        ///< The GPU's model, as in `DeviceInfo::name`.
  int sm_count = 0;         ///< It tells apart the variants and partitions of one model.
  DriverRelease driver{};   ///< The driver release that the choice was timed under.
  std::map<std::string, std::string> dependencies{};  ///< Library versions and kernel digests, by name.
  /// @{
  /// The range of row counts, with both ends included. A record serves any key whose range lies within its
  /// own. Leave both 0 if nothing varies.
  Extent min_rows{};
  Extent max_rows{};
  /// @}

  /// Fills in the provider, the GPU and the driver.
  static TuningKey of(const Gpu& gpu, std::string operation, std::string problem, std::string precision = {});
  /// Adds a kernel image to `dependencies`, as its area and "cubin DIGEST" or "ptx DIGEST".
  TuningKey& depends_on(const ArtifactId& image);

  friend bool operator==(const TuningKey&, const TuningKey&) = default;
};

/// What was tuned, without where: "matmul/vendor 4096x1024 nt fp16 rows 201".
BARECUDA_API std::string to_string(const TuningKey& key);

}  // namespace barecuda
