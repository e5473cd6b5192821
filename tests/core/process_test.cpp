#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <cstdlib>
#include <thread>

#include "core/core.hpp"
#include "support/alone.hpp"
#include "support/basic.hpp"

using namespace barecuda;

namespace {

DeviceTensor<int> global_tensor;
thread_local DeviceTensor<int> per_thread_tensor;

}  // namespace

TEST_CASE("after a fault, later calls fail fast with the first error") {
  if (test::ran_alone()) return;
  const test::Basic basic;
  const auto x = basic.upload<float>({1});
  CHECK_FALSE(basic.gpu.health().has_value());
  basic.module.kernel<decltype(poke)>("poke").launch(basic.gpu, {}, nullptr);
  CHECK_REFUSED(basic.gpu.synchronize(), device_fault, "cuStreamSynchronize", "700", "must restart");
  CHECK_REFUSED(basic.add(basic.gpu, x, x), device_fault, "cuStreamSynchronize");
  CHECK_REFUSED(basic.rig.open(), device_fault, "cuStreamSynchronize");
  CHECK_EQ(basic.gpu.health()->status_name(), "CUDA_ERROR_ILLEGAL_ADDRESS");
}

TEST_CASE("waiting after each launch names the kernel that faulted") {
  if (test::ran_alone()) return;
  const test::Basic basic({}, {.tracing = {.wait_after_launch = true}});
  CHECK_REFUSED(basic.module.kernel<decltype(poke)>("poke").launch(basic.gpu, {}, nullptr), device_fault,
                "in 'poke'");
}

#ifndef _WIN32
TEST_CASE("a forked child is refused and exits cleanly, and the parent carries on") {
  if (test::ran_alone()) return;
  std::optional<test::Basic> basic(std::in_place);
  global_tensor = basic->upload<int>({4});
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child == 0) {
    const auto is_forked = [](auto action) {
      return test::refusal_problem(action, ErrorKind::forked, {"forked"}).empty();
    };
    const bool refused =
        is_forked([&] { global_tensor.fill(basic->gpu, 0); }) && is_forked([&] { (void)basic->rig.open(); });
    basic.reset();
    std::exit(refused ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK_EQ(status, 0);
  CHECK_EQ(global_tensor.download(basic->gpu)[0], 4);
}
#endif

TEST_CASE("global and thread_local tensors are harmless at exit") {
  if (test::ran_alone()) return;
  static const test::Basic basic;
  global_tensor = basic.upload<int>({1});
  per_thread_tensor = basic.upload<int>({2});
  std::thread([] { per_thread_tensor = basic.upload<int>({3}); }).join();
  CHECK_EQ(per_thread_tensor.download(basic.gpu)[0], 2);
}

TEST_CASE("fifty opens and closes give everything back") {
  if (test::ran_alone()) return;
  const test::Rig rig;
  // On a GPU this keeps the context, whose creation takes most of a second; the pool still goes each time.
  const auto context = test::on_gpu() ? detail::state_of(rig.open()).shared_context() : nullptr;
  std::size_t first_free = 0;
  for (int cycle = 0; cycle < 50; ++cycle) {
    const auto gpu = rig.open<TestKernels>();
    if (cycle == 1) first_free = gpu.memory().free_bytes;
    if (cycle > 1) CHECK_GE(gpu.memory().free_bytes, first_free);
    const Stream stream = Stream::create(gpu);
    const auto x = DeviceTensor<int>::zeros(stream, {1 << 16});
    gpu.capture([&] { gpu.load(TestKernels::basic).kernel<decltype(poke)>("poke").launch(gpu, {}, x); })
        .launch(gpu);
    CHECK_EQ(x.download(stream)[0], 1);
  }
  if (!test::on_gpu()) CHECK(rig.simulator().census() == testing::Census());
}
