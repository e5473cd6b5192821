// Eight threads mix launches, both engines, captures that work and captures that fail, drops and reopening,
// on new streams and on 150 that they share. SOAK_SECONDS keeps them at it.

#include <barecuda/barecuda.hpp>
#include <barecuda/raw/driver.hpp>
#include <cstdlib>
#include <random>
#include <thread>

#include "support/basic.hpp"
#include "support/paths.hpp"

using namespace barecuda;

namespace {

constexpr int soak_side = 16;
constexpr std::size_t soak_size = std::size_t{soak_side} * soak_side;

/// Breaks a capture of `body` in one of three ways. Returns whether that came out as an exception.
bool capture_fails(const Gpu& gpu, const Stream& stream, detail::FunctionRef<void()> body,
                   std::mt19937& random) {
  const auto flag = DeviceTensor<int>::zeros(stream, {1});
  const auto how = random() % 3;
  const auto throwing = [&] {
    body();
    throw std::logic_error("the body's own");
  };
  try {
    (void)gpu.capture([&] {
      if (how == 0) throwing();
      if (how == 1) run_while(stream, flag, throwing);
      body();
      stream.enqueue({}, [&](NativeStream native) { raw::driver(gpu).stream_synchronize(native); });
    });
  } catch (const std::logic_error&) {
    return how != 2;
  } catch (const Error& error) {
    return how == 2 && error.kind() == ErrorKind::capture;
  }
  return false;
}

/// One job, whose small whole numbers make every engine exact. Returns whether its result is right.
bool soak_job(const test::Rig& rig, const Runtime<TestKernels>& shared, const TensorView<const float>& ones,
              std::span<const Stream> streams, std::mt19937& random) {
  const auto gpu = random() % 8 == 0 ? rig.open<TestKernels>(Profile::with_libraries()) : shared;
  const auto kind = random() % 4;
  const Stream stream = kind == 0   ? Stream::create(gpu)
                        : kind == 1 ? gpu.stream()
                                    : streams[random() % streams.size()];
  const Engine engine = random() % 2 == 0 ? Engine::builtin : Engine::vendor;
  const auto value = static_cast<float>(random() % 16);
  const auto x = DeviceTensor<float>::upload(stream, std::vector(soak_size, value));
  const auto y = DeviceTensor<float>::uninitialized(gpu, {soak_size});
  const auto body = [&] {
    const auto scratch = DeviceTensor<float>::uninitialized(stream, {soak_size});
    MatmulPlanner(gpu)
        .plan({.m = soak_side, .n = soak_side, .k = soak_side, .engine = engine})
        .run(stream, x, ones, scratch);
    ConvPlanner(gpu)
        .plan({.c = soak_side, .w = soak_side, .k = soak_side, .engine = engine})
        .run(gpu, scratch, ones, y);
    gpu.load(TestKernels::basic)
        .kernel<decltype(axpy)>("axpy")
        .launch(stream, {.block = soak_size}, y, x, 1, soak_size);
  };
  if (random() % 4 == 0 && !capture_fails(gpu, stream, body, random)) return false;
  if (random() % 2 == 0) {
    body();
  } else {
    const Graph graph = gpu.capture(body);
    for (int replay = 0; replay < 3; ++replay) graph.launch(stream);
  }
  return y.download(stream) == std::vector(soak_size, value * (soak_size + 1));
}

}  // namespace

TEST_CASE("many threads get right results, and memory stays flat") {
  const test::Basic basic({.schedule_seed = 1});
  const auto gpu = basic.rig.open<TestKernels>(Profile::with_libraries());
  const auto ones = basic.upload(std::vector(soak_size, 1.0F));
  std::vector<Stream> streams;
  while (streams.size() < 150) streams.push_back(Stream::create(gpu));
  std::atomic<unsigned> seed = 0;
  std::atomic<int> wrong = 0;
  std::atomic<std::size_t> jobs = 0;
  // The threads last, since the driver keeps some 600 bytes for each one that has ever loaded a module.
  const auto work_for = [&](std::chrono::duration<double> time) {
    const auto end = std::chrono::steady_clock::now() + time;
    std::array<std::jthread, 8> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        std::mt19937 random(seed++);
        for (int job = 0; job < 12 || std::chrono::steady_clock::now() < end; ++job, ++jobs)
          wrong += soak_job(basic.rig, gpu, ones, streams, random) ? 0 : 1;
      });
    }
  };
  const auto footprint = [&] {
    gpu.trim();
    return std::array{gpu.counters().live_bytes, gpu.memory().pooled_bytes,
                      gpu.info().memory_bytes - gpu.memory().free_bytes, test::heap_bytes()};
  };
  const char* asked = std::getenv("SOAK_SECONDS");
  const std::chrono::duration<double> length(asked == nullptr ? 0 : std::stod(asked));

  work_for(length / 4);
  const auto before = footprint();
  work_for(length * 3 / 4);
  const auto after = footprint();
  CHECK_EQ(wrong.load(), 0);
  CHECK_EQ(after[0], before[0]);
  CHECK_EQ(after[1], before[1]);
  if (asked == nullptr) return;
  // Only a long run has warmed every cache and made all the library handles that eight threads can need.
  MESSAGE(jobs.load(), " jobs; device bytes ", before[2], " then ", after[2], "; heap bytes ", before[3],
          " then ", after[3]);
  CHECK_LE(after[2], before[2] + (32U << 20U));
  CHECK_LE(after[3], before[3] + (4U << 20U));
}
