#include <barecuda/raw/cublas_lt.hpp>

#include <cstdlib>

#include "support/abi.hpp"
#include "support/check.hpp"

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#include <cublas_v2.h>

namespace barecuda::test {
template <>
inline constexpr bool corresponds<raw::lt::Algo, cublasLtMatmulAlgo_t> = true;
template <>
inline constexpr bool corresponds<raw::lt::Estimate, cublasLtMatmulHeuristicResult_t> = true;
// The library allocates these, and we hold only pointers to them.
template <>
constexpr bool same_abi<raw::lt::Operation, cublasLtMatmulDescOpaque_t>() {
  return true;
}
template <>
constexpr bool same_abi<raw::lt::Layout, cublasLtMatrixLayoutOpaque_t>() {
  return true;
}
template <>
constexpr bool same_abi<raw::lt::Preference, cublasLtMatmulPreferenceOpaque_t>() {
  return true;
}
}  // namespace barecuda::test

TEST_CASE("cuBLAS's and cuBLASLt's functions, constants and structs are their headers'") {
  using namespace barecuda::raw;
  int compared = 0;
  BARECUDA_CUBLAS_STATUSES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_TRANSPOSES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_MATH_MODES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_POINTER_MODES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_CUBLAS_LT_DATA_TYPES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_COMPUTE_TYPES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_EPILOGUE_BITS(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_REDUCTION_BITS(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_NUMERIC_BITS(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_OPERATION_ATTRIBUTES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_LAYOUT_ATTRIBUTES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_PREFERENCE_ATTRIBUTES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_CAPABILITIES(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_SETTINGS(ABI_ENUMERATOR)
  BARECUDA_CUBLAS_LT_FUNCTIONS(ABI_FUNCTION)
  ABI_MEMBER(lt::Estimate, algo, cublasLtMatmulHeuristicResult_t, algo)
  ABI_MEMBER(lt::Estimate, workspace_bytes, cublasLtMatmulHeuristicResult_t, workspaceSize)
  ABI_MEMBER(lt::Estimate, status, cublasLtMatmulHeuristicResult_t, state)
  ABI_MEMBER(lt::Estimate, waves, cublasLtMatmulHeuristicResult_t, wavesCount)
  CHECK_GT(compared, 90);
  CHECK_EQ(lt::epilogue::relu | lt::epilogue::bias, CUBLASLT_EPILOGUE_RELU_BIAS);
  CHECK_EQ(lt::epilogue::gelu | lt::epilogue::bias, CUBLASLT_EPILOGUE_GELU_BIAS);
}
#else
TEST_CASE("cuBLAS's and cuBLASLt's functions, constants and structs are their headers'") {
  REQUIRE_MESSAGE(std::getenv("CI") == nullptr, "CI must check the ABI");
  barecuda::test::skip("cublasLt.h was not found");
}
#endif
