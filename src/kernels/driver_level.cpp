#include "kernels/driver_level.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace barecuda::detail {
namespace {

/// CUDA 12.8 and 12.9 write ELF ABI 8 too, but only from sm_100 on.
bool is_cuda_13_cubin(const ImageInfo& image) { return image.elf_abi >= 8 && image.target.sm < 100; }

bool needs_cuda_13(const ImageInfo& image, ComputeCapability gpu) {
  // A fatbin may join the output of several compilers, so it is refused only if nothing else could serve.
  const auto could_serve = [&](const ImageInfo& member) {
    return member.format == ImageFormat::ptx ? member.isa.major < 9 && member.target.ptx_runs_on(gpu)
                                             : !is_cuda_13_cubin(member) && member.target.cubin_runs_on(gpu);
  };
  if (image.members.empty()) return is_cuda_13_cubin(image);
  return std::ranges::any_of(image.members, is_cuda_13_cubin) &&
         std::ranges::none_of(image.members, could_serve);
}

}  // namespace

void require_driver_for(const ImageInfo& image, const ArtifactId& id, const DriverInfo& driver,
                        ComputeCapability gpu) {
  if (driver.cuda.major >= 13 || !needs_cuda_13(image, gpu)) return;
  fail(ErrorKind::driver_too_old, id, " was made by CUDA 13 or newer, and this driver is for CUDA ",
       driver.cuda, "; upgrade the driver to release 580 or newer, or compile it with CUDA 12");
}

}  // namespace barecuda::detail
