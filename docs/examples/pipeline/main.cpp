// Times each stage of a double-buffered pipeline alone, and then all three together.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "pipeline.hpp"

namespace bc = barecuda;

namespace {

/// Returns how many batches were wrong.
std::size_t measure(const bc::Runtime<PipelineKernels>& gpu, int rounds) {
  constexpr std::size_t outputs = std::size_t{4} << 20U;
  constexpr std::size_t batches = 200;
  Pipeline pipeline(gpu, outputs, rounds);
  std::printf("%d rounds of work on each word\n", rounds);

  const auto per_batch = [&](const char* name, const auto& work) {
    pipeline.synchronize();
    const auto start = std::chrono::steady_clock::now();
    work();
    pipeline.synchronize();
    const double time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / batches;
    std::printf("%-10s %.3f ms a batch\n", name, time);
    return time;
  };
  const auto alone = [&](const char* name, void (Pipeline::*stage)(std::size_t)) {
    return per_batch(name, [&] {
      for (std::size_t batch = 0; batch < batches; ++batch) (pipeline.*stage)(batch);
    });
  };
  const double slowest = std::max({alone("upload", &Pipeline::upload), alone("compute", &Pipeline::compute),
                                   alone("readback", &Pipeline::read_back)});
  // Some hosts cannot carry both directions at full speed, and then this is the real limit.
  per_batch("both ways", [&] {
    for (std::size_t batch = 0; batch < batches; ++batch) {
      pipeline.upload(batch);
      pipeline.read_back(batch);
    }
  });

  // The host marks and checks one word of each batch, so that it is not a fourth stage.
  std::size_t wrong = 0;
  const auto mark = [](std::size_t batch, std::span<unsigned> in) {
    in[outputs - 1] = in.back() = static_cast<unsigned>(batch);
  };
  const auto check = [&](std::size_t batch, std::span<const unsigned> out) {
    wrong += out.back() == digest_pair(static_cast<unsigned>(batch), static_cast<unsigned>(batch), rounds)
                 ? 0U
                 : 1U;
  };
  const double together = per_batch("together", [&] { pipeline.run(batches, mark, check); });
  std::printf("%.3f times the slowest stage; %zu wrong batches\n", together / slowest, wrong);
  return wrong;
}

}  // namespace

int main() try {
  const auto gpu =
      bc::Runtime<PipelineKernels>::open(0, bc::Profile::driver_only(), bc::Options::from_environment());
  // On an H100 the kernel is the slowest stage of the first, and the upload of the second.
  const std::size_t wrong = measure(gpu, 2400);
  return wrong + measure(gpu, 800) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "pipeline: %s\n", error.what());
  return 1;
}
