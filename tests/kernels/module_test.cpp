#include "base/file.hpp"
#include "kernels/load_observer.hpp"
#include "support/basic.hpp"

using namespace barecuda;

namespace {

int poked_through(const Gpu& gpu, const Module& module) {
  const auto target = DeviceTensor<int>::zeros(gpu, {1});
  module.kernel<decltype(poke)>("poke").launch(gpu, {}, target);
  return target.download(gpu)[0];
}

constexpr testing::SimulatedMachine (*hopper)() = [] {
  return testing::SimulatedMachine{.devices = {{.capability = {9, 0}}}};
};

}  // namespace

TEST_CASE("an area loads once, under exactly the identity that was resolved") {
  const test::Rig rig(hopper());
  const auto gpu = rig.open<TestKernels>();
  const ArtifactId id = gpu.resolve(TestKernels::basic);
  const Module module = gpu.load(id);
  CHECK(module.info().id == id);
  CHECK_EQ(&Runtime<TestKernels>(Gpu(gpu)).load(TestKernels::basic).info(), &module.info());

  const ArtifactId other = gpu.artifacts(TestKernels::basic).front();
  REQUIRE(other != id);
  CHECK_REFUSED(gpu.load(other), identity_conflict, to_string(id), to_string(other));
  CHECK(rig.open<TestKernels>().load(other).info().id == other);

  ArtifactId unknown = id;
  unknown.sha256.assign(64, '0');
  CHECK_REFUSED(gpu.load(unknown), invalid_image, "does not embed");
  unknown.area = "basics";
  CHECK_REFUSED(gpu.load(unknown), invalid_argument, "did you mean 'basic'");
}

TEST_CASE("a lower tier or JIT can be forced, and the module says so") {
  const test::Basic basic(hopper(), {.tier_limit = Tier::sm80, .force_jit = true});
  CHECK(basic.module.info().id.tier == Tier::sm75);
  CHECK(basic.module.info().jit);
  CHECK_GT(basic.module.info().load_time.count(), 0);
  CHECK_EQ(basic.gpu.counters().jit_compiles, 1);
  if (!test::on_gpu()) return;
  const auto tier = DeviceTensor<int>::zeros(basic.gpu, {1});
  basic.module.kernel<decltype(which_tier)>("which_tier").launch(basic.gpu, {}, tier);
  CHECK_EQ(tier.download(basic.gpu)[0], 750);
}

TEST_CASE("the profile is checked at open and at load" * test::simulator_only()) {
  const test::Rig rig({.devices = {{.capability = {8, 6}}, {}}});
  CHECK_REFUSED(rig.open<TestKernels>(Profile::strict()), forbidden, "'basic'", "8.6", "'strict'");
  CHECK(Runtime<TestKernels>::probe(Profile::strict(), rig.options()).usable == std::vector{1});
  const auto gpu = Runtime<TestKernels>::open(1, Profile::strict(), rig.options());
  CHECK_REFUSED(gpu.load(gpu.artifacts(TestKernels::basic).front()), forbidden, "ptx", "'strict'");
  CHECK_REFUSED(Module::from_file(gpu, "/nonexistent.cubin"), forbidden, "only embedded images");
}

TEST_CASE("an image that the driver refuses never falls through to the next" * test::simulator_only()) {
  const test::Rig rig;
  const auto gpu = rig.open<TestKernels>();
  rig.simulator().fail("cuModuleLoadDataEx", 209);
  CHECK_REFUSED(gpu.load(TestKernels::basic), missing_tier, "209", "basic/sm75 cubin sm_80");
  CHECK_EQ(rig.simulator().calls("cuModuleLoadDataEx"), 1);
  CHECK_FALSE(gpu.load(TestKernels::basic).info().jit);
}

TEST_CASE("edited embedded bytes are refused before the driver sees them" * test::simulator_only()) {
  const test::Rig rig;
  const detail::EmbeddedArea& area = *detail::KernelSet<TestKernels>::areas()[0];
  detail::EmbeddedImage image = area.images[0];
  std::string bytes(image.begin, image.end);
  bytes[bytes.size() / 2] ^= 1;
  image.begin = bytes.data();
  image.end = bytes.data() + bytes.size();
  CHECK_REFUSED(detail::load(rig.open(), {"edited", {&image, 1}}), invalid_image, "SHA-256");
  CHECK_EQ(rig.simulator().calls("cuModuleLoadDataEx"), 0);
}

TEST_CASE("an observer hears of an embedded image once, when it loads") {
  static std::vector<ArtifactId> heard;
  const auto before =
      detail::load_observer.exchange([](const Gpu&, const ArtifactId& id) { heard.push_back(id); });
  const test::Basic basic;
  const Module again = basic.gpu.load(TestKernels::basic);
  detail::load_observer = before;
  CHECK(heard == std::vector{again.info().id});
}

TEST_CASE("outside PTX loads however it was saved") {
  const test::Basic basic;
  const std::string ptx = detail::read_file(test::basic_image("basic.sm75.ptx"));
  CHECK_EQ(poked_through(basic.gpu, Module::from_file(basic.gpu, test::basic_image("basic.sm75.ptx"))), 1);
  const std::string dressed = "\xef\xbb\xbf// caf\xc3\xa9\r\n" + ptx + "not part of the image";
  CHECK_EQ(poked_through(basic.gpu, Module::from_bytes(
                                        basic.gpu, std::string_view(dressed).substr(0, dressed.size() - 21))),
           1);
}

TEST_CASE("bad outside images are refused with their cause") {
  const test::Rig rig(hopper());
  const Gpu gpu = rig.open();
  std::string ptx = detail::read_file(test::basic_image("basic.sm75.ptx"));
  ptx.replace(ptx.find(".version 8.4"), 12, ".version 99.0");
  CHECK_REFUSED(Module::from_bytes(gpu, ptx, "new.ptx"), driver_too_old, "new.ptx", "ISA 99.0",
                to_string(gpu.driver().cuda), "Unsupported .version");

  const std::string cubin = detail::read_file(test::basic_image("basic.sm90.sm_90.cubin"));
  CHECK_REFUSED(Module::from_bytes(gpu, std::string_view(cubin).substr(0, cubin.size() / 2), "cut.cubin"),
                invalid_image, "cut.cubin");
  CHECK_REFUSED(Module::from_file(gpu, "/nonexistent.ptx"), io, "/nonexistent.ptx");
  const char* elsewhere =
      gpu.info().capability.major == 8 ? "basic.sm90.sm_90.cubin" : "basic.sm75.sm_80.cubin";
  CHECK_REFUSED(Module::from_file(gpu, test::basic_image(elsewhere)), invalid_image,
                "cannot run on compute capability");
  CHECK_REFUSED(Module::from_file(rig.open({.images = {.jit = false}}), test::basic_image("basic.sm75.ptx")),
                forbidden, "JIT");
}

TEST_CASE("a lookup checks the name and the signature") {
  const test::Basic basic;
  CHECK_REFUSED(basic.module.kernel<void()>("axpi"), missing_entry, "'basic'", "did you mean 'axpy'");
  CHECK_REFUSED((basic.module.kernel<void(float*, const float*, float)>("axpy")), signature_mismatch,
                "axpy(pointer, pointer, f32)", "axpy(i64, i64, f32, i64)");
  CHECK_REFUSED((basic.module.kernel<void(float*, const float*, float, int)>("axpy")), signature_mismatch,
                "f32, i32)", "f32, i64)");
  CHECK_REFUSED((basic.module.kernel<void(float*, const float*, int, std::size_t)>("axpy")),
                signature_mismatch, "i32, i64)");
}

TEST_CASE("a module's globals are ordered against its launches on any stream") {
  const test::Basic basic;
  const auto tally = basic.module.global<int>("tally");
  const auto step = basic.module.global<int>("step");
  const Stream other = Stream::create(basic.gpu);
  const auto out = DeviceTensor<int>::zeros(other, {1});
  step.copy_from(basic.gpu, std::vector{5});
  for (int i = 0; i < 3; ++i) basic.module.kernel<decltype(bump)>("bump").launch(other, {}, out);
  CHECK(tally.download(basic.gpu) == std::vector{15});
  CHECK_REFUSED(basic.module.global<int>("taly"), missing_entry, "did you mean 'tally'");
}

TEST_CASE("numbered variables are globals of their own") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const auto load = [&](std::string_view variables) {
    return Module::from_bytes(gpu, ".version 8.0\n.target sm_75\n.address_size 64\n.visible .global .u32 " +
                                       std::string(variables) +
                                       ";\n.visible .entry k() { st.global.u32 [a2], 1; ret; }\n");
  };
  // The driver creates only those numbered variables that the code uses.
  const Module module = load("a<3>, b");
  CHECK_EQ(module.global<unsigned>("a2").size(), 1);
  CHECK_EQ(module.global<unsigned>("b").size(), 1);
  CHECK_REFUSED(module.global<unsigned>("a3"), missing_entry, "a3");
  if (test::on_gpu()) CHECK_REFUSED(module.global<unsigned>("a1"), missing_entry, "'a1'", "left it out");
  CHECK_REFUSED(load("a<3"), invalid_image, "line 4");
  CHECK_REFUSED(load("a<100000000>"), unsupported, "65536");
}

TEST_CASE("an entry is launched early only if its code can wait") {
  const test::Rig rig({.devices = {{.capability = {9, 0}}}});
  const Gpu gpu = rig.open();
  if (gpu.info().capability.major < 9) return test::skip("dependent launch needs compute capability 9.0");
  for (const std::string target : {"75", "80", "90"}) {
    const Module module =
        Module::from_bytes(gpu, ".version 8.0\n.target sm_" + target +
                                    "\n.address_size 64\n.visible .global .b8 barecuda_dependent_k;\n"
                                    ".visible .entry k() { ret; }\n");
    CHECK_EQ(module.kernel<void()>("k").info().dependent_launch, target == "90");
  }
}
