#include "base/text.hpp"
#include "cli/toolchain/dependent_launch.hpp"
#include "cli/toolchain/narrowing.hpp"
#include "workspace.hpp"

namespace barecuda::test {
namespace {

struct Sample : Workspace {
  Sample() : Workspace("sample") { std::filesystem::remove_all(path() / ".compilers"); }
  [[nodiscard]] Outcome check() const { return kernels({"check"}); }
};

const std::string build_again = "run `barecuda kernels build .`";

TEST_CASE_FIXTURE(Sample, "a sound project passes in any folder, with no compiler") {
  CHECK_OUTCOME(check(), 0, "images: up to date");
  CHECK_OUTCOME(kernels({"check", "--json"}), 0, R"("ok": true)");
}

TEST_CASE_FIXTURE(Sample, "a changed header, source name or flag is stale") {
  SUBCASE("header") {
    replace("range.cuh", "long long", "int");
    CHECK_OUTCOME(check(), 1, "range.cuh: has changed", build_again, "[stale]");
    CHECK_OUTCOME(kernels({"check", "--json"}), 1, R"("ok": false)", R"("check": "stale")",
                  R"("file": "range.cuh")");
  }
  SUBCASE("source") {
    replace("kernels.json", "slices.ptx", "other.ptx");
    CHECK_OUTCOME(check(), 1, "rust.sm75.ptx: was built from slices.ptx, not other.ptx", build_again);
  }
  SUBCASE("flag") {
    replace("kernels.json", R"("HOPPER": 1)", R"("HOPPER": 2)");
    CHECK_OUTCOME(check(), 1, "scale.sm90a.ptx: was made by", "-DHOPPER=1", "-DHOPPER=2", build_again);
  }
}

TEST_CASE_FIXTURE(Sample, "an edited image or manifest is reported") {
  SUBCASE("image") {
    replace("images/scale.sm75.ptx", "ret;", "exit;");
    CHECK_OUTCOME(check(), 1, "images/scale.sm75.ptx: is not the file that was built", build_again,
                  "[edited]");
  }
  SUBCASE("signature") {
    replace("images/manifest.json", "f32, i64, i64", "f64, i64, i64");
    CHECK_OUTCOME(check(), 1, "images/manifest.json: does not list the entries that rust.sm75.ptx has",
                  build_again);
  }
  SUBCASE("merge conflict") {
    replace("images/manifest.json", "\n", "\n<<<<<<< HEAD\n");
    CHECK_OUTCOME(check(), 1, "images/manifest.json: cannot be read", build_again);
  }
}

TEST_CASE_FIXTURE(Sample, "a missing file is reported") {
  for (const std::string name : {"images/scale.sm75.sm_80.cubin", "scale.cu", "images/manifest.json"}) {
    std::filesystem::remove(path() / name);
    CHECK_OUTCOME(check(), 1, name + ": does not exist", build_again, "[missing]");
  }
}

TEST_CASE_FIXTURE(Sample, "what the project gained or lost since the build is reported") {
  replace("kernels.json", R"(["sm_90"])", R"(["sm_89"], "sm80": [])");
  write("images/old.cubin", "");
  CHECK_OUTCOME(check(), 1, "rust.sm75.sm_89.cubin: has not been built", "rust.sm80.ptx: has not been built",
                "rust.sm75.sm_90.cubin: is in the manifest but no longer in the project",
                "images/old.cubin: is not one of the project's images; delete it", "[stray]");
}

TEST_CASE_FIXTURE(Sample, "a checkout with CRLF endings, or without its LFS files, is named as the cause") {
  for (const std::string name :
       {"scale.cu", "images/scale.sm75.ptx", "images/manifest.json", "kernels.json"}) {
    write(name, detail::join(detail::split(read(name), '\n'), "\r\n"));
  }
  write("images/scale.sm75.sm_75.cubin", "version https://git-lfs.github.com/spec/v1\n");
  const Outcome outcome = check();
  CHECK_OUTCOME(outcome, 1, "scale.cu: differs only in its line endings (CRLF",
                "scale.sm75.ptx: differs only", ".gitattributes",
                "sm_75.cubin: is a Git LFS pointer; run `git lfs pull`");
  CHECK_FALSE(outcome.says("[stale]"));
}

TEST_CASE("the lints object to real compilers' output, unless they are waived") {
  const Workspace folder("linted");
  CHECK_FALSE(folder.kernels({"check"}).says("warning"));
  folder.replace("kernels.json", R"(, "early-load")", "");
  const Outcome warned = folder.kernels({"check"});
  CHECK_OUTCOME(warned, 0, "early.sm90.ptx: warning: line ", "stale loads through the read-only path",
                "[early-load]");
  CHECK_FALSE(warned.says("fresh"));
  folder.replace("kernels.json", R"("allow": ["spills", "narrowing"],)", "");
  const Outcome outcome = folder.kernels({"check"});
  CHECK_OUTCOME(outcome, 1, "images/spill.sm75.sm_75.cubin: spills registers to local memory in reverse (",
                "__launch_bounds__", "images/narrow.sm75.ptx: line ",
                "__cvta_generic_to_shared() in narrow.cu");
  CHECK_FALSE(outcome.says("more)"));
}

TEST_CASE("the lint of dependent launch follows an entry through its calls") {
  const auto verdict = [](const std::string& body, const std::string& marked = "k") -> std::string {
    const std::string ptx = ".global .b8 barecuda_dependent_" + marked + R"(;
      .extern .func (.param .b32 r) vprintf(.param .b64 a);
      .func (.param .b32 r) load(.param .b64 p) { ld.global.nc.u32 %r1, [p]; call load; }
      .func waits() { griddepcontrol.wait; }
      .entry k(.param .u64 p) .maxntid 32 {)" +
                            body + "}";
    const auto found = toolchain::unsafe_early_entries(ptx);
    return found.empty() ? "safe" : detail::cat(found[0].name, ' ', found[0].line);
  };
  CHECK_EQ(verdict("ld.global.nc.u32 a, [p]; griddepcontrol.wait; ld.global.u32 a, [p];"), "safe");
  CHECK_EQ(verdict("griddepcontrol.wait; {\n@p ld.global.L1::no_allocate.nc.v2.u32 {a, b}, [p]; }"), "k 6");
  CHECK_EQ(verdict("call.uni waits, (); tex.1d.v4.f32.s32 {a, b, c, d}, [t, {i}];"), "k 5");
  CHECK_EQ(verdict("call (r), load, (p); call waits;"), "safe");
  CHECK_EQ(verdict("call (r), load, (p); call waits; call (r), load, (p);"), "k 3");
  CHECK_EQ(verdict("griddepcontrol.launch_dependents; // griddepcontrol.wait;\n"), "k 0");
  CHECK_EQ(verdict("griddepcontrol.wait; ld.global.nc.u32 a, [p];", "other"), "safe");
}

TEST_CASE("the narrowing lint follows a pointer to its use as an address") {
  const auto lines = [](const std::string& rest) {
    return detail::join(toolchain::narrowed_shared_addresses(
        ".entry k() {\n.reg .b64 %rd<9>; L: cvta.shared.u64 %rd1, tile; add.s64 %rd2, %rd1, 16;\n" + rest +
        "}"));
  };
  CHECK_EQ(lines("cvt.u32.u64 %r1, %rd2;\n@!%p st.shared::cta.v2.b32 [%r1+4], {%r2, %r3};"), "3");
  CHECK_EQ(
      lines(".loc 1 2 3, function_name $f+8, inlined_at 1 2 3\ncvt.u32.u64 %r1, %rd2; and.b32 %r2, %r1, -128;"
            "ldmatrix.sync.aligned.x1.m8n8.shared.b16 {%r3}, [%r2];"),
      "4");
  CHECK_EQ(lines("cvt.u32.u64 %r1, %rd2; cvt.u64.u32 %rd3, %r1; ld.f32 %f, [%rd3];"), "3");

  CHECK_EQ(lines("ld.f32 %f, [%rd2];"), "");
  CHECK_EQ(lines("cvta.to.shared.u64 %rd2, %rd2; cvt.u32.u64 %r1, %rd2; ld.shared.f32 %f, [%r1];"), "");
  CHECK_EQ(
      lines("cvt.u32.u64 %r1, %rd2; and.b32 %r2, %r1, 127; add.s32 %r3, %r9, %r2; ld.shared.f32 %f, [%r3];"),
      "");
  CHECK_EQ(lines("sub.s64 %rd3, %rd2, %rd1; cvt.u32.u64 %r1, %rd3; ld.shared.f32 %f, [%r1];"), "");
  CHECK_EQ(lines("} .entry next() { .reg .b64 %rd<9>; cvt.u32.u64 %r1, %rd2; ld.shared.f32 %f, [%r1];"), "");
}

}  // namespace
}  // namespace barecuda::test
