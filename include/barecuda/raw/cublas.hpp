// The classic cuBLAS API, for applications that borrow a `LibraryHandle`. barecuda's own products go through
// cuBLASLt.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/raw/driver_types.hpp>
#include <barecuda/raw/table.hpp>

struct cublasContext;

// clang-format off
#define BARECUDA_CUBLAS_STATUSES(E) \
  E(success, CUBLAS_STATUS_SUCCESS, 0) \
  E(not_initialized, CUBLAS_STATUS_NOT_INITIALIZED, 1) \
  E(alloc_failed, CUBLAS_STATUS_ALLOC_FAILED, 3) \
  E(invalid_value, CUBLAS_STATUS_INVALID_VALUE, 7) \
  E(arch_mismatch, CUBLAS_STATUS_ARCH_MISMATCH, 8) \
  E(mapping_error, CUBLAS_STATUS_MAPPING_ERROR, 11) \
  E(execution_failed, CUBLAS_STATUS_EXECUTION_FAILED, 13) \
  E(internal_error, CUBLAS_STATUS_INTERNAL_ERROR, 14) \
  E(not_supported, CUBLAS_STATUS_NOT_SUPPORTED, 15)

#define BARECUDA_CUBLAS_TRANSPOSES(E) \
  E(no, CUBLAS_OP_N, 0) \
  E(yes, CUBLAS_OP_T, 1)

#define BARECUDA_CUBLAS_MATH_MODES(E) \
  E(standard, CUBLAS_DEFAULT_MATH, 0) \
  E(pedantic, CUBLAS_PEDANTIC_MATH, 2) \
  E(tf32, CUBLAS_TF32_TENSOR_OP_MATH, 3)

#define BARECUDA_CUBLAS_POINTER_MODES(E) \
  E(host, CUBLAS_POINTER_MODE_HOST, 0) \
  E(device, CUBLAS_POINTER_MODE_DEVICE, 1)

#define BARECUDA_CUBLAS_FUNCTIONS(X) \
  X(get_property, cublasGetProperty, required, blas::Status, (int, int*)) \
  X(create, cublasCreate_v2, required, blas::Status, (blas::Handle*)) \
  X(destroy, cublasDestroy_v2, required, blas::Status, (blas::Handle)) \
  X(set_stream, cublasSetStream_v2, required, blas::Status, (blas::Handle, Stream)) \
  X(set_workspace, cublasSetWorkspace_v2, required, blas::Status, (blas::Handle, void*, Size)) \
  X(set_math_mode, cublasSetMathMode, required, blas::Status, (blas::Handle, blas::MathMode)) \
  X(set_pointer_mode, cublasSetPointerMode_v2, required, blas::Status, (blas::Handle, blas::PointerMode)) \
  X(sgemm, cublasSgemm_v2, required, blas::Status, \
    (blas::Handle, blas::Transpose, blas::Transpose, int, int, int, const float*, const float*, int, \
     const float*, int, const float*, float*, int))
// clang-format on

namespace barecuda {
class Gpu;
}

namespace barecuda::raw {

/// The handle and enums of cublas_api.h.
namespace blas {
using Handle = cublasContext*;
enum class Status : int { BARECUDA_CUBLAS_STATUSES(BARECUDA_RAW_ENUMERATOR) };
enum class Transpose : int { BARECUDA_CUBLAS_TRANSPOSES(BARECUDA_RAW_ENUMERATOR) };
enum class MathMode : int { BARECUDA_CUBLAS_MATH_MODES(BARECUDA_RAW_ENUMERATOR) };
enum class PointerMode : int { BARECUDA_CUBLAS_POINTER_MODES(BARECUDA_RAW_ENUMERATOR) };
}  // namespace blas

/// The cuBLAS functions. Get the table from `raw::cublas`.
struct Cublas {
  BARECUDA_RAW_TABLE(BARECUDA_CUBLAS_FUNCTIONS)
};

/// Loads the library if the profile allows it. The reference lives as long as the `Gpu`.
BARECUDA_API const Cublas& cublas(const Gpu& gpu);

}  // namespace barecuda::raw
