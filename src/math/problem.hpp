#pragma once

#include <barecuda/conv.hpp>
#include <barecuda/matmul.hpp>

#include <compare>
#include <cstdint>
#include <string>

// Specs, checked and with every default filled in. Sizes and strides are in elements.
namespace barecuda::detail {

/// Types and the steps after the sum: `activation(sum + residual + bias)`.
struct Arithmetic {
  DType type = DType::f32;         ///< f32, f16 or bf16.
  DType output_type = DType::f32;  ///< `type` or f32; the bias and the residual have it too.
  Math math = Math::fp32;          ///< Always fp32 for 16-bit types.
  bool bias = false;
  bool residual = false;  ///< For a product: beta is not 0.
  Activation activation = Activation::none;
  friend auto operator<=>(const Arithmetic&, const Arithmetic&) = default;
};

/// `row` is at least the stored row's length. The stride of a batch axis of extent 1 is 0.
struct CheckedStrides {
  std::int64_t row = 0;
  std::int64_t outer = 0;
  std::int64_t inner = 0;
  friend auto operator<=>(const CheckedStrides&, const CheckedStrides&) = default;
};

/// Batch axes that can be one are merged, and a lone axis is `inner`: `outer > 1` means two real axes.
struct MatmulProblem {
  std::int64_t m = 0, n = 0, k = 0;
  bool a_transposed = false;  ///< Stored k x m.
  bool b_transposed = false;  ///< Stored n x k.
  std::int64_t outer = 1, inner = 1;
  CheckedStrides a{}, b{}, out{};  ///< No two outputs share an address.
  Arithmetic arithmetic{};
  /// Both 0 unless pinned. Then a configuration must build for every `m` in the range, and give a row the
  /// same bits at each. `choose` and `candidates` see `m == max_rows`; `build` sees the real `m`.
  std::int64_t min_rows = 0, max_rows = 0;
  friend auto operator<=>(const MatmulProblem&, const MatmulProblem&) = default;
};

/// All tensors are dense. Every field, and each tensor's element count, is below 2^31.
struct ConvProblem {
  std::int64_t n = 0, c = 0, h = 0, w = 0;
  std::int64_t k = 0, r = 0, s = 0;
  std::int64_t p = 0, q = 0;  ///< The output's height and width.
  std::int64_t stride_h = 1, stride_w = 1;
  std::int64_t pad_h = 0, pad_w = 0;
  std::int64_t dilation_h = 1, dilation_w = 1;
  std::int64_t groups = 1;
  Layout layout = Layout::nchw;
  Layout filter_layout = Layout::nchw;  ///< As the caller holds it, before `Routine::prepare`.
  Arithmetic arithmetic{};
  friend auto operator<=>(const ConvProblem&, const ConvProblem&) = default;
};

/// Refuses types and modes that no engine takes.
void check_arithmetic(const Arithmetic& arithmetic, std::string_view operation);

/// These throw `invalid_argument`, or `unsupported` for a convolution over the size limit.
MatmulProblem resolve(const Matmul& spec);
ConvProblem resolve(const Conv2d& spec);

/// "fp32", "tf32", "tf32x3", "fp16" or "bf16".
std::string_view precision_name(const Arithmetic& arithmetic) noexcept;

/// Everything but the precision and a product's `m`, as stable text for tuning files: "4096x1024 nt bias".
std::string to_string(const Arithmetic& arithmetic);
std::string to_string(const MatmulProblem& problem);
std::string to_string(const ConvProblem& problem);

}  // namespace barecuda::detail
