#include <barecuda/tensor_map.hpp>

#include <bit>

#include "base/fail.hpp"
#include "core/core.hpp"
#include "kernels/tensor_map_layout.hpp"

namespace barecuda {
namespace detail {
namespace {

constexpr std::uint64_t kMapAlignment = 16;

/// A `CUtensorMapDataType`. Copies move bits, so but for rounding only the size matters.
int map_data_type(const TensorMapLayout& layout) {
  constexpr int kTf32 = 11;
  if (layout.round_to_tf32) return kTf32;
  return layout.element_bytes == 8 ? 4 : std::countr_zero(layout.element_bytes);
}

std::uint64_t span_bytes(const TensorMapLayout& layout) {
  std::uint64_t bytes = layout.extents[0] * layout.element_bytes;
  for (unsigned axis = 1; axis < layout.rank; ++axis) {
    bytes += (layout.extents.at(axis) - 1) * layout.stride_bytes.at(axis - 1);
  }
  return bytes;
}

template <class... Parts>
void require_of_map(bool holds, const Parts&... parts) {
  if (!holds) fail(ErrorKind::invalid_argument, "a tensor map ", parts...);
}

void check_mapped_view(const AnyView& view) {
  const std::size_t rank = view.shape().rank();
  require_of_map(rank >= 1 && rank <= 5, "takes 1 to 5 axes, not ", rank, "; reshape the view");
  require_of_map(!view.empty(), "cannot describe an empty view; skip the launch instead");
  require_of_map(std::has_single_bit(view.element_bytes()) && view.element_bytes() <= 8,
                 "takes elements of 1, 2, 4 or 8 bytes, not ", view.element_bytes(),
                 "; reinterpret the view");
  require_of_map(address_of(view.data()) % kMapAlignment == 0,
                 "must start on a multiple of 16 bytes; slice the view there, and offset the coordinates");
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto extent = static_cast<std::uint64_t>(view.shape()[axis]);
    const auto bytes = static_cast<std::uint64_t>(view.strides()[axis]) * view.element_bytes();
    require_of_map(extent <= INT32_MAX, "takes extents below 2^31, but axis ", axis, " has ", extent,
                   "; reshape the view");
    if (extent == 1) continue;
    if (axis + 1 == rank) {
      require_of_map(bytes == view.element_bytes(), "needs a contiguous last axis; permute or copy the view");
    } else {
      require_of_map(bytes != 0 && bytes % kMapAlignment == 0,
                     "needs strides that are positive multiples of 16 bytes, but axis ", axis, " steps by ",
                     bytes, "; pad the rows");
    }
  }
}

void check_map_options(const AnyView& view, const TensorMapOptions& options) {
  const std::size_t rank = view.shape().rank();
  require_of_map(options.box.rank() == rank, "needs a box with the view's ", rank, " axes, not ", options.box,
                 "; give one side for each");
  for (std::size_t axis = 0; axis < rank; ++axis) {
    require_of_map(options.box[axis] >= 1 && options.box[axis] <= 256, "needs box sides from 1 to 256, not ",
                   options.box, "; make several copies");
  }
  const std::uint64_t row = static_cast<std::uint64_t>(options.box[rank - 1]) * view.element_bytes();
  const std::uint64_t widest = kMapAlignment << static_cast<unsigned>(options.swizzle);
  require_of_map(row % kMapAlignment == 0, "needs box rows that are multiples of 16 bytes, not ", row,
                 "; widen the box");
  require_of_map(options.swizzle == Swizzle::none || row <= widest,
                 "with this swizzle takes box rows of up to ", widest, " bytes, not ", row,
                 "; narrow the box");
  require_of_map(!options.round_to_tf32 || view.dtype() == DType::f32, "can round only f32 to TF32, not ",
                 view.dtype(), "; leave round_to_tf32 off");
}

TensorMapLayout layout_of_view(const AnyView& view, const TensorMapOptions& options) {
  TensorMapLayout layout{.data = view.data(),
                         .element_bytes = static_cast<unsigned>(view.element_bytes()),
                         .rank = static_cast<unsigned>(view.shape().rank()),
                         .swizzle = options.swizzle,
                         .round_to_tf32 = options.round_to_tf32};
  for (std::size_t i = 0; i < layout.rank; ++i) {
    const std::size_t axis = layout.rank - 1 - i;
    layout.extents.at(i) = static_cast<std::uint64_t>(view.shape()[axis]);
    layout.box.at(i) = static_cast<unsigned>(options.box[axis]);
    if (i == 0) continue;
    const auto bytes = static_cast<std::uint64_t>(view.strides()[axis]) * view.element_bytes();
    layout.stride_bytes.at(i - 1) = layout.extents.at(i) == 1 ? kMapAlignment : bytes;
  }
  return layout;
}

}  // namespace

raw::TensorMapBytes encode(const Stream& stream, const TensorMapLayout& layout) {
  constexpr int kNoInterleave = 0;
  constexpr int kFetch128Bytes = 2;
  constexpr int kFillZeros = 0;
  const Context& context = state_of(stream).context;
  context.require_usable();
  const Binding binding(context);
  raw::TensorMapBytes map;
  void* data = const_cast<void*>(layout.data);
  const auto swizzle = static_cast<int>(layout.swizzle);
  std::array<unsigned, 5> steps{1, 1, 1, 1, 1};
  if (!layout.unfolding) {
    context.call(context.api.tensor_map_encode_tiled, &map, map_data_type(layout), layout.rank, data,
                 layout.extents.data(), layout.stride_bytes.data(), layout.box.data(), steps.data(),
                 kNoInterleave, swizzle, kFetch128Bytes, kFillZeros);
  } else {
    steps[1] = layout.unfolding->stride[0];
    steps[2] = layout.unfolding->stride[1];
    context.call(context.api.tensor_map_encode_im2col, &map, map_data_type(layout), layout.rank, data,
                 layout.extents.data(), layout.stride_bytes.data(), layout.unfolding->lower.data(),
                 layout.unfolding->upper.data(), layout.box[0], layout.box[1], steps.data(), kNoInterleave,
                 swizzle, kFetch128Bytes, kFillZeros);
  }
  // On drivers up to CUDA 13.1, tensors under 128 KiB need this bit cleared, as CUTLASS and Triton do.
  const DriverInfo& driver = context.driver.info;
  if (driver.provider == "nvidia" && driver.cuda <= Version{13, 1} && span_bytes(layout) < (128U << 10U)) {
    map.opaque[1] &= ~(std::uint64_t{1} << 21U);
  }
  return map;
}

}  // namespace detail

AnyTensorMap::AnyTensorMap(const Gpu& gpu, const AnyView& view, const TensorMapOptions& options)
    : view_(view) {
  if (gpu.info().capability.major < 9) {
    detail::fail(ErrorKind::unsupported, "tensor maps need compute capability 9.0, but ", gpu.info().name,
                 " has ", gpu.info().capability, "; give the kernel a tier that loads without them");
  }
  detail::check_mapped_view(view);
  detail::check_map_options(view, options);
  bytes_ = std::bit_cast<decltype(bytes_)>(detail::encode(gpu, detail::layout_of_view(view, options)));
}

}  // namespace barecuda
