#include "kernels/lookup.hpp"

#include "base/file.hpp"
#include "base/text.hpp"
#include "kernels/image/names.hpp"
#include "support/basic.hpp"

namespace barecuda::test {
namespace {

std::string fatbin_fixture(const std::string& name) {
  return detail::read_file(source_dir() / "tests/tools/toolchain/fixtures/binaries" / name);
}

TEST_CASE("entries and globals are found by their C++ names") {
  const Rig rig;
  const Module module = Module::from_bytes(rig.open(), R"(.version 8.0
    .target sm_75
    .address_size 64
    .visible .const .align 4 .b8 _ZN3cfg4gainE[8];
    .visible .entry _Z5scaleIfLi4EEvPT_(.param .u64 x) { ret; }
    .visible .entry _ZN3ops4fillEPf(.param .u64 x) { ret; }
    .visible .entry _ZN3ops4fillEPfi(.param .u64 x, .param .u32 n) { ret; })");
  CHECK_EQ(module.kernel<void(float*)>("scale<float,4>").info().name, "_Z5scaleIfLi4EEvPT_");
  CHECK_EQ(module.kernel<void(float*)>("_ZN3ops4fillEPf").info().name, "_ZN3ops4fillEPf");
  CHECK_EQ(module.kernel<void(float*, int)>("::ops::fill(float *, int)").info().name, "_ZN3ops4fillEPfi");
  CHECK_EQ(module.global<float>("cfg::gain").size(), 2);

  CHECK_REFUSED(module.kernel<void(float*)>("ops::fill"), missing_entry, "more than one entry",
                "ops::fill(float*) or ops::fill(float*, int)");
  CHECK_REFUSED(module.kernel<void(float*)>("scale"), missing_entry, "give its full name: scale<float, 4>");
  CHECK_REFUSED(module.global<float>("gain"), missing_entry, "give its full name: cfg::gain");
  CHECK_REFUSED(module.kernel<void(int)>("scale<float, 4>"), signature_mismatch, "scale<float, 4>(i32)");
}

TEST_CASE("a source name leaves out what nvcc adds, and a plain name stays as it is") {
  CHECK_EQ(detail::source_name("_ZN36_GLOBAL__N__00000000_4_k_cu_1234abcd6hiddenEPFviE"), "hidden");
  CHECK_EQ(detail::source_name("_ZN34_INTERNAL_00000000_4_k_cu_1234abcd3cfg5tableE"), "cfg::table");
  for (const char* name : {"f", "_Z", "_Zbroken", "_INTERNAL_x"}) CHECK_EQ(detail::source_name(name), name);
}

TEST_CASE("an entry of another tier is not taken for a typo") {
  const std::array images{detail::EmbeddedImage{.tier = Tier::sm75, .signatures = "copy()"},
                          detail::EmbeddedImage{.tier = Tier::sm90, .signatures = "copy() copy2()"}};
  const std::array omitted{Tier::sm90a};
  const detail::EmbeddedArea area{"io", images, omitted, "IO_TIERS"};
  const detail::ImageInfo image{.entries = {{"copy"}}, .area = &area};
  const ArtifactId id{.area = "io", .tier = Tier::sm75};
  CHECK_REFUSED(detail::entry_symbol(image, id, "copy2"), missing_entry, "only in sm90", "runs tier sm75");
  CHECK_REFUSED(detail::entry_symbol(image, id, "copy3"), missing_entry, "did you mean 'copy'",
                "IO_TIERS left sm90a out");
}

TEST_CASE("a cubin that lacks its final zero, as CuPy stores it, loads") {
  const Rig rig({.devices = {{.capability = {9, 0}}}});
  const Gpu gpu = rig.open();
  if (gpu.info().capability.major > 9 || gpu.info().capability.major < 8)
    return skip("there is no cubin for this GPU");
  std::string cubin = detail::read_file(
      basic_image(gpu.info().capability.major == 8 ? "basic.sm75.sm_80.cubin" : "basic.sm90.sm_90.cubin"));
  cubin.pop_back();
  CHECK_EQ(Module::from_bytes(gpu, cubin).kernel<decltype(poke)>("poke").info().name, "poke");
}

TEST_CASE("a lookup in a compressed fatbin that fails names the compression" * simulator_only()) {
  const Rig rig;
  const Module module = Module::from_bytes(rig.open(), fatbin_fixture("compressed.fatbin"));
  CHECK_REFUSED(module.kernel<void()>("idle"), missing_entry, "is compressed", "--no-compress");
  CHECK_REFUSED(module.global<int>("any"), missing_entry, "is compressed");
}

TEST_CASE("the fatbins after the first of a section are seen, and an entry in one is traced to it") {
  const std::string first = fatbin_fixture("compressed.fatbin") + std::string(8, '\0');
  const std::string second = fatbin_fixture("plain.fatbin");
  detail::ImageInfo image = detail::inspect_image(first + second + second, "section");
  REQUIRE_EQ(image.following.size(), 2);
  CHECK_EQ(image.following[1].offset, first.size() + second.size());
  image.compressed = false;
  CHECK_REFUSED(detail::entry_symbol(image, {}, "idle"), missing_entry, detail::cat("at byte ", first.size()),
                detail::cat("load the ", second.size(), " bytes"));
}

}  // namespace
}  // namespace barecuda::test
