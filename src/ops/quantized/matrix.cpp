#include "ops/quantized/matrix.hpp"

#include <utility>

namespace barecuda {

namespace detail {

const QuantizedMatrix& QuantizedMatrix::of(const QuantizedWeights& weights) noexcept {
  static const QuantizedMatrix none;
  return weights.matrix_ ? *weights.matrix_ : none;
}

QuantizedWeights QuantizedMatrix::share() && {
  QuantizedWeights weights;
  weights.matrix_ = std::make_shared<const QuantizedMatrix>(std::move(*this));
  return weights;
}

void QuantizedMatrix::declare(frame::Call& call, const char* name) const {
  for (const AnyView& part : memory) call.input(name, part, {DType::u8});
}

void QuantizedMatrix::require_shape(const frame::Call& call, const char* name, const frame::Operand& operand,
                                    const Shape& expected) const {
  if (!operand.given() || operand.shape() == expected) return;
  call.refuse(operand.name(), " has shape ", operand.shape(), " but must have shape ", expected, ", since ",
              name, " has shape ", shape());
}

}  // namespace detail

Shape QuantizedWeights::shape() const { return detail::QuantizedMatrix::of(*this).shape(); }

std::size_t QuantizedWeights::bytes() const noexcept {
  std::size_t total = 0;
  for (const AnyView& part : detail::QuantizedMatrix::of(*this).memory) total += part.size();
  return total;
}

QuantizedWeights QuantizedWeights::join(std::span<const QuantizedWeights> parts) {
  using frame::quantized::strip_rows;
  static_assert(max_parts == frame::quantized::max_parts);
  const auto refuse = [](ErrorKind kind, const auto&... words) {
    detail::fail(kind, "QuantizedWeights::join: ", words...);
  };
  detail::QuantizedMatrix joined;
  frame::quantized::Matrix& whole = joined.layout;
  for (const QuantizedWeights& weights : parts) {
    const detail::QuantizedMatrix& next = detail::QuantizedMatrix::of(weights);
    if (next.layout.columns != parts.front().shape()[1]) {
      refuse(ErrorKind::invalid_argument, "a part has shape ", next.shape(), " but the first has shape ",
             parts.front().shape(), "; all must have the same number of columns");
    }
    if (whole.rows % strip_rows != 0) {
      refuse(ErrorKind::invalid_argument, "a part would start at row ", whole.rows,
             "; every part but the last must have a multiple of ", strip_rows, " rows");
    }
    if (joined.memory.size() + next.memory.size() > max_parts)
      refuse(ErrorKind::unsupported, "there are more than ", max_parts, " parts; join fewer");
    if (next.layout.rows > frame::quantized::most_rows - whole.rows)
      refuse(ErrorKind::unsupported, "there are more than ", frame::quantized::most_rows,
             " rows; join fewer");
    for (frame::quantized::Part part : std::span(next.layout.parts).first(next.memory.size())) {
      part.first_strip += whole.strips;
      whole.parts[whole.part_count++] = part;
    }
    joined.memory.insert(joined.memory.end(), next.memory.begin(), next.memory.end());
    whole.rows += next.layout.rows;
    whole.strips += next.layout.strips;
    whole.columns = next.layout.columns;
    whole.strip_tiles = next.layout.strip_tiles;
  }
  return std::move(joined).share();
}

}  // namespace barecuda
