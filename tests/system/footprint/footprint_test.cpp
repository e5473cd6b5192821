#include <barecuda/embedded/conv.hpp>
#include <barecuda/embedded/gemm.hpp>
#include <barecuda/matmul.hpp>

#include <set>

#include "cli/toolchain/binary.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

std::string program_that_uses(const std::string& what) {
  return detail::read_file(binary_dir() / "bin" / ("uses_" + what));
}

/// The kernel projects that a program holds an area of.
std::string projects_in(const std::string& program) {
  std::set<std::string_view> names;
  for (const toolchain::FoundArea& area : toolchain::Binary::read(program, "the program").areas)
    names.insert(area.set.substr(area.set.rfind(':') + 1));
  return detail::join(names);
}

bool holds_zstd(const std::string& program) {
  return program.find("Unknown frame descriptor") != std::string::npos;
}

std::string tiers_in(const detail::EmbeddedArea& area) {
  std::set<Tier> tiers;
  for (const detail::EmbeddedImage& image : area.images) tiers.insert(image.tier);
  return detail::join(tiers);
}

TEST_CASE("a program with no embedded image holds no zstd") {
  const std::string program = program_that_uses("module");
  CHECK_EQ(projects_in(program), "");
  CHECK_FALSE(holds_zstd(program));
}

TEST_CASE("a program holds no kind of memory that it does not use") {
  const Outcome symbols = run({"readelf", "--syms", "-W", binary_dir() / "bin/uses_module"});
  REQUIRE(symbols.says("from_file"));
  for (const char* name : {"allocate_managed", "register_host", "reserve_addresses", "TextureObjects",
                           "set_context_limit", "find_gpu"}) {
    CAPTURE(name);
    CHECK_FALSE(symbols.says(name));
  }
}

TEST_CASE("a program holds the kernels of what it calls, and a zstd that nothing outside it can see") {
  const std::string program = program_that_uses("matmul");
  CHECK_EQ(projects_in(program), "CoreKernels, EpilogueKernels, GemmKernels");
  CHECK(holds_zstd(program));
  const Outcome symbols = run({"readelf", "--dyn-syms", "--dynamic", "-W", binary_dir() / "bin/uses_matmul"});
  REQUIRE_EQ(symbols.status, 0);
  CHECK_FALSE(symbols.says("ZSTD_decompress"));
  CHECK_FALSE(symbols.says("libzstd"));
}

TEST_CASE("a program that calls one operation holds the kernels of no other") {
  const std::string projects = projects_in(program_that_uses("softmax"));
  std::vector<std::string_view> names = detail::split(projects, ',');
  // Any operation may stage its operands with these.
  std::erase_if(names, [](std::string_view name) {
    return name.ends_with("CoreKernels") || name.ends_with("FrameKernels");
  });
  CHECK_EQ(detail::trim(detail::join(names)), "SoftmaxKernels");
}

TEST_CASE("a program that does not trace holds neither the CUPTI session nor the reports") {
  const Outcome symbols = run({"readelf", "--syms", "-W", binary_dir() / "bin/uses_softmax"});
  REQUIRE(symbols.says("OperationScope"));
  // mold keeps the symbols of discarded code, as absolute ones.
  std::string linked;
  for (const std::string_view line : detail::split(symbols.output, '\n')) {
    if (line.find(" ABS ") == std::string_view::npos) linked += line;
  }
  for (const char* name : {"CuptiSubscriber", "ActivityLog", "charged_us", "time_by_range", "enable_nvtx"}) {
    CAPTURE(name);
    CHECK_EQ(linked.find(name), std::string::npos);
  }
}

TEST_CASE("each wanted tier keeps the tier of an area that serves it") {
  using Areas = detail::AreasOf<detail::GemmKernels>;
  CHECK(tiers_in(Areas::fp16).starts_with("sm75, "));
  CHECK_EQ(tiers_in(Areas::fp16), "sm75, " + tiers_in(Areas::tf32));
  CHECK_EQ(tiers_in(Areas::tf32).find("sm90a"), std::string::npos);
  CHECK_EQ(tiers_in(Areas::tf32x3), "");
  CHECK_EQ(tiers_in(Areas::bf16), "");
}

TEST_CASE("the direct convolutions keep an element type while any mode uses it") {
  using Areas = detail::AreasOf<detail::ConvKernels>;
  CHECK_EQ(tiers_in(Areas::conv_f32), "sm75, sm90");
  CHECK_EQ(tiers_in(Areas::conv_f16), "sm75, sm90");
  CHECK_EQ(tiers_in(Areas::conv_bf16), "");
}

TEST_CASE("a math mode that was left out is refused at any shape, with the option that restores it") {
  testing::SimulatedMachine machine;
  machine.devices[0].capability = {9, 0};
  const Rig rig(machine);
  const MatmulPlanner planner(rig.open());
  for (const int size : {1, 512}) {
    CHECK_REFUSED(planner.plan({.m = size, .n = size, .k = size}), missing_tier,
                  "the kernels for fp32 were left out", "BARECUDA_MATH_MODES");
    CHECK_NOTHROW(static_cast<void>(planner.plan({.m = size, .n = size, .k = size, .math = Math::tf32})));
  }
}

}  // namespace
}  // namespace barecuda::test
