#include <barecuda/library_handle.hpp>
#include <barecuda/raw/cublas_lt.hpp>
#include <barecuda/raw/cudnn.hpp>

#include <iterator>

#include "base/os/library.hpp"
#include "base/text.hpp"
#include "math/fixture.hpp"
#include "support/paths.hpp"

namespace barecuda::test {
namespace {

struct WithLibraries {
  Rig rig;
  Gpu gpu = rig.open(Profile::with_libraries());
  MatmulPlanner products{gpu};
  ConvPlanner convolutions{gpu};
};

const Conv2d plain_conv{.c = 4, .h = 4, .w = 4, .k = 4};

TEST_CASE_FIXTURE(WithLibraries,
                  "the cuDNN rule passes over engines that break a promise" * simulator_only()) {
  CHECK_EQ(convolutions.plan(plain_conv).info().config, "cudnn-9.19 fused=0 widened=0 engine=6 knob2=0");
  const auto with_engine = [&](int index) {
    return convolutions.plan(plain_conv, "cudnn-9.19 fused=0 widened=0 engine=" + std::to_string(index));
  };
  CHECK_REFUSED(with_engine(0), unsupported, "compiles at run time");
  CHECK_REFUSED(with_engine(1), unsupported, "is not deterministic");
  for (const int index : {2, 3, 5})
    CHECK_REFUSED(with_engine(index), unsupported, "is less precise than asked");
  CHECK_REFUSED(with_engine(4), unsupported, "over the workspace cap");
  CHECK_REFUSED(with_engine(99), unsupported, "does not fit this convolution");
  CHECK(with_engine(7).info().source == PlanSource::caller);
  Conv2d tf32 = plain_conv;
  tf32.math = Math::tf32;
  CHECK(mentions(convolutions.plan(tf32).info(), "engine=5"));
}

TEST_CASE_FIXTURE(WithLibraries, "cuDNN gets a depthwise layer unfused, and a large RGB image padded") {
  Conv2d spec{.c = 8,
              .h = 6,
              .w = 5,
              .k = 8,
              .r = 3,
              .s = 3,
              .groups = 8,
              .layout = Layout::nhwc,
              .type = DType::f16,
              .bias = true};
  CHECK(mentions(convolutions.plan(spec).info(), "fused=0"));

  spec.c = 3;
  spec.groups = 1;
  spec.filter_layout = Layout::nchw;
  CHECK_FALSE(mentions(convolutions.plan(spec).info(), "padded"));
  const std::vector<std::string> configs = convolutions.candidates(spec);
  const auto padded = std::ranges::find_if(
      configs, [](const std::string& config) { return config.find("padded=1") != std::string::npos; });
  REQUIRE(padded != configs.end());
  const Trial trial(gpu, spec);
  trial.run(gpu, convolutions.plan(spec, *padded));
  CHECK_EQ(trial.error(gpu), "");

  spec.h = spec.w = 2000;
  CHECK(mentions(convolutions.plan(spec).info(), "a copy pads the operands to four channels"));
  spec.c = 5;
  CHECK_REFUSED(convolutions.plan(spec, *padded), unsupported, "other steps or types");
}

TEST_CASE_FIXTURE(WithLibraries, "cuDNN may compile for a depthwise layer alone" * simulator_only()) {
  try {
    gpu.prepare(Library::nvrtc);
  } catch (const Error&) {
    return skip("it needs NVRTC, which is not installed");
  }
  const std::string compiled = "cudnn-9.19 fused=0 widened=0 engine=0";
  Conv2d spec = plain_conv;
  spec.groups = spec.c;
  CHECK_EQ(convolutions.plan(spec).info().config, compiled);
  const ConvPlanner without_nvrtc(rig.open({.libraries = {Library::cudnn}, .engine = Engine::vendor}));
  CHECK_REFUSED(without_nvrtc.plan(spec, compiled), unsupported, "compiles at run time");
  spec.groups = 2;
  CHECK_REFUSED(convolutions.plan(spec, compiled), unsupported, "compiles at run time");
}

TEST_CASE("cuDNN without NVRTC compiles nothing at run time") {
  if (ran_alone()) return;
  const Rig rig;
  const Gpu gpu = rig.open({.libraries = {Library::cudnn}, .engine = Engine::vendor});
  const ConvPlanner planner(gpu);
  for (const auto& [output, groups] : {std::pair{DType::f16, 1}, {DType::f32, 1}, {DType::f16, 16}}) {
    const Conv2d spec{.c = 16,
                      .h = 8,
                      .w = 8,
                      .k = 16,
                      .r = groups == 1 ? 1 : 7,
                      .s = groups == 1 ? 1 : 7,
                      .groups = groups,
                      .layout = Layout::nhwc,
                      .type = DType::f16,
                      .output_type = output,
                      .residual = true,
                      .activation = Activation::relu};
    const Trial trial(gpu, spec);
    for (const std::string& config : planner.candidates(spec)) trial.run(gpu, planner.plan(spec, config));
    CHECK_EQ(trial.error(gpu), "");
  }
  const std::string maps = detail::join(detail::os::open_libraries());
  CHECK_EQ(maps.find("nvrtc"), std::string::npos);
}

TEST_CASE_FIXTURE(WithLibraries, "a configuration of another release, or a damaged one, is refused") {
  const Matmul product{.m = 8, .n = 8, .k = 8};
  const auto check = [](const auto& planner, const auto& spec) {
    const std::string good = planner.plan(spec).info().config;
    CHECK_EQ(planner.plan(spec, good).info().config, good);
    std::string upgraded = good;
    upgraded.insert(good.find('-') + 1, "1");
    CHECK_REFUSED(planner.plan(spec, upgraded), unsupported, "is not for", "tune again");
    CHECK_REFUSED(planner.plan(spec, ""), unsupported, "is not for");
    for (const std::string& bad : {good + " ", good + " x=1", good + "x", good.substr(0, good.find(' ')),
                                   good + "99999999999999999999"}) {
      CHECK_REFUSED(planner.plan(spec, bad), unsupported, "is malformed");
    }
  };
  check(products, product);
  check(convolutions, plain_conv);
}

TEST_CASE_FIXTURE(WithLibraries,
                  "a stored cuBLASLt algorithm must keep the rule's promises" * simulator_only()) {
  const auto with = [&](const std::string& settings) {
    return products.plan(
        {.m = 8, .n = 8, .k = 8, .type = DType::f16},
        "cublasLt-13.1 fused=1 " + settings + " swizzle=0 custom=0 stages=0 inner=0 cluster=0");
  };
  CHECK_EQ(with("algo=2 tile=1 split=2 reduction=2").info().workspace_bytes, 512);
  CHECK_REFUSED(with("algo=2 tile=1 split=2 reduction=4"), unsupported, "reduces in less than FP32");
  CHECK_REFUSED(with("algo=1 tile=1 split=0 reduction=0"), unsupported, "needs more alignment");
  CHECK_REFUSED(with("algo=2 tile=9 split=0 reduction=0"), unsupported, "does not fit this product");
  CHECK_REFUSED(with("algo=2 tile=1 split=9999999 reduction=2"), unsupported, "over the workspace cap");
  CHECK_REFUSED(with("algo=77 tile=1 split=0 reduction=0"), unsupported, "is no algorithm");
}

TEST_CASE_FIXTURE(WithLibraries,
                  "where cuBLASLt cannot fuse, a kernel follows and the plan says so" * simulator_only()) {
  const Matmul spec{.m = 3, .n = 8, .k = 8, .beta = 1, .bias = true, .activation = Activation::relu};
  constexpr int not_supported = 15;
  rig.simulator().fail("cublasLtMatmulAlgoGetHeuristic", not_supported);
  rig.simulator().fail("cublasLtMatmulAlgoGetHeuristic", not_supported, 1);
  const MatmulPlan plan = products.plan(spec);
  CHECK(mentions(plan.info(), "a second kernel applies the bias and relu"));
  const Trial trial(gpu, spec);
  trial.run(gpu, plan);
  CHECK_EQ(trial.error(gpu), "");
}

TEST_CASE_FIXTURE(WithLibraries,
                  "a product that cuBLASLt cannot do is refused with the reason" * simulator_only()) {
  for (std::uint64_t call = 0; call < 20; ++call) rig.simulator().fail("cublasLtMatmulAlgoCheck", 15, call);
  CHECK_REFUSED(products.plan({.m = 3, .n = 5, .k = 7}), unsupported,
                "no algorithm for the fp32 product 3x5x7", "does not fit this product", "Engine::builtin");
}

TEST_CASE_FIXTURE(WithLibraries,
                  "a library's failure names the call and steers no choice" * simulator_only()) {
  const Matmul spec{.m = 2, .n = 2, .k = 2};
  const Trial trial(gpu, spec);
  rig.simulator().fail("cublasLtMatmul", 13);
  CHECK_REFUSED(trial.run(gpu, products.plan(spec)), library, "cublasLtMatmul",
                "CUBLAS_STATUS_EXECUTION_FAILED");
  trial.run(gpu, products.plan(spec));
  CHECK_EQ(trial.error(gpu), "");

  int failures = 0;
  for (std::uint64_t skip = 0;; ++skip, ++failures) {
    rig.simulator().fail("cudnnBackendFinalize", 4004, skip);
    const std::string outcome = refusal_problem([&] { static_cast<void>(convolutions.plan(plain_conv)); },
                                                ErrorKind::out_of_memory, {"cudnnBackendFinalize"});
    if (rig.simulator().cancel_failures()) break;
    REQUIRE_EQ(outcome, "");
  }
  CHECK_GT(failures, 5);
  CHECK(mentions(convolutions.plan(plain_conv).info(), "engine=6 knob2=0"));
}

TEST_CASE_FIXTURE(WithLibraries, "plans are cached and the cache is bounded") {
  const auto plan_lengths = [&](int first, int last) {
    for (int length = first; length < last; ++length) {
      static_cast<void>(products.plan({.m = length, .n = 8, .k = 8}));
      static_cast<void>(convolutions.plan({.c = 8, .w = length, .k = 8, .bias = true}));
    }
  };
  const auto held = [&]() -> std::int64_t {
    if (on_gpu()) return static_cast<std::int64_t>(heap_bytes());
    return static_cast<std::int64_t>(rig.simulator().calls("cudnnBackendCreateDescriptor") -
                                     rig.simulator().calls("cudnnBackendDestroyDescriptor"));
  };
  const PlanInfo* first = &products.plan({.m = 1, .n = 8, .k = 8}).info();
  CHECK_EQ(&MatmulPlanner(gpu).plan({.m = 1, .n = 8, .k = 8, .alpha = 2}).info(), first);
  plan_lengths(1, 550);
  const std::int64_t full = held();
  plan_lengths(550, on_gpu() ? 2000 : 700);
  CHECK_LE(held() - full, on_gpu() ? 32 << 20 : 0);
}

TEST_CASE_FIXTURE(WithLibraries, "a borrowed cuBLAS handle works through the gate, in a capture too") {
  const auto x = DeviceTensor<float>::upload(gpu, std::vector<float>{3}),
             y = DeviceTensor<float>::zeros(gpu, {1});
  const Graph graph = gpu.capture([&] {
    const LibraryHandle handle = LibraryHandle::borrow(gpu, Library::cublas);
    const auto workspace = DeviceTensor<std::uint8_t>::uninitialized(gpu, {1 << 20});
    const raw::Cublas& cublas = raw::cublas(gpu);
    gpu.stream().enqueue({reads(x), writes(y), writes(workspace)}, [&](NativeStream native) {
      using namespace raw::blas;
      const float one = 1;
      handle.bind(native);
      CHECK(cublas.set_workspace(handle.get<Handle>(), workspace.data(), workspace.size()) ==
            Status::success);
      CHECK(cublas.sgemm(handle.get<Handle>(), Transpose::no, Transpose::no, 1, 1, 1, &one, x.data(), 1,
                         x.data(), 1, &one, y.data(), 1) == Status::success);
    });
  });
  graph.launch(gpu);
  graph.launch(gpu);
  CHECK_EQ(y.download(gpu)[0], 18);
}

TEST_CASE("handles are pooled until they are released") {
  const Rig rig;
  release_library_handles();
  std::optional<Gpu> gpu = rig.open(Profile::with_libraries());
  void* const first = LibraryHandle::borrow(*gpu, Library::cudnn).get<void*>();
  std::optional loan = LibraryHandle::borrow(*gpu, Library::cudnn);
  CHECK_EQ(loan->get<void*>(), first);
  CHECK_NE(LibraryHandle::borrow(*gpu, Library::cudnn).get<void*>(), first);
  CHECK_REFUSED(LibraryHandle::borrow(*gpu, Library::nvrtc), invalid_argument, "nvrtc has no pooled handle");
  CHECK_REFUSED(LibraryHandle::borrow(rig.open(), Library::cublas), forbidden, "cublas");
  gpu.reset();
  CHECK_EQ(release_library_handles(), 0);
  loan.reset();
  CHECK_EQ(release_library_handles(), 2);
  CHECK_EQ(release_library_handles(), 0);
}

}  // namespace
}  // namespace barecuda::test
