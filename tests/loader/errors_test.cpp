#include <barecuda/module.hpp>

#include "kernels/driver_level.hpp"
#include "loader/libraries.hpp"
#include "loader/release.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

struct Advice {
  int status;
  ErrorKind kind;
  std::string_view phrase;
};

TEST_CASE("every status that loses the context is a fault with its own cause" * simulator_only()) {
  for (const auto& [status, phrase] : {std::pair(214, "hardware"),
                                       {220, "hardware"},
                                       {226, "contained"},
                                       {702, is_windows ? "TdrDelay" : "watchdog"},
                                       {715, "wait_after_launch"},
                                       {721, "tensor memory"},
                                       {810, "MPS"},
                                       {911, "another device"}}) {
    const Rig rig;
    const Gpu gpu = rig.open();
    rig.simulator().fail("cuStreamSynchronize", status);
    CHECK_EQ(refusal_problem([&] { gpu.synchronize(); }, ErrorKind::device_fault, {phrase, "must restart"}),
             "");
    CHECK(gpu.health().has_value());
  }
}

TEST_CASE("a driver that cannot start says what stands in its way" * simulator_only()) {
  using enum ErrorKind;
  for (const Advice& advice : {Advice{2, broken_driver, "protect_shadow_gap"},
                               {46, no_device, "compute mode"},
                               {304, broken_driver, "sandbox"},
                               {805, broken_driver, "nvidia-cuda-mps-control"},
                               {807, broken_driver, "MPS"},
                               {808, no_device, "MPS server is full"},
                               {999, broken_driver, "nvidia_uvm"}}) {
    const Rig rig;
    rig.simulator().fail("cuInit", advice.status);
    std::string_view phrase = advice.phrase;
    if (is_windows && advice.kind == broken_driver)
      phrase = advice.status == 2 ? "paging file" : "restart Windows";
    CHECK_EQ(refusal_problem([&] { (void)rig.open(); }, advice.kind, {"cuInit", phrase}), "");
  }
}

TEST_CASE("a sound image that the driver cannot take is not called invalid" * simulator_only()) {
  using enum ErrorKind;
  const Rig rig;
  const Gpu gpu = rig.open();
  const std::string_view ptx =
      ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n";
  for (const Advice& advice : {Advice{209, missing_tier, "no code for this GPU"},
                               {218, invalid_image, "refused"},
                               {221, broken_driver, is_windows ? "nvptxJitCompiler64.dll" : "ptxjitcompiler"},
                               {222, driver_too_old, "upgrade"},
                               {223, unsupported, "CUDA_DISABLE_PTX_JIT"}}) {
    rig.simulator().fail("cuModuleLoadDataEx", advice.status);
    CHECK_EQ(refusal_problem([&] { Module::from_bytes(gpu, ptx); }, advice.kind, {advice.phrase}), "");
  }
}

TEST_CASE("a cubin of CUDA 13 needs its driver" * simulator_only()) {
  const auto cubin = source_dir() / "tests/tools/toolchain/fixtures/binaries/cuda13.sm_90a.cubin";
  const auto load_on = [&](Version cuda) {
    const Rig rig({.devices = {{.capability = {9, 0}}}, .cuda = cuda});
    Module::from_file(rig.open(), cubin);
  };
  CHECK_REFUSED(load_on({12, 8}), driver_too_old, "CUDA 13", "12.8");
  CHECK_NOTHROW(load_on({13, 0}));
}

TEST_CASE("a Windows driver's release is the last five digits of its file's version") {
  CHECK(detail::release_in_file_version({32, 0, 15, 6094}) == DriverRelease(560, 94));
  CHECK(detail::release_in_file_version({31, 0, 15, 5161}) == DriverRelease(551, 61));
  CHECK(detail::release_in_file_version({32, 0, 16, 105}) == DriverRelease(601, 5));
  CHECK_FALSE(detail::release_in_file_version({1, 0, 0, 1}).known());
}

TEST_CASE("a fatbin needs CUDA 13 only if no older member serves the GPU") {
  using detail::ImageInfo;
  const auto check = [](std::vector<ImageInfo> members, ComputeCapability gpu) {
    const ImageInfo fatbin{.format = ImageFormat::fatbin, .members = std::move(members)};
    detail::require_driver_for(fatbin, {}, {.cuda = {12, 8}}, gpu);
  };
  const ImageInfo newer{.format = ImageFormat::cubin, .target = {80}, .elf_abi = 8};
  const ImageInfo older{.format = ImageFormat::cubin, .target = {75}, .elf_abi = 7};
  const auto ptx = [](Version isa) {
    return ImageInfo{.format = ImageFormat::ptx, .target = {75}, .isa = isa};
  };
  CHECK_REFUSED(check({newer, ptx({9, 0})}, {8, 0}), driver_too_old);
  CHECK_REFUSED(check({newer, older}, {8, 0}), driver_too_old);
  CHECK_NOTHROW(check({newer, older}, {7, 5}));
  CHECK_NOTHROW(check({newer, ptx({8, 4})}, {8, 0}));
}

TEST_CASE("CUDA 13's cuRAND is refused on an older driver, though its name is the same") {
  static constexpr std::string_view name = is_windows ? "curand64_10.dll" : "libcurand.so.10";
  const auto load_on = [](Version cuda) {
    const Options options{
        .library_paths = {{Library::curand, binary_dir() / "tests/loader/stand-ins" / name}}};
    return detail::load_library(Library::curand, {.provider = "nvidia", .cuda = cuda},
                                Profile::with_libraries(), options);
  };
  CHECK_REFUSED(load_on({12, 9}), driver_too_old, name, "CUDA 13.0", "12.9");
  CHECK(load_on({13, 0}).info.version == Version{10, 4});
}

}  // namespace
}  // namespace barecuda::test
