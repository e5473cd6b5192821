// cuRAND's rules and distributions, but not its numbers.
#include <algorithm>
#include <barecuda/raw/curand.hpp>
#include <random>

#include "sim/exports.hpp"

struct curandGenerator_st {
  barecuda::raw::Stream stream = nullptr;
  unsigned long long seed = 0;
  unsigned long long offset = 0;
};

namespace barecuda::sim::curand {
namespace {

using raw::rng::Generator;
using Code = raw::rng::Status;

struct Guard {};

template <class T, class Draw>
void generate(Generator generator, T* out, std::size_t count, Draw draw) {
  const auto work = [=, start = *generator] {
    require_memory(out, count * sizeof(T));
    std::mt19937_64 engine(start.seed);
    engine.discard(start.offset);
    std::generate_n(out, count, [&engine, next = draw]() mutable { return next(engine); });
  };
  if (submit(generator->stream, work) != raw::Result::success) throw Status(Code::launch_failure);
  generator->offset += count;
}

template <class T>
void generate_uniform(Generator generator, T* out, std::size_t count) {
  generate(generator, out, count, [](std::mt19937_64& engine) {
    return static_cast<T>(static_cast<double>((engine() >> 11U) + 1) * 0x1p-53);
  });
}

template <class T>
void generate_normal(Generator generator, T* out, std::size_t count, T mean, T deviation) {
  if (count % 2 != 0) throw Status(Code::length_not_multiple);
  generate(generator, out, count, [=, unit = std::normal_distribution<T>()](std::mt19937_64& engine) mutable {
    return mean + deviation * unit(engine);
  });
}

void get_property(int which, int* value) { *value = which == 0 ? 10 : 0; }
void create(Generator* generator, raw::rng::Algorithm /*algorithm*/) { *generator = new curandGenerator_st; }
void destroy(Generator generator) { delete generator; }
void set_stream(Generator generator, raw::Stream stream) { generator->stream = stream; }
void set_seed(Generator generator, unsigned long long seed) { generator->seed = seed; }
void set_offset(Generator generator, unsigned long long offset) { generator->offset = offset; }
void uniform(Generator generator, float* out, std::size_t count) { generate_uniform(generator, out, count); }
void uniform_double(Generator generator, double* out, std::size_t count) {
  generate_uniform(generator, out, count);
}
void normal(Generator generator, float* out, std::size_t count, float mean, float deviation) {
  generate_normal(generator, out, count, mean, deviation);
}
void normal_double(Generator generator, double* out, std::size_t count, double mean, double deviation) {
  generate_normal(generator, out, count, mean, deviation);
}

}  // namespace
}  // namespace barecuda::sim::curand

namespace barecuda::raw {
namespace implementation = sim::curand;
BARECUDA_CURAND_FUNCTIONS(BARECUDA_SIM_EXPORT)
}  // namespace barecuda::raw
