#pragma once

#include <barecuda/dtype.hpp>
#include <barecuda/raw/cublas_lt.hpp>

#include <cstdint>

struct barecuda::raw::lt::Operation {
  ComputeType compute{};
  blas::Transpose transpose_a{};
  blas::Transpose transpose_b{};
  std::uint32_t epilogue = epilogue::none;
  const void* bias = nullptr;
};

struct barecuda::raw::lt::Layout {
  DType type{};
  std::int64_t rows = 0, columns = 0, ld = 0;
  std::int32_t batch = 1;
  std::int64_t batch_stride = 0;

  [[nodiscard]] std::int64_t span() const { return (batch - 1) * batch_stride + (columns - 1) * ld + rows; }
};

namespace barecuda::sim::cublaslt {

/// One call's column-major product, copied so that it can run later.
struct Product {
  raw::lt::Operation operation{};
  raw::lt::Layout a_layout{}, b_layout{}, c_layout{}, d_layout{};
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  void* d = nullptr;
  float alpha = 1;
  float beta = 0;
  bool tf32 = false;
  std::int64_t splits = 1;
  DType partial_type = DType::f32;  ///< Of split-K's partial sums, which pass through the workspace.
  void* workspace = nullptr;

  [[nodiscard]] std::int64_t depth() const {
    return operation.transpose_a == raw::blas::Transpose::yes ? a_layout.rows : a_layout.columns;
  }
  void operator()() const;
};

}  // namespace barecuda::sim::cublaslt
