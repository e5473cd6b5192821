// Quantised weights in GGUF's block formats, FP8 or INT8, and the operations that take them.
#pragma once

#include <barecuda/any_view.hpp>
#include <barecuda/ops/linear.hpp>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

namespace barecuda {

namespace detail {
struct QuantizedMatrix;
}

/// GGUF's formats, in which a row is a run of blocks, each with its own scales. The first digit is the bits
/// of a weight. `q8_0`, `q4_0` and `q5_0` have blocks of 32 weights with a scale, to which `q4_1` and `q5_1`
/// add an offset. `q4_k`, `q5_k` and `q6_k` have blocks of 256.
enum class BlockFormat { q8_0, q4_0, q4_1, q5_0, q5_1, q4_k, q5_k, q6_k };

/// How many `weights` one block holds, and how many `bytes` it takes in a GGUF file.
struct BlockSize {
  std::size_t weights = 0;
  std::size_t bytes = 0;
};

/// The format's name. It is empty for a value that is no enumerator.
BARECUDA_API std::string_view to_string(BlockFormat format) noexcept;
/// The size of one block. Both fields are 0 for a value that is no enumerator.
BARECUDA_API BlockSize block_size(BlockFormat format) noexcept;

/// How `QuantizedWeights::from_codes` matches scales to codes.
struct CodesOptions {
  /// The rows and columns that share a scale, such as {128, 128}. The columns are a multiple of 32, and the
  /// last block along each axis may be cut short. Leave it out for one scale, or one for each row.
  Shape block{};
};

/// An [n, k] matrix on the device, in a layout made for the tensor cores. It holds exactly the values of its
/// source, which may be dropped once it is made. It never changes, and copies of it share the memory.
/// k is a multiple of 32. Making one allocates, so it belongs outside a capture.
class BARECUDA_API QuantizedWeights {
 public:
  /// The most matrices that `join` takes, counting those that were joined before.
  static constexpr std::size_t max_parts = 8;

  /// An empty matrix, of shape [0, 0].
  QuantizedWeights() = default;

  /// Makes a matrix from `u8` bytes on the device, laid out as a GGUF file stores one of that `shape`. The
  /// view may have any shape of the right size.
  static QuantizedWeights from_blocks(const Stream& stream, const AnyView& blocks, BlockFormat format,
                                      const Shape& shape);
  /// Makes the matrix of `codes` times `scales`. The codes are [n, k], and `i8` or `f8_e4m3`. The scales are
  /// floating, and are one element, [n], [n, 1], or a matrix with an element for each block.
  static QuantizedWeights from_codes(const Stream& stream, const AnyView& codes, const AnyView& scales,
                                     const CodesOptions& options = {});

  /// @{
  /// Stacks the rows of the parts, as for packed q, k and v, or for a gate and its up projection. It copies
  /// nothing, and the formats may differ. The parts share k, and all but the last have a multiple of 16 rows.
  static QuantizedWeights join(std::span<const QuantizedWeights> parts);
  static QuantizedWeights join(std::initializer_list<QuantizedWeights> parts) {
    return join(std::span(parts.begin(), parts.size()));
  }
  /// @}

  /// [n, k], which counts weights and not bytes.
  [[nodiscard]] Shape shape() const;
  /// Whether it holds no weights, as after default construction.
  [[nodiscard]] bool empty() const { return shape().size() == 0; }
  /// The device memory that it holds.
  [[nodiscard]] std::size_t bytes() const noexcept;

 private:
  friend detail::QuantizedMatrix;
  std::shared_ptr<const detail::QuantizedMatrix> matrix_;
};

namespace ops {

/// Rounds floating `weights` of [n, k] to `q8_0`, `q4_0`, `q4_1`, `q5_0` or `q5_1`, as GGUF's writers do.
/// Those have an FP16 scale for each 32 weights.
[[nodiscard]] BARECUDA_API QuantizedWeights quantize(const Stream& stream, const AnyView& weights,
                                                     BlockFormat format);

/// Writes the weights to a dense matrix. `out` is [n, k]. Each value is worked out in FP32, and rounded once
/// to the type of `out`.
BARECUDA_API void dequantize(const Stream& stream, const QuantizedWeights& weights, const AnyView& out);

/// `out[i] = table[indices[i]]`, with the values of `dequantize`. Indices of [listed...] give
/// [listed..., k], and an index outside 0 to n - 1 gives zeros.
BARECUDA_API void gather_rows(const Stream& stream, const QuantizedWeights& table, const AnyView& indices,
                              const AnyView& out);

/// The dense `linear` for `x` of `f16` or `bf16`, with no dense copy of the weights. They are unpacked to
/// FP16 in registers, and the sums are FP32. It always runs on its own kernels, so it takes no `planner`,
/// and no `engine` but the built-in one.
BARECUDA_API void linear(const Stream& stream, const AnyView& x, const QuantizedWeights& weights,
                         const AnyView& out, const LinearOptions& options = {});

}  // namespace ops
}  // namespace barecuda
