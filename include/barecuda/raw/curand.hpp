// The host API of cuRAND, behind `fill_uniform` and `fill_normal`.
#pragma once

#include <barecuda/raw/driver_types.hpp>
#include <barecuda/raw/table.hpp>

struct curandGenerator_st;

// clang-format off
#define BARECUDA_CURAND_STATUSES(E) \
  E(success, CURAND_STATUS_SUCCESS, 0) \
  E(not_initialized, CURAND_STATUS_NOT_INITIALIZED, 101) \
  E(allocation_failed, CURAND_STATUS_ALLOCATION_FAILED, 102) \
  E(length_not_multiple, CURAND_STATUS_LENGTH_NOT_MULTIPLE, 105) \
  E(launch_failure, CURAND_STATUS_LAUNCH_FAILURE, 201) \
  E(preexisting_failure, CURAND_STATUS_PREEXISTING_FAILURE, 202) \
  E(initialization_failed, CURAND_STATUS_INITIALIZATION_FAILED, 203) \
  E(arch_mismatch, CURAND_STATUS_ARCH_MISMATCH, 204) \
  E(internal_error, CURAND_STATUS_INTERNAL_ERROR, 999)

#define BARECUDA_CURAND_ALGORITHMS(E) \
  E(philox, CURAND_RNG_PSEUDO_PHILOX4_32_10, 161)

#define BARECUDA_CURAND_FUNCTIONS(X) \
  X(get_property, curandGetProperty, required, rng::Status, (int, int*)) \
  X(create, curandCreateGenerator, required, rng::Status, (rng::Generator*, rng::Algorithm)) \
  X(destroy, curandDestroyGenerator, required, rng::Status, (rng::Generator)) \
  X(set_stream, curandSetStream, required, rng::Status, (rng::Generator, Stream)) \
  X(set_seed, curandSetPseudoRandomGeneratorSeed, required, rng::Status, (rng::Generator, unsigned long long)) \
  X(set_offset, curandSetGeneratorOffset, required, rng::Status, (rng::Generator, unsigned long long)) \
  X(uniform, curandGenerateUniform, required, rng::Status, (rng::Generator, float*, Size)) \
  X(uniform_double, curandGenerateUniformDouble, required, rng::Status, (rng::Generator, double*, Size)) \
  X(normal, curandGenerateNormal, required, rng::Status, (rng::Generator, float*, Size, float, float)) \
  X(normal_double, curandGenerateNormalDouble, required, rng::Status, \
    (rng::Generator, double*, Size, double, double))
// clang-format on

namespace barecuda::raw {

/// The generator handle and enums of curand.h.
namespace rng {
using Generator = curandGenerator_st*;
enum class Status : int { BARECUDA_CURAND_STATUSES(BARECUDA_RAW_ENUMERATOR) };
enum class Algorithm : int { BARECUDA_CURAND_ALGORITHMS(BARECUDA_RAW_ENUMERATOR) };
}  // namespace rng

/// The cuRAND functions that the seeded fills call.
struct Curand {
  BARECUDA_RAW_TABLE(BARECUDA_CURAND_FUNCTIONS)
};

}  // namespace barecuda::raw
