#pragma once

#include <barecuda/version.hpp>

#include <array>
#include <filesystem>
#include <string_view>

namespace barecuda::detail {

/// The release of the driver in `file`, which is for CUDA level `cuda`. Where nothing names it, this is
/// `release_from_content`.
DriverRelease find_release(const std::filesystem::path& file, Version cuda);

/// What the running kernel module reports, if anything.
DriverRelease kernel_module_release();

/// The release in a file name such as libcuda.so.580.178.04, or in the text of /proc/driver/nvidia/version.
DriverRelease release_in_file_name(std::string_view name);
DriverRelease release_in_kernel_report(std::string_view text);

/// The release in the version of a Windows driver's file, which is its last five digits: 32.0.15.6094 is
/// 560.94.
DriverRelease release_in_file_version(const std::array<int, 4>& version);

/// A stand-in that changes whenever the driver does, which is all that tuning records need: the CUDA level as
/// the branch, which no real release has, then a fingerprint of the file. For example 13000.271828182.
DriverRelease release_from_content(const std::filesystem::path& file, Version cuda);

}  // namespace barecuda::detail
