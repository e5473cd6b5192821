// The simulated driver's two tensor map encoders. They refuse what the real ones are documented to refuse.
#include <barecuda/testing/tensor_map.hpp>

#include <algorithm>
#include <bit>

#include "sim/exports.hpp"

namespace barecuda::sim {
namespace {

void require_encodable(bool holds) {
  if (!holds) throw Status(raw::Result::invalid_value);
}

testing::MappedTensor describe_tensor(int type, unsigned rank, void* data, const std::uint64_t* extents,
                                      const std::uint64_t* strides, int swizzle) {
  constexpr std::array kElementBytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  constexpr int kFirstTf32 = 11;
  require_encodable(type >= 0 && type < std::ssize(kElementBytes) && rank >= 1 && rank <= 5);
  require_encodable(swizzle >= 0 && swizzle <= 3 && std::bit_cast<std::uintptr_t>(data) % 16 == 0);
  testing::MappedTensor tensor{.data = static_cast<std::byte*>(data),
                               .stride_bytes = {kElementBytes.at(static_cast<std::size_t>(type))},
                               .swizzle_bytes = swizzle == 0 ? 0 : 16 << swizzle,
                               .round_to_tf32 = type >= kFirstTf32};
  for (unsigned axis = 0; axis < rank; ++axis) {
    require_encodable(extents[axis] >= 1 && extents[axis] <= INT32_MAX);
    tensor.extents.at(axis) = static_cast<std::int32_t>(extents[axis]);
    if (axis == 0) continue;
    require_encodable(strides[axis - 1] % 16 == 0 && strides[axis - 1] >> 40U == 0);
    tensor.stride_bytes.at(axis) = static_cast<std::int64_t>(strides[axis - 1]);
  }
  return tensor;
}

/// Interleaved layouts and NaN fill are real, but not simulated.
void store_map(raw::TensorMapBytes* map, const testing::MappedTensor& tensor, int interleave, int fill) {
  if (interleave != 0 || fill != 0) throw Status(raw::Result::not_supported);
  const std::int64_t row = tensor.box[0] * tensor.stride_bytes[0];
  require_encodable(std::bit_cast<std::uintptr_t>(map) % 64 == 0 && row % 16 == 0);
  require_encodable(tensor.swizzle_bytes == 0 || row <= tensor.swizzle_bytes);
  *map = std::bit_cast<raw::TensorMapBytes>(tensor);
}

}  // namespace

void encode_tiled(raw::TensorMapBytes* map, int type, unsigned rank, void* data, const std::uint64_t* extents,
                  const std::uint64_t* strides, const unsigned* box, const unsigned* steps, int interleave,
                  int swizzle, int /*promotion*/, int fill) {
  testing::MappedTensor tensor = describe_tensor(type, rank, data, extents, strides, swizzle);
  for (unsigned axis = 0; axis < rank; ++axis) {
    require_encodable(box[axis] >= 1 && box[axis] <= 256);
    if (steps[axis] != 1) throw Status(raw::Result::not_supported);
    tensor.box.at(axis) = static_cast<std::int32_t>(box[axis]);
  }
  store_map(map, tensor, interleave, fill);
}

void encode_im2col(raw::TensorMapBytes* map, int type, unsigned rank, void* data,
                   const std::uint64_t* extents, const std::uint64_t* strides, const int* lower,
                   const int* upper, unsigned channels, unsigned pixels, const unsigned* steps,
                   int interleave, int swizzle, int /*promotion*/, int fill) {
  if (rank != 4) throw Status(raw::Result::not_supported);
  testing::MappedTensor tensor = describe_tensor(type, rank, data, extents, strides, swizzle);
  require_encodable(channels >= 1 && channels <= 256 && pixels >= 1 && pixels <= 1024);
  tensor.box = {static_cast<std::int32_t>(channels), static_cast<std::int32_t>(pixels), 1, 1, 1};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    require_encodable(std::min(lower[axis], upper[axis]) >= -128 &&
                      std::max(lower[axis], upper[axis]) <= 127);
    require_encodable(steps[axis + 1] >= 1 && steps[axis + 1] <= 8);
    tensor.first_corner.at(axis) = lower[axis];
    tensor.last_corner.at(axis) = tensor.extents.at(axis + 1) - 1 + upper[axis];
    tensor.window_step.at(axis) = static_cast<std::int32_t>(steps[axis + 1]);
    require_encodable(tensor.first_corner.at(axis) <= tensor.last_corner.at(axis));
  }
  store_map(map, tensor, interleave, fill);
}

}  // namespace barecuda::sim
