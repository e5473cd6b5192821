#include "base/text.hpp"
#include "cli/toolchain/compiler_output.hpp"
#include "workspace.hpp"

namespace barecuda::test {
namespace {

std::string source_with(const std::string& parameter) {
  return "// @FLAGS@\n.version 8.4\n.target @TARGET@\n.entry k(.param " + parameter + " a) { ret; }\n";
}

/// Two areas, built: `a` with a header and two cubins, `b` with PTX alone.
struct Built : Workspace {
  Built() {
    write("kernels.json", R"({"areas": {"a": {"tiers": {"sm75": [75, 80]}}, "b": {"tiers": {"sm80": []}}}})");
    write("a.cu", "// include shared.cuh\n" + source_with(".u32"));
    write("b.cu", source_with(".f32"));
    write("shared.cuh", "one");
    CHECK_OUTCOME(build(), 0, "4 built, 0 up to date");
  }
  [[nodiscard]] Outcome build() const { return kernels({"build", "-j2"}); }
};

TEST_CASE_FIXTURE(Built, "a build writes the images and a manifest that does not depend on the environment") {
  CHECK_EQ(read("images/b.sm80.ptx"), "// \n.version 8.4\n.target sm_80\n.entry k(.param .f32 a) { ret; }\n");
  CHECK(read("images/a.sm75.sm_80.cubin") ==
        detail::read_file(fixture("sample/images/scale.sm75.sm_80.cubin")));
  CHECK_OUTCOME((Outcome{0, read("images/manifest.json")}), 0, R"("k": "f32")", R"("shared.cuh": ")",
                R"("version": "12.4.131")", R"("oldest_driver": "12.4")");
  CHECK_EQ(read("images/manifest.json"), Built().read("images/manifest.json"));
}

TEST_CASE_FIXTURE(Built, "only what changed is compiled again") {
  write("shared.cuh", "two");
  CHECK_OUTCOME(build(), 0, "compiled a.sm75.ptx", "1 built, 3 up to date");  // Its PTX came out the same.
  replace("a.cu", ".u32", ".u64");
  CHECK_OUTCOME(build(), 0, "3 built, 1 up to date");
  write("images/a.sm75.sm_80.cubin", "edited");
  CHECK_OUTCOME(build(), 0, "compiled a.sm75.sm_80.cubin", "1 built");
  replace("kernels.json", R"("b": {)", R"("b": {"defines": {"N": 1}, )");
  CHECK_OUTCOME(build(), 0, "compiled b.sm80.ptx", "1 built");
  CHECK_OUTCOME(kernels({"build", "--force"}), 0, "4 built");

  std::filesystem::remove_all(path() / ".compilers");
  CHECK_OUTCOME(build(), 0, "0 built, 4 up to date");
}

TEST_CASE_FIXTURE(Built, "a build can be limited to some areas, tiers or cubins") {
  replace("a.cu", ".u32", ".u64");
  replace("b.cu", ".f32", ".f64");
  CHECK_OUTCOME(kernels({"build", "--tier", "sm80"}), 0, "compiled b.sm80.ptx", "1 built",
                "the rest is out of date");
  CHECK(has("images/a.sm75.sm_75.cubin"));
  CHECK_OUTCOME(kernels({"build", "--area", "a", "--ptx-only"}), 0, "compiled a.sm75.ptx", "1 built");
  CHECK_FALSE(has("images/a.sm75.sm_75.cubin"));  // It came from the old PTX.
  CHECK_OUTCOME(kernels({"build", "--target", "sm_80"}), 0, "compiled a.sm75.sm_80.cubin", "1 built");
  CHECK_OUTCOME(kernels({"check"}), 1, "a.sm75.sm_75.cubin: has not been built");
  CHECK_OUTCOME(build(), 0, "1 built, 3 up to date");

  CHECK_OUTCOME(kernels({"build", "--area", "c"}), 1, "there is no area 'c'");
  CHECK_OUTCOME(kernels({"build", "--area", "b", "--tier", "sm75"}), 1, "no image matches");
  CHECK_OUTCOME(kernels({"build", "--tier", "hopper"}), 1, "--tier is 'hopper'");
}

TEST_CASE_FIXTURE(Built, "an installed command finds the headers of its own install, and tracks them") {
  const std::filesystem::path command = path() / "prefix/bin/barecuda";
  std::filesystem::create_directories(command.parent_path());
  std::filesystem::copy_file(binary_dir() / "bin/barecuda", command);
  write("prefix/include/barecuda/device/warp.cuh", "one");
  write("b.cu", "// include <barecuda/device/warp.cuh>\n" + source_with(".f32"));
  CHECK_OUTCOME(run({command, "kernels", "build", path(), "--host-compiler=true"}), 0, "1 built");
  CHECK_OUTCOME((Outcome{0, read("images/manifest.json")}), 0, R"("<barecuda/device/warp.cuh>": ")");

  write("prefix/include/barecuda/device/warp.cuh", "two");
  CHECK_OUTCOME(run({command, "kernels", "check", path()}), 1,
                "prefix/include/barecuda/device/warp.cuh: has changed", "[stale]");
}

TEST_CASE_FIXTURE(Built, "a build removes the images that it no longer needs, and no other file") {
  replace("kernels.json", "[75, 80]", "[75]");
  write("images/notes.txt", "mine");
  CHECK_OUTCOME(build(), 1, "images/notes.txt: is not one of the project's images");
  CHECK_FALSE(has("images/a.sm75.sm_80.cubin"));
  CHECK(has("images/notes.txt"));

  replace("images/manifest.json", "b.sm80.ptx", "../precious.ptx");
  write("precious.ptx", "mine");
  CHECK_OUTCOME(build(), 1, "3 built");
  CHECK(has("precious.ptx"));
}

TEST_CASE_FIXTURE(Built, "an area that fails keeps its old images, and the others are built") {
  const std::string before = read("images/a.sm75.ptx");
  write("a.cu", "#error oops\n");
  replace("b.cu", ".f32", ".f64");
  CHECK_OUTCOME(build(), 1, "nvcc 12.4.131 failed", "images/a.sm75.ptx", "#error oops", "1 built");
  CHECK_EQ(read("images/a.sm75.ptx"), before);
  CHECK_OUTCOME(kernels({"check"}), 1, "a.cu: has changed");

  write("a.cu", source_with(".u64"));
  replace("kernels.json", "[75, 80]", "[75, 86]");  // The stand-in ptxas has no such cubin.
  CHECK_OUTCOME(build(), 1, "ptxas 12.4.131 failed", "a.sm75.sm_86.cubin");
  CHECK_EQ(read("images/a.sm75.ptx"), before);

  std::filesystem::remove(path() / "a.cu");
  CHECK_OUTCOME(build(), 1, "a.cu does not exist", R"("source" of area a)");
}

TEST_CASE_FIXTURE(Built, "no compiler but the pinned one is used, unless asked for") {
  install_compilers("other/new", "12.6.77");
  CHECK_OUTCOME(kernels({"build", "--force", "--compilers", "other"}), 1, "pins nvcc 12.4.131",
                "only 12.6.77 at", "barecuda-get-compilers 12.4.131", "--any-compiler");
  CHECK_OUTCOME(kernels({"build", "--force", "--compilers", "nowhere"}), 1, "nowhere is not a folder");
  CHECK_OUTCOME(kernels({"build", "--force", "--compilers", "other/new/bin", "--any-compiler"}), 0, "4 built",
                "was made by `nvcc 12.6.77");
  CHECK_OUTCOME(kernels({"check"}), 1, "asks for `nvcc 12.4.131", "[stale]");

  replace("kernels.json", "{", R"({"nvcc": "12.6", "ptxas": "12.6", )");
  CHECK_OUTCOME(kernels({"check"}), 0);
}

TEST_CASE("PTX from another compiler is cleaned and copied, and must be for its tier") {
  const Workspace folder;
  folder.write("sub/k.ptx", "\xEF\xBB\xBF// \xC3\xA9\n.version 7.8\n.target sm_70\n.entry k() { ret; }\n");
  folder.write("sub/kernels.json", R"({"areas": {"k": "k.ptx"}})");
  CHECK_OUTCOME(folder.kernels({"build", "sub"}), 1, "sub/k.ptx is PTX for sm_70", R"("tiers": {"sm70")");
  CHECK_FALSE(folder.has("sub/images"));

  folder.replace("sub/kernels.json", "{", R"({"tiers": {"sm70": ["sm_75"]}, )");
  CHECK_OUTCOME(folder.kernels({"build", "sub/kernels.json"}), 0, "2 built");
  CHECK(folder.read("sub/images/k.sm70.ptx").starts_with("// ??\n.version"));
}

TEST_CASE_FIXTURE(Built, "check --rebuild demands the same bytes, and writes nothing") {
  CHECK_OUTCOME(kernels({"check", "--rebuild"}), 0, "rebuilt to the same bytes");
  write("b.cu", "// @RANDOM@\n" + source_with(".f32"));
  CHECK_OUTCOME(build(), 0);
  const std::string before = read("images/b.sm80.ptx");
  CHECK_OUTCOME(kernels({"check", "--rebuild"}), 1,
                "images/b.sm80.ptx: is not what the pinned compilers make", "--force", "[rebuild]");
  CHECK_EQ(read("images/b.sm80.ptx"), before);
}

TEST_CASE_FIXTURE(Built, "--any-compiler excuses the newer ISA of a newer compiler") {
  install_compilers("other", "13.0.88");
  replace("b.cu", "8.4", "9.0");
  CHECK_OUTCOME(kernels({"build", "--compilers", "other", "--any-compiler"}), 0, "[isa]");
  CHECK_OUTCOME(kernels({"build", "--any-compiler"}), 1, "[isa]");
}

TEST_CASE_FIXTURE(Built, "an interrupted build leaves no temporary file, and its images as they were") {
  const TempDir temporary;
  const std::string before = read("images/manifest.json");
  replace("a.cu", ".u32", ".u64");
  write("a.cu", "// interrupt\n" + read("a.cu"));
  const Outcome outcome = run({"env", detail::cat("TMPDIR=", temporary.path()), binary_dir() / "bin/barecuda",
                               "kernels", "build", path(), "--host-compiler=true", "-j1"});
  CHECK_EQ(outcome.status, 128 + 15);
  CHECK(std::filesystem::is_empty(temporary.path()));
  CHECK_EQ(read("images/manifest.json"), before);
}

TEST_CASE_FIXTURE(Built, "what is legal but probably a slip gets a warning") {
  CHECK_FALSE(build().says("warning"));
  const auto warns = [&](const std::string& phrase) {
    CHECK_OUTCOME(build(), 0, "warning: ", phrase);
    CHECK_OUTCOME(kernels({"check", "--json"}), 0, R"("ok": true)", phrase);
  };
  SUBCASE("a guard that no tier meets") {
    write("shared.cuh", "#if __CUDA_ARCH__ >= 750 || __CUDA_ARCH__ >= 900 // __CUDA_ARCH__ >= 800");
    CHECK_FALSE(build().says("warning"));  // There is no cubin for Hopper.
    write("shared.cuh", "#if (__CUDA_ARCH__ < 800)");
    warns("tests __CUDA_ARCH__ for sm_80, but in area a it is at most 750");
    replace("kernels.json", "[75, 80]", R"([75], "sm80": [80])");
    CHECK_FALSE(build().says("warning"));
  }
  SUBCASE("an option of ptxas given to nvcc") {
    replace("kernels.json", "{", R"({"nvcc_flags": ["-maxrregcount=32"], )");
    warns("has -maxrregcount=32");
  }
  SUBCASE("no entry") {
    write("b.cu", ".version 8.4\n.target @TARGET@\n");
    warns("gives area b no entry");
  }
  SUBCASE("a function that is nowhere defined") {
    write("b.cu", source_with(".f32") + ".extern .func (.param .b32 r) vprintf(.param .b64 a);\n");
    CHECK_FALSE(build().says("warning"));
    write("b.cu", source_with(".f32") + ".extern .func (.param .b32 r) _Z6helperf(.param .b32 a);\n");
    warns("calls helper, which area b does not define");
  }
}

TEST_CASE_FIXTURE(Built, "a header from another toolkit gets a warning") {
  for (const char* header : {"own/cuda_runtime.h", "other/cuda_runtime.h", "other/curand.h"})
    write(header, "NVIDIA");
  const auto include = [&](const char* header) {
    return "// include " + toolchain::replaced(path() / header, " ", "\\ ") + '\n';
  };
  write("b.cu", include("own/cuda_runtime.h") + include("other/curand.h") + source_with(".f32"));
  CHECK_OUTCOME(build(), 0, "other/curand.h belongs to another CUDA toolkit");
}

TEST_CASE("a command fails if its output cannot be written") {
  CHECK_OUTCOME(run({"sh", "-c", R"("$0" kernels inspect "$1" >/dev/full)", binary_dir() / "bin/barecuda",
                     fixture("sample/slices.ptx")}),
                1, "the output could not be written");
}

TEST_CASE_FIXTURE(Built, "PTX above the ISA cap is reported") {
  replace("b.cu", "8.4", "9.0");
  CHECK_OUTCOME(build(), 1, "images/b.sm80.ptx: is PTX ISA 9.0", "CUDA 13.0 driver", "max_isa", "[isa]");
  replace("kernels.json", "{", R"({"max_isa": "9.0", )");
  CHECK_OUTCOME(kernels({"check"}), 0);
}

TEST_CASE_FIXTURE(Built, "a cubin for another target than its tier asks for is reported") {
  replace("kernels.json", R"("a": {)", R"("a": {"ptxas_flags": ["-arch=sm_80"], )");
  CHECK_OUTCOME(build(), 1, "images/a.sm75.sm_75.cubin: is for sm_80, but tier sm75 needs sm_75", "-arch",
                "[target]");
}

TEST_CASE_FIXTURE(Built, "an entry keeps its signature between tiers, though a tier may add one") {
  replace("kernels.json", R"("sm80": [])", R"("sm80": [], "sm90": {"source": "c.cu"})");
  write("c.cu", source_with(".b32") + ".entry extra() { ret; }\n");
  CHECK_OUTCOME(build(), 0);
  write("c.cu", source_with(".u32"));
  CHECK_OUTCOME(build(), 1, "images/b.sm90.ptx: has k(i32), but tier sm80 has k(f32)", "same parameters",
                "[signature]");
}

}  // namespace
}  // namespace barecuda::test
