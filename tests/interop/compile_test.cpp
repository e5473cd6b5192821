// NVRTC and nvJitLink need no GPU, so these cases use the real ones on the simulator too, where they are
// installed.
#include <barecuda/communicator.hpp>
#include <barecuda/compile.hpp>
#include <barecuda/random.hpp>
#include <barecuda/tensor.hpp>

#include "kernels/image/image.hpp"
#include "support/alone.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

using Output = CompileOptions::Output;

const Code whole_source{"answer.cu", R"(#include "value.h"
    extern "C" __global__ void answer(int* out) { int unused; *out = VALUE * FACTOR; })"};
const Code caller_source{
    "caller.cu",
    R"(__device__ int value(); extern "C" __global__ void answer(int* out) { *out = value(); })"};
const Code callee_source{"callee.cu", "__device__ int value() { return 42; }"};

struct Compiling {
  Rig rig;
  Gpu gpu = rig.open({.libraries = {Library::nvrtc, Library::nvjitlink}});
  TempDir folder{};
  CompileOptions options{.flags = {"-DFACTOR=2"},
                         .headers = {{"value.h", "#define VALUE 21"}},
                         .cache_folder = folder.path() / "cache"};

  [[nodiscard]] bool installed() const {
    try {
      gpu.prepare(Library::nvrtc);
      gpu.prepare(Library::nvjitlink);
      return true;
    } catch (const Error& error) {
      if (on_gpu() || error.kind() != ErrorKind::library_not_found) throw;
      skip("it needs NVRTC and nvJitLink, which are not installed");
      return false;
    }
  }

  /// The simulator takes the image, but only a GPU runs it.
  void check_answer(const Compiled& compiled) const {
    const auto kernel =
        Module::from_bytes(gpu, compiled.code.bytes, compiled.code.name).kernel<void(int*)>("answer");
    CHECK_EQ(kernel.info().name, "answer");
    if (!on_gpu()) return;
    const auto out = DeviceTensor<int>::zeros(gpu, {1});
    kernel.launch(gpu, {}, out);
    CHECK_EQ(out.download(gpu)[0], 42);
  }
};

TEST_CASE_FIXTURE(Compiling,
                  "compiled code runs, and comes from the cache until something that it depends on changes") {
  if (!installed()) return;
  const Compiled first = compile(gpu, whole_source, options);
  CHECK_FALSE(first.from_cache);
  CHECK_NE(first.log.find("unused"), std::string::npos);
  check_answer(first);
  const Compiled second = compile(gpu, whole_source, options);
  CHECK(second.from_cache);
  CHECK_EQ(second.log, first.log);
  check_answer(second);

  const auto misses = [&] { return !compile(gpu, whole_source, options).from_cache; };
  options.flags = {"-DFACTOR=3"};
  CHECK(misses());
  options.headers[0].bytes += "0";
  CHECK(misses());
  options.target = Target::parse("sm_90a");
  CHECK_EQ(to_string(detail::inspect_image(compile(gpu, whole_source, options).code.bytes, "").target),
           "sm_90a");
  options.headers.clear();
  options.include_folders = {folder.write("include/value.h", "#define VALUE 1").parent_path()};
  CHECK(misses());
  CHECK_FALSE(misses());
  folder.write("include/value.h", "#define VALUE 10");
  CHECK(misses());
}

TEST_CASE_FIXTURE(Compiling, "a second process takes the code from the cache") {
  if (!installed()) return;
  const char* parents_cache = std::getenv("BARECUDA_TEST_CACHE");
  if (parents_cache != nullptr) options.cache_folder = parents_cache;
  const Compiled compiled = compile(gpu, whole_source, options);
  check_answer(compiled);
  CHECK_EQ(compiled.from_cache, parents_cache != nullptr);
  if (parents_cache != nullptr) return;

  const Outcome child =
      run_case({"BARECUDA_TEST_CACHE=" + options.cache_folder.string()}, "a second process*");
  CHECK_MESSAGE((child.status == 0 && child.says("| 1 passed")), child.output);
}

TEST_CASE_FIXTURE(Compiling, "PTX, relocatable cubins and LTO-IR link") {
  if (!installed()) return;
  for (const Output output : {Output::ptx, Output::cubin, Output::lto_ir}) {
    const CompileOptions relocatable{.output = output, .flags = {"-rdc=true"}};
    const std::vector inputs{compile(gpu, caller_source, relocatable).code,
                             compile(gpu, callee_source, relocatable).code};
    check_answer(link(gpu, inputs, {.cache_folder = folder.path()}));
    CHECK(link(gpu, inputs, {.cache_folder = folder.path()}).from_cache);
  }
}

TEST_CASE_FIXTURE(Compiling, "a failure to compile or link carries the log") {
  if (!installed()) return;
  CHECK_REFUSED(compile(gpu, {"bad.cu", "\nint x = y;"}), library, "NVRTC_ERROR_COMPILATION", "bad.cu(2)",
                "undefined");
  CHECK_REFUSED(compile(gpu, callee_source, {.flags = {"--nonsense"}}), library, "INVALID_OPTION",
                "--nonsense");
  CHECK_REFUSED(compile(gpu, callee_source, {.flags = {"-I/usr/include"}}), invalid_argument,
                "include_folders");
  CHECK_REFUSED(compile(gpu, callee_source, {.flags = {"-arch=sm_80"}}), invalid_argument,
                "CompileOptions::target");
  CHECK_REFUSED(compile(gpu, callee_source, {.flags = {"-dlto"}}), invalid_argument,
                "CompileOptions::output");

  Code caller = compile(gpu, caller_source, {.flags = {"-rdc=true"}}).code;
  CHECK_REFUSED(link(gpu, {caller}), library, "nvJitLinkComplete", "_Z5valuev");
  CHECK_REFUSED(link(gpu, {caller}, {.flags = {"-nonsense"}}), library, "nvJitLinkCreate", "-nonsense");
  CHECK_REFUSED(link(gpu, {}), invalid_argument, "nothing to link");
  caller.bytes.resize(caller.bytes.size() / 2);
  CHECK_REFUSED(link(gpu, {caller}), invalid_image, "caller.cu is truncated");
}

TEST_CASE("compilers that are older than the GPU make what still runs on it" * simulator_only()) {
  // No compiler knows 8.5, a later member of a family, nor 19.0, which has none.
  for (const ComputeCapability capability : {ComputeCapability{8, 5}, ComputeCapability{19, 0}}) {
    const Compiling on{Rig({.devices = {{.capability = capability}}})};
    if (!on.installed()) return;
    const auto format = capability.major == 8 ? ImageFormat::cubin : ImageFormat::ptx;
    for (const bool cached : {false, true}) {
      const Compiled compiled = compile(on.gpu, whole_source, on.options);
      CHECK_EQ(compiled.from_cache, cached);
      CHECK(detail::inspect_image(compiled.code.bytes, "").format == format);
      CHECK_NE(compiled.log.find("does not know"), std::string::npos);
      on.check_answer(compiled);
    }
    const Target own{10 * capability.major + capability.minor};
    CHECK_REFUSED(compile(on.gpu, callee_source, {.target = own}), library, "INVALID_OPTION");
    if (format == ImageFormat::ptx) continue;
    for (const Output output : {Output::ptx, Output::cubin, Output::lto_ir}) {
      const CompileOptions relocatable{.output = output, .flags = {"-rdc=true"}};
      on.check_answer(link(on.gpu, {compile(on.gpu, caller_source, relocatable).code,
                                    compile(on.gpu, callee_source, relocatable).code}));
    }
  }
}

TEST_CASE("driver-only refuses each of these libraries before any file is looked up") {
  const Rig rig;
  Options absent;
  for (const Library library : {Library::nvrtc, Library::nvjitlink, Library::nccl, Library::curand}) {
    absent.library_paths.push_back({library, "/no/such/file"});
  }
  const Gpu gpu = rig.open(Profile::driver_only(), absent);
  CHECK_REFUSED(compile(gpu, callee_source), forbidden, "driver-only", "nvrtc");
  CHECK_REFUSED(link(gpu, {callee_source}), forbidden, "nvJitLink");
  CHECK_REFUSED(CommunicatorId::create(gpu), forbidden, "nccl");
  CHECK_REFUSED(Communicator::join(gpu, {}, 0, 1), forbidden, "nccl");
  CHECK_REFUSED(fill_uniform(gpu, {}, 1), forbidden, "curand");
}

}  // namespace
}  // namespace barecuda::test
