#include <algorithm>

#include "cli/toolchain/support.hpp"
#include "workspace.hpp"

namespace barecuda::test {
namespace {

using toolchain::Binary;

/// One line a generation: "7.5 cubin 12.4".
std::string support_table(const Binary& binary, const Profile& profile) {
  std::string table;
  for (const toolchain::Generation& generation : toolchain::generations()) {
    const auto driver = oldest_driver_for(binary.areas, generation, profile);
    if (!driver) continue;
    table += detail::cat(generation.capability, ' ',
                         support_for(binary.areas, generation.capability, *driver, profile).verdict(), ' ',
                         *driver, '\n');
  }
  return table;
}

TEST_CASE("a stripped program gives up its areas, and which GPUs they run on") {
  const std::string bytes = detail::read_file(AUDITED_PROGRAM);
  Binary binary = Binary::read(bytes, "program");
  CHECK(binary.nvidia.empty());
  REQUIRE_EQ(binary.areas.size(), 1);  // The other two areas are never used, so never linked.
  CHECK_EQ(binary.areas[0].set, "AuditedKernels");
  CHECK_EQ(binary.areas[0].name, "scale");
  CHECK_EQ(binary.areas[0].images.size(), 6);

  CHECK_EQ(support_table(binary, Profile::strict()),
           "7.5 cubin 12.4\n8.0 cubin 12.4\n9.0 cubin 12.4\n10.0 cubin 12.8\n");
  CHECK_OUTCOME((Outcome{0, support_table(binary, Profile::driver_only())}), 0, "8.9 cubin 12.4\n",
                "10.3 cubin 12.9\n", "12.0 jit 12.8\n", "99.0 jit");
  for (detail::EmbeddedImage& image : binary.areas[0].images) image.oldest_driver = {13, 1};
  CHECK(support_table(binary, Profile::driver_only()).starts_with("7.5 cubin 13.1\n"));
}

TEST_CASE("audit reports on a program, and with --here on the machine") {
  CHECK_OUTCOME(run_cli({"audit", AUDITED_PROGRAM}), 0, "NVIDIA libraries linked: none",
                "AuditedKernels::scale", "6 images in sm75, sm90a", "compiled at load: scale");
  CHECK_OUTCOME(run_cli({"audit", AUDITED_PROGRAM, "--json", "--profile", "strict"}), 0,
                R"("nvidia_libraries": [])",
                R"x("name": "Ada (L4, RTX 40)", "runs_as": "unsupported", "oldest_driver": null)x");
  CHECK_OUTCOME(run_cli({"audit", AUDITED_PROGRAM, "--here", "--simulate"}), 0, "(simulated)", "(8.0)",
                ": cubin");
  CHECK_OUTCOME(run({"env", "BARECUDA_TIER=sm70", binary_dir() / "bin/barecuda", "audit", AUDITED_PROGRAM,
                     "--here", "--simulate"}),
                3, ": unsupported", "tier limit");
  CHECK_OUTCOME(run_cli({"audit", AUDITED_PROGRAM, "--here", "--driver", "/no/such/driver"}), 3,
                "No usable GPU");
}

TEST_CASE("audit exits 1 for a program that links an NVIDIA library") {
  const TempDir folder;
  std::string bytes = detail::read_file(AUDITED_PROGRAM);
  SUBCASE("shared") {
    bytes.replace(bytes.find("libc.so.6"), 9, "libnccl.2");
    CHECK_OUTCOME(run_cli({"audit", folder.write("p", bytes)}), 1, "NVIDIA libraries linked: libnccl.2",
                  "link line");
  }
  SUBCASE("static, by g++") {
    for (const char* text :
         {"cudaErrorInsufficientDriver", "CUDA driver version is insufficient for CUDA runtime version"})
      bytes += detail::cat(text, '\0');
    CHECK_OUTCOME(run_cli({"audit", folder.write("p", bytes)}), 1, "libcudart_static.a");
  }
  SUBCASE("static, by nvcc") {
    bytes.replace(bytes.rfind(".note.gnu.build-id"), 17, ".nvFatBinSegment", 17);
    CHECK_OUTCOME(run_cli({"audit", folder.write("p", bytes)}), 1,
                  "NVIDIA libraries linked: libcudart_static.a");
  }
}

TEST_CASE("audit checks compressed images against the digests of their plain bytes") {
  std::string bytes = detail::read_file(binary_dir() / "bin/barecuda");
  const Binary binary = Binary::read(bytes, "p");
  const auto area = std::ranges::find(binary.areas, "layout", &toolchain::FoundArea::name);
  REQUIRE(area != binary.areas.end());
  const detail::EmbeddedImage& image = area->images.front();
  REQUIRE(detail::is_zstd_frame({image.begin, image.end}));
  bytes[static_cast<std::size_t>(image.end - bytes.data()) - 100] ^= 1;
  CHECK_REFUSED(Binary::read(bytes, "p"), invalid_file,
                "an image of area layout is not the one that was embedded");
}

TEST_CASE("a GPU is supported though it lacks some math modes, but not if it lacks all that a program has") {
  const std::string bytes = detail::read_file(binary_dir() / "bin/barecuda");
  Binary binary = Binary::read(bytes, "p");
  CHECK(binary.nvidia.empty());
  const auto on_turing = [&] { return support_for(binary.areas, {7, 5}, {12, 4}, Profile::driver_only()); };
  CHECK_EQ(on_turing().verdict(), "cubin");
  CHECK_EQ(std::ranges::count(on_turing().missing_modes, "bf16"), 1);
  std::erase_if(binary.areas, [](const auto& area) { return area.name == "fp32" || area.name == "fp16"; });
  CHECK_EQ(on_turing().verdict(), "unsupported");
}

TEST_CASE("NVIDIA's libraries are told from others with like names") {
  for (const char* name : {"libcuda.so.1", "/opt/lib/libcudart.so.12", "libcublasLt.so.13",
                           "libnvJitLink.so.12", "libnvidia-ml.so.1", "libcudnn_ops.so.9", "libnppc.so.12"}) {
    CHECK(toolchain::is_nvidia_library(name));
  }
  for (const char* name : {"libcurl.so.4", "libcups.so.2", "libnvme.so.1", "libbarecuda.so.0.1"}) {
    CHECK_FALSE(toolchain::is_nvidia_library(name));
  }
}

TEST_CASE("audit refuses what is not a whole program") {
  std::string bytes = detail::read_file(AUDITED_PROGRAM);
  CHECK_REFUSED(Binary::read("#!/bin/sh", "run.sh"), invalid_file, "run.sh is not a 64-bit Linux program");
  CHECK_REFUSED(Binary::read(detail::read_file(fixture("binaries/relocatable.cubin")), "k"), invalid_file,
                "kernels inspect");
  for (std::size_t size = 4; size < bytes.size(); size += 997) {
    CHECK_REFUSED(Binary::read(bytes.substr(0, size), "p"), invalid_file, "p is truncated or damaged");
  }
  bytes[bytes.find(".entry scale")] = '/';
  CHECK_REFUSED(Binary::read(bytes, "p"), invalid_file,
                "an image of area scale is not the one that was embedded");
}

}  // namespace
}  // namespace barecuda::test
