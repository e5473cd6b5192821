// cuBLASLt, through which the vendor engine multiplies matrices.
#pragma once

#include <barecuda/raw/cublas.hpp>

#include <array>
#include <cstdint>

struct cublasLtContext;

// These are the same in cuBLAS 12 and 13.
// clang-format off
#define BARECUDA_CUBLAS_LT_DATA_TYPES(E) \
  E(f32, CUDA_R_32F, 0) \
  E(f16, CUDA_R_16F, 2) \
  E(bf16, CUDA_R_16BF, 14)

#define BARECUDA_CUBLAS_LT_COMPUTE_TYPES(E) \
  E(f32, CUBLAS_COMPUTE_32F, 68) \
  E(f32_pedantic, CUBLAS_COMPUTE_32F_PEDANTIC, 69) \
  E(f32_fast_tf32, CUBLAS_COMPUTE_32F_FAST_TF32, 77)

#define BARECUDA_CUBLAS_LT_EPILOGUE_BITS(E) \
  E(none, CUBLASLT_EPILOGUE_DEFAULT, 1) \
  E(relu, CUBLASLT_EPILOGUE_RELU, 2) \
  E(bias, CUBLASLT_EPILOGUE_BIAS, 4) \
  E(gelu, CUBLASLT_EPILOGUE_GELU, 32)

#define BARECUDA_CUBLAS_LT_REDUCTION_BITS(E) \
  E(in_place, CUBLASLT_REDUCTION_SCHEME_INPLACE, 1) \
  E(in_compute_type, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, 2) \
  E(in_output_type, CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE, 4)

#define BARECUDA_CUBLAS_LT_NUMERIC_BITS(E) \
  E(fma, CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA, 0x1) \
  E(tensor_cores, CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK, 0xfe) \
  E(sums_in_f16, CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_16F, 0x100) \
  E(sums_in_f32, CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_32F, 0x200) \
  E(takes_f16, CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_16F, 0x10000) \
  E(takes_bf16, CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_16BF, 0x20000)

#define BARECUDA_CUBLAS_LT_OPERATION_ATTRIBUTES(E) \
  E(transpose_a, CUBLASLT_MATMUL_DESC_TRANSA, 3) \
  E(transpose_b, CUBLASLT_MATMUL_DESC_TRANSB, 4) \
  E(epilogue, CUBLASLT_MATMUL_DESC_EPILOGUE, 7) \
  E(bias_pointer, CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8)

#define BARECUDA_CUBLAS_LT_LAYOUT_ATTRIBUTES(E) \
  E(batch_count, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 5) \
  E(batch_stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 6)

#define BARECUDA_CUBLAS_LT_PREFERENCE_ATTRIBUTES(E) \
  E(max_workspace_bytes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1) \
  E(reduction_mask, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 3) \
  E(alignment_a, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 5) \
  E(alignment_b, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 6) \
  E(alignment_c, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 7) \
  E(alignment_d, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 8)

#define BARECUDA_CUBLAS_LT_CAPABILITIES(E) \
  E(out_of_place, CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT, 4) \
  E(numerics, CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS, 15) \
  E(alignment_a, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES, 16) \
  E(alignment_b, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES, 17) \
  E(alignment_c, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES, 18) \
  E(alignment_d, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES, 19)

#define BARECUDA_CUBLAS_LT_SETTINGS(E) \
  E(id, CUBLASLT_ALGO_CONFIG_ID, 0) \
  E(tile, CUBLASLT_ALGO_CONFIG_TILE_ID, 1) \
  E(split_k, CUBLASLT_ALGO_CONFIG_SPLITK_NUM, 2) \
  E(reduction, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, 3) \
  E(swizzle, CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING, 4) \
  E(custom, CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION, 5) \
  E(stages, CUBLASLT_ALGO_CONFIG_STAGES_ID, 6) \
  E(inner_shape, CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID, 7) \
  E(cluster, CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID, 8)

#define BARECUDA_CUBLAS_LT_FUNCTIONS(X) \
  X(get_property, cublasLtGetProperty, required, blas::Status, (int, int*)) \
  X(create, cublasLtCreate, required, blas::Status, (lt::Handle*)) \
  X(destroy, cublasLtDestroy, required, blas::Status, (lt::Handle)) \
  X(operation_create, cublasLtMatmulDescCreate, required, blas::Status, \
    (lt::Operation**, lt::ComputeType, lt::DataType)) \
  X(operation_destroy, cublasLtMatmulDescDestroy, required, blas::Status, (lt::Operation*)) \
  X(operation_set, cublasLtMatmulDescSetAttribute, required, blas::Status, \
    (lt::Operation*, lt::OperationAttribute, const void*, Size)) \
  X(layout_create, cublasLtMatrixLayoutCreate, required, blas::Status, \
    (lt::Layout**, lt::DataType, std::uint64_t, std::uint64_t, std::int64_t)) \
  X(layout_destroy, cublasLtMatrixLayoutDestroy, required, blas::Status, (lt::Layout*)) \
  X(layout_set, cublasLtMatrixLayoutSetAttribute, required, blas::Status, \
    (lt::Layout*, lt::LayoutAttribute, const void*, Size)) \
  X(preference_create, cublasLtMatmulPreferenceCreate, required, blas::Status, (lt::Preference**)) \
  X(preference_destroy, cublasLtMatmulPreferenceDestroy, required, blas::Status, (lt::Preference*)) \
  X(preference_set, cublasLtMatmulPreferenceSetAttribute, required, blas::Status, \
    (lt::Preference*, lt::PreferenceAttribute, const void*, Size)) \
  X(heuristic, cublasLtMatmulAlgoGetHeuristic, required, blas::Status, \
    (lt::Handle, lt::Operation*, lt::Layout*, lt::Layout*, lt::Layout*, lt::Layout*, lt::Preference*, int, \
     lt::Estimate*, int*)) \
  X(algo_init, cublasLtMatmulAlgoInit, required, blas::Status, \
    (lt::Handle, lt::ComputeType, lt::DataType, lt::DataType, lt::DataType, lt::DataType, lt::DataType, int, \
     lt::Algo*)) \
  X(algo_check, cublasLtMatmulAlgoCheck, required, blas::Status, \
    (lt::Handle, lt::Operation*, lt::Layout*, lt::Layout*, lt::Layout*, lt::Layout*, const lt::Algo*, \
     lt::Estimate*)) \
  X(algo_capability, cublasLtMatmulAlgoCapGetAttribute, required, blas::Status, \
    (const lt::Algo*, lt::Capability, void*, Size, Size*)) \
  X(algo_get, cublasLtMatmulAlgoConfigGetAttribute, required, blas::Status, \
    (const lt::Algo*, lt::Setting, void*, Size, Size*)) \
  X(algo_set, cublasLtMatmulAlgoConfigSetAttribute, required, blas::Status, \
    (lt::Algo*, lt::Setting, const void*, Size)) \
  X(matmul, cublasLtMatmul, required, blas::Status, \
    (lt::Handle, lt::Operation*, const void*, const void*, lt::Layout*, const void*, lt::Layout*, const void*, \
     const void*, lt::Layout*, void*, lt::Layout*, const lt::Algo*, void*, Size, Stream))
// clang-format on

namespace barecuda::raw {

/// The handles, structs and enums of cublasLt.h.
namespace lt {
using Handle = cublasLtContext*;
struct Operation;
struct Layout;
struct Preference;

struct Algo {
  std::array<std::uint64_t, 8> data{};
};

struct Estimate {
  Algo algo{};
  Size workspace_bytes = 0;
  blas::Status status{};
  float waves = 0;
  std::array<int, 4> reserved{};
};

enum class DataType : int { BARECUDA_CUBLAS_LT_DATA_TYPES(BARECUDA_RAW_ENUMERATOR) };
enum class ComputeType : int { BARECUDA_CUBLAS_LT_COMPUTE_TYPES(BARECUDA_RAW_ENUMERATOR) };
enum class OperationAttribute : int { BARECUDA_CUBLAS_LT_OPERATION_ATTRIBUTES(BARECUDA_RAW_ENUMERATOR) };
enum class LayoutAttribute : int { BARECUDA_CUBLAS_LT_LAYOUT_ATTRIBUTES(BARECUDA_RAW_ENUMERATOR) };
enum class PreferenceAttribute : int { BARECUDA_CUBLAS_LT_PREFERENCE_ATTRIBUTES(BARECUDA_RAW_ENUMERATOR) };
enum class Capability : int { BARECUDA_CUBLAS_LT_CAPABILITIES(BARECUDA_RAW_ENUMERATOR) };
enum class Setting : int { BARECUDA_CUBLAS_LT_SETTINGS(BARECUDA_RAW_ENUMERATOR) };

/// The bits of `cublasLtEpilogue_t`.
namespace epilogue {
enum : std::uint32_t { BARECUDA_CUBLAS_LT_EPILOGUE_BITS(BARECUDA_RAW_ENUMERATOR) };
}
/// The bits of `cublasLtReductionScheme_t`.
namespace reduction {
enum : std::uint32_t { BARECUDA_CUBLAS_LT_REDUCTION_BITS(BARECUDA_RAW_ENUMERATOR) };
}
/// The bits of `cublasLtNumericalImplFlags_t`.
namespace numerics {
enum : std::uint64_t { BARECUDA_CUBLAS_LT_NUMERIC_BITS(BARECUDA_RAW_ENUMERATOR) };
}
}  // namespace lt

/// The cuBLASLt functions. Get the table from `raw::cublas_lt`.
struct CublasLt {
  BARECUDA_RAW_TABLE(BARECUDA_CUBLAS_LT_FUNCTIONS)
};

/// Loads the library if the profile allows it. The reference lives as long as the `Gpu`.
BARECUDA_API const CublasLt& cublas_lt(const Gpu& gpu);

}  // namespace barecuda::raw
