#include <algorithm>

#include "base/sha256.hpp"
#include "base/text.hpp"
#include "fewer.hpp"
#include "hollow_kernels.hpp"
#include "kernels/image/image.hpp"
#include "sample_kernels.hpp"
#include "workspace.hpp"

namespace barecuda::test {
namespace {

/// Configures a project that embeds the workspace's kernels.
Outcome configure(const Workspace& folder, const std::string& arguments,
                  const std::string& option = "-Wno-dev") {
  folder.write("CMakeLists.txt",
               detail::cat("cmake_minimum_required(VERSION 3.22)\nproject(p CXX)\ninclude(\"", source_dir(),
                           "/tools/cmake/add_kernels.cmake\")\n",
                           "add_library(p STATIC)\nbarecuda_add_kernels(p ", arguments, ")\n"));
  Outcome outcome =
      run({BARECUDA_CMAKE, "-G", BARECUDA_GENERATOR, detail::cat("-DCMAKE_CXX_COMPILER=", BARECUDA_CXX), "-S",
           folder.path(), "-B", folder.path() / "build", option});
  // CMake wraps its messages.
  for (std::size_t at = 0; (at = outcome.output.find("\n  ", at)) != std::string::npos;)
    outcome.output.replace(at, 3, " ");
  return outcome;
}

TEST_CASE("embedded areas hold the committed bytes, in the project's order") {
  const auto areas = detail::KernelSet<SampleKernels>::areas();
  REQUIRE_EQ(areas.size(), 3);
  CHECK_EQ(areas[static_cast<std::size_t>(SampleKernels::hidden)]->name, "hidden");
  CHECK_EQ(areas[0], &detail::AreasOf<SampleKernels>::scale);
  CHECK_EQ(areas[0]->images.size(), 6);
  CHECK(areas[0]->omitted_tiers.empty());

  for (const detail::EmbeddedArea* area : areas) {
    for (const detail::EmbeddedImage& image : area->images) {
      const std::string stem = detail::cat("sample/images/", area->name, '.', image.tier, '.');
      const std::string file = image.format == ImageFormat::ptx ? "ptx" : detail::cat(image.target, ".cubin");
      const std::string_view bytes(image.begin, image.end);
      CHECK(bytes == detail::read_file(fixture(stem + file)));
      CHECK_EQ(image.sha256, detail::sha256(bytes));
      CHECK_EQ(*image.end, '\0');
      CHECK_EQ(reinterpret_cast<std::uintptr_t>(image.begin) % 16, 0);
      CHECK(std::ranges::is_permutation(
          detail::parse_signatures(image.signatures),
          detail::inspect_image(detail::read_file(fixture(stem + "ptx")), "").entries));
    }
  }
  CHECK_EQ(to_string(areas[0]->images[3].oldest_driver), "12.8");
}

TEST_CASE("an option chooses the tiers compiled in, and an area with none of them keeps its lowest") {
  const detail::EmbeddedArea& scale = detail::AreasOf<FewerKernels>::scale;
  REQUIRE_EQ(scale.images.size(), 2);
  CHECK(scale.images[0].tier == Tier::sm90a);
  CHECK_EQ(detail::join(scale.omitted_tiers), "sm75");
  CHECK_EQ(scale.tier_option, "FEWER_KERNELS_TIERS");
  CHECK_EQ(detail::AreasOf<FewerKernels>::rust.images.size(), 2);
}

TEST_CASE("NO_IMAGES declares the areas and embeds nothing") {
  CHECK_EQ(detail::KernelSet<HollowKernels>::areas().size(), 3);
  CHECK_EQ(detail::AreasOf<HollowKernels>::rust.name, "rust");
  CHECK(detail::AreasOf<HollowKernels>::rust.images.empty());
}

TEST_CASE("NO_IMAGES reads a project however it was saved") {
  const Workspace folder("sample");
  const std::string arguments = "PROJECT . ENUM MyKernels NO_IMAGES";
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string_view("# caf\xe9; [\r\n{\"Areas\": {\"add\": \"a;#.cu\", \"mul\": {},},}"))
    utf16 += {c, '\0'};
  folder.write("kernels.json", utf16);
  CHECK_EQ(configure(folder, arguments).status, 0);
  const std::string header = detail::read_file(folder.path() / "build/barecuda-kernels/p/my_kernels.hpp");
  CHECK_NE(header.find("enum class MyKernels { add, mul }"), std::string::npos);

  folder.write("kernels.json", "{\"area\": {}}");
  CHECK_OUTCOME(configure(folder, arguments), 1, "kernels.json is not a kernel project", "kernels check");
}

TEST_CASE("a manifest may hold the characters that are special to CMake") {
  const Workspace folder("sample");
  folder.replace("images/manifest.json", "-std=c++20", R"(-DA=[;%s\",{\"area\":)");
  CHECK_EQ(configure(folder, "PROJECT . ENUM MyKernels").status, 0);
  CHECK_OUTCOME((Outcome{0, folder.read("build/barecuda-kernels/p/my_kernels.hpp")}), 0,
                "{ scale, hidden, rust }");
}

TEST_CASE("barecuda_add_kernels names what is wrong, and the cure") {
  const Workspace folder("sample");
  const std::string arguments = "PROJECT . ENUM MyKernels";
  CHECK_OUTCOME(configure(folder, "PROJECT ."), 1, "usage", "ENUM Name");
  CHECK_OUTCOME(configure(folder, arguments, "-DMY_KERNELS_TIERS=hopper"), 1,
                "'hopper', which is not a tier");

  folder.replace("range.cuh", "long long", "int");
  CHECK_OUTCOME(configure(folder, arguments, "-DMY_KERNELS_TIERS=all"), 0, "older than range.cuh",
                "kernels build");
  folder.write("images/rust.sm75.sm_90.cubin", "edited");
  CHECK_OUTCOME(configure(folder, arguments), 1, "rust.sm75.sm_90.cubin is missing, or is not the file",
                "kernels check");
  folder.write("images/manifest.json", "{");
  CHECK_OUTCOME(configure(folder, arguments), 1, "manifest.json is damaged", "kernels build");
  std::filesystem::remove_all(folder.path() / "images");
  CHECK_OUTCOME(configure(folder, arguments), 1, "manifest.json does not exist", "kernels build");
}

}  // namespace
}  // namespace barecuda::test
