#include "cli/toolchain/project.hpp"

#include "cli/toolchain/compiler_output.hpp"
#include "cli/toolchain/manifest.hpp"
#include "workspace.hpp"

namespace barecuda::test {
namespace {

using toolchain::Project;

Project project_of(const std::string& json) { return Project::read(TempDir().write("kernels.json", json)); }

std::string command_of(const toolchain::ImagePlan& plan) {
  return detail::cat(plan.step.tool, ' ', plan.step.release, ' ', detail::join(plan.step.arguments, " "));
}

TEST_CASE("the shortest project gets a portable tier, and compilers that keep the driver floor") {
  const Project project = project_of(R"({"areas": {"add": "src\\add.cu"}})");
  REQUIRE_EQ(project.variants.size(), 1);
  const toolchain::Variant& variant = project.variants[0];
  CHECK_EQ(variant.source, "src/add.cu");
  CHECK_EQ(command_of(variant.ptx), "nvcc 12.4.131 -ptx -arch=sm_75 -std=c++20");
  REQUIRE_EQ(variant.cubins.size(), 7);
  CHECK_EQ(command_of(variant.cubins[4]), "ptxas 12.4.131 -arch=sm_90");
  CHECK_EQ(command_of(variant.cubins[5]), "ptxas 12.9.86 -arch=sm_100");
  CHECK_EQ(variant.cubins[5].file, "add.sm75.sm_100.cubin");
}

TEST_CASE("named tiers give each GPU one cubin, from the highest tier that runs on it") {
  const auto cubins_of = [](const std::string& tiers) {
    std::string text;
    for (const auto& variant : project_of(R"({"areas": {"k": "k.cu"}, "tiers": )" + tiers + "}").variants) {
      text += detail::cat(variant.tier, ':');
      for (const auto& cubin : variant.cubins) text += detail::cat(' ', to_string(cubin.target).substr(3));
      text += "; ";
    }
    return text;
  };
  CHECK_EQ(cubins_of(R"("standard")"), "sm75: 75; sm80: 80 86 87 89; sm90: 100 103 120 121; sm90a: 90a; ");
  CHECK_EQ(cubins_of(R"(["sm90", 75])"), "sm75: 75 80 86 87 89; sm90: 90 100 103 120 121; ");
  CHECK_EQ(cubins_of(R"(["sm80", "sm90a"])"), "sm80: 80 86 87 89 100 103 120 121; sm90a: 90a; ");
  CHECK_REFUSED(cubins_of(R"(["sm86"])"), invalid_file, "sm86 is not one of the standard tiers");
  CHECK_REFUSED(cubins_of("[]"), invalid_file, "there is no tier");
}

TEST_CASE("settings pass from the project to areas and tiers") {
  const Project project = project_of(R"({
    "defines": {"A": 1, "B": "x"}, "nvcc_flags": "-std=c++17", "ptxas": {"default": 12.6, "SM_89": "V12.8.93"},
    "tiers": {"sm_90a": {"nvcc": "12.8", "source": "hopper.cu", "defines": {"A": true, "B": null}}, "8.0": [8.9, 86]},
    "areas": {"z": {"nvcc_flags": ["-O3"], "ptxas_flags": ["-O2"]}, "a": {"source": "a.ptx", "tiers": {"sm120": "120a"}}}
  })");
  REQUIRE_EQ(project.variants.size(), 3);
  const auto& all = project.variants;
  CHECK_EQ(all[0].source, "z.cu");
  CHECK_EQ(command_of(all[0].ptx), "nvcc 12.4.131 -ptx -arch=sm_80 -DA=1 -DB=x -std=c++17 -O3");
  CHECK_EQ(command_of(all[0].cubins[0]), "ptxas 12.6 -arch=sm_86 -O2");
  CHECK_EQ(command_of(all[0].cubins[1]), "ptxas 12.8.93 -arch=sm_89 -O2");
  CHECK_EQ(all[1].source, "hopper.cu");
  CHECK_EQ(command_of(all[1].ptx), "nvcc 12.8 -ptx -arch=sm_90a -DA=true -std=c++17 -O3");
  CHECK(all[2].ptx.step.tool.empty());
  CHECK_EQ(to_string(all[2].max_isa), "8.8");
}

TEST_CASE("ptxas can have flags for one target") {
  const Project project = project_of(
      R"({"ptxas_flags": {"default": "-O2", "8.6": ["-x", "-y"]}, "areas": {"a": {"tiers": {"sm80": [80, 86]}}}})");
  CHECK_EQ(command_of(project.variants[0].cubins[0]), "ptxas 12.4.131 -arch=sm_80 -O2");
  CHECK_EQ(command_of(project.variants[0].cubins[1]), "ptxas 12.4.131 -arch=sm_86 -O2 -x -y");
}

TEST_CASE("a define is escaped so that nvcc and its shell pass it on as written") {
  const auto argument = [](const std::string& value) {
    return project_of(R"({"areas": {"k": "k.cu"}, "defines": {"V": )" + detail::in_quotes(value) + "}}")
        .variants[0]
        .ptx.step.arguments.back()
        .substr(4);
  };
  CHECK_EQ(argument("Tile<1,2>"), R"(Tile<1\,2>)");
  CHECK_EQ(argument(R"("$x\n")"), R"(\"\\$x\\\\n\")");
  // These already reached the kernel, so their images must not become stale.
  for (const char* value : {"a + b", R"("a,b")", R"(a\,b)", R"(\"text\")"}) CHECK_EQ(argument(value), value);
}

TEST_CASE("an area's sources are compiled as one") {
  const toolchain::Variant variant =
      project_of(R"({"areas": {"k": ["a.cu", "b.cu", "c.cu"]}})").variants.at(0);
  CHECK(command_of(variant.ptx).ends_with("-include a.cu -include b.cu"));
  CHECK_EQ(variant.source, "c.cu");
  CHECK_REFUSED(project_of(R"({"areas": {"k": ["a.cu", "b.ptx"]}})"), invalid_file, "only source");
  CHECK_REFUSED(project_of(R"({"areas": {"k": ["a.cu", "./a.cu"]}})"), invalid_file, "listed twice");
  CHECK_REFUSED(project_of(R"({"areas": {"k": {"source": []}}})"), invalid_file, "there is no source");
}

TEST_CASE("a mistake in a project names its place and its cure") {
  const auto with_area = [](const std::string& area) {
    return project_of(R"({"areas": {"k": )" + area + "}}");
  };
  CHECK_REFUSED(Project::read(TempDir().path()), io, "kernels.json does not exist", R"({"areas")");
  CHECK_REFUSED(project_of(R"({"areas": {}})"), invalid_file, "there is no area");
  CHECK_REFUSED(project_of(R"({"areas": {"my-area": "k.cu"}})"), invalid_file,
                "'my-area' cannot name an enumerator");
  CHECK_REFUSED(project_of(R"({"areas": {"default": "k.cu"}})"), invalid_file, "no C++ keyword");
  CHECK_REFUSED(with_area(R"({"sorce": "k.cu"})"), invalid_file, "at areas.k", "did you mean 'source'");
  CHECK_REFUSED(with_area(R"({"source": "/k.cu"})"), invalid_file, "at areas.k.source", "relative");
  CHECK_REFUSED(with_area(R"({"nvcc": "latest"})"), invalid_file, "is not a version");
  CHECK_REFUSED(with_area(R"({"defines": {"A=1": 1}})"), invalid_file, "not a macro's name");
  CHECK_REFUSED(with_area(R"({"allow": ["spill"]})"), invalid_file, "did you mean 'spills'");
  CHECK_REFUSED(with_area(R"({"tiers": {}})"), invalid_file, "there is no tier");
  CHECK_REFUSED(with_area(R"({"tiers": {"hopper": []}})"), invalid_file,
                "'hopper' is not a GPU architecture");
  CHECK_REFUSED(with_area(R"({"tiers": {"sm80": [], "sm_80": []}})"), invalid_file, "given twice");
  CHECK_REFUSED(with_area(R"({"tiers": {"sm80": [86, "sm_86"]}})"), invalid_file, "listed twice");
  CHECK_REFUSED(with_area(R"({"tiers": {"sm80": ["sm_75"]}})"), invalid_file,
                "cannot be assembled for sm_75");
  CHECK_REFUSED(with_area(R"({"tiers": {"sm90a": ["sm_100"]}})"), invalid_file, "at areas.k.tiers.sm90a[0]");
}

TEST_CASE("a manifest reads back to the same text") {
  for (const char* name : {"sample/images/manifest.json", "linted/images/manifest.json"}) {
    CHECK_EQ(toolchain::Manifest::read(fixture(name)).text(), detail::read_file(fixture(name)));
  }
}

TEST_CASE("a cubin needs its ptxas's major, and a driver that knows its GPU") {
  const auto oldest = [](const char* target, const char* ptxas) {
    return to_string(
        toolchain::oldest_driver_for_cubin(*Target::parse(target), *toolchain::Release::parse(ptxas)));
  };
  CHECK_EQ(oldest("sm_90a", "12.9.86"), "12.0");
  CHECK_EQ(oldest("sm_120", "12.9.86"), "12.8");
  CHECK_EQ(oldest("sm_100f", "12.9.86"), "12.9");
  CHECK_EQ(oldest("sm_103", "12.9.86"), "12.9");
  CHECK_EQ(oldest("sm_80", "13.1"), "13.0");
}

TEST_CASE("a make rule gives the project's own files") {
  const auto files = toolchain::own_dependencies(
      toolchain::prerequisites_in(
          "/t/a b.ptx : k.cu \\\n  /usr/x\\ y.h \\\n  my\\ dir/../../h.cuh /i/barecuda/b.cuh\n"),
      "/i");
  CHECK_EQ(detail::join(files, "|"), "k.cu|../h.cuh|<barecuda/b.cuh>");
}

TEST_CASE("no trace of the checkout's folder stays in PTX") {
  CHECK_EQ(toolchain::without_paths("_ZN34_INTERNAL_2f24d933_4_n_cu36_GLOBAL__N__2f24d933_4 _INTERNAL_face_\n"
                                    "\t.file\t1 \"/home/a b/n.cu\"\n\t.file\t2 \"here/h.cuh\"\n"),
           "_ZN34_INTERNAL_00000000_4_n_cu36_GLOBAL__N__00000000_4 _INTERNAL_face_\n"
           "\t.file\t1 \"n.cu\"\n\t.file\t2 \"here/h.cuh\"\n");
}

TEST_CASE("nor in the names that -lineinfo spells out as numbers") {
  const std::string head = ".section .debug_str {\n$L__s:\n.b8 95,73,78,84,69,82,78,65,76,95,";
  CHECK_EQ(toolchain::without_paths(head + "100,53,55\n.b8 102,55,98,52,55,95,57,0\n}"),
           head + "48,48,48\n.b8 48,48,48,48,48,95,57,0\n}");
}

TEST_CASE("the markers around inline assembly go, and all else stays") {
  CHECK_EQ(toolchain::without_asm_markers(
               "a;\n\t// begin inline asm\n\tb; // end inline asm\n\t// end inline asm\n\nc;"),
           "a;\n\tb; // end inline asm\n\nc;");
}

TEST_CASE("ptxas's log gives spills and remarks") {
  const std::string log =
      "ptxas info    : 0 bytes gmem\n"
      "ptxas info    : Function properties for lean\n"
      "    64 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
      "ptxas info    : Function properties for fat\n"
      "    48 bytes stack frame, 44 bytes spill stores, 40 bytes spill loads\n"
      "ptxas info    : Used 24 registers\n"
      "ptxas info    : Potential Performance Loss\n";
  const std::map<std::string, std::int64_t> expected{{"fat", 44}};
  CHECK(toolchain::spills_in(log) == expected);
  CHECK_EQ(toolchain::remarks_in(log), "ptxas info    : Potential Performance Loss");
}

}  // namespace
}  // namespace barecuda::test
