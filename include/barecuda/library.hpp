// The NVIDIA libraries that a profile can allow.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/version.hpp>

#include <filesystem>
#include <span>
#include <string_view>

namespace barecuda {

/// The optional NVIDIA libraries. None is opened unless the `Profile` allows it.
///
/// The vendor engine uses `cublas_lt` and `cudnn`, and `cublas` is for your own calls. `nvrtc` and
/// `nvjitlink` compile and link at run time. `nccl` serves `Communicator`, `curand` serves `fill_uniform` and
/// `fill_normal`, and `cupti` and `nvtx` serve traces.
enum class Library { cublas, cublas_lt, cudnn, nvrtc, nvjitlink, nccl, curand, cupti, nvtx };

/// Every value, in the enum's order.
BARECUDA_API std::span<const Library> all_libraries() noexcept;

/// The name in profiles and reports: "cublas", "cublasLt", "cudnn", "nvrtc", "nvJitLink", "nccl", "curand",
/// "cupti", "nvtx".
BARECUDA_API std::string_view to_string(Library library) noexcept;

/// Which copy of a library is in use.
struct LibraryInfo {
  std::filesystem::path path{};  ///< The file that was loaded.
  Version version{};             ///< What the library reports, or zeros if it reports no version.
};

}  // namespace barecuda
