// The host's side of TMA: descriptors through which a kernel copies boxes of a tensor.
#pragma once

#include <barecuda/detail/argument.hpp>
#include <barecuda/export.hpp>
#include <barecuda/gpu.hpp>
#include <barecuda/tensor_view.hpp>

#include <array>
#include <cstddef>
#include <type_traits>

namespace barecuda {

/// How a box's rows are permuted in shared memory to avoid bank conflicts, or `none`. `bytes32`, `bytes64`
/// and `bytes128` are each named after the widest row that they take.
enum class Swizzle { none, bytes32, bytes64, bytes128 };

/// What one copy through a `TensorMap` moves, and how it lands in shared memory.
struct TensorMapOptions {
  Shape box{};                      ///< What one copy moves, with the view's axes in the view's order.
  Swizzle swizzle = Swizzle::none;  ///< The kernel must address shared memory with the same swizzle.
  bool round_to_tf32 = false;  ///< For `float`: loads round to TF32, where the tensor cores would truncate.
};

/// What every `TensorMap` holds, whatever its element type.
class BARECUDA_API AnyTensorMap {
 public:
  /// The view that it describes, and keeps alive.
  [[nodiscard]] const AnyView& view() const noexcept { return view_; }
  /// The driver's `CUtensorMap`, for a kernel that takes it inside a struct. List `view()` in `Launch::uses`.
  [[nodiscard]] const std::array<std::byte, 128>& bytes() const noexcept { return bytes_; }

 protected:
  AnyTensorMap(const Gpu& gpu, const AnyView& view, const TensorMapOptions& options);

 private:
  alignas(64) std::array<std::byte, 128> bytes_{};
  AnyView view_;
};

/// Describes a view to the Tensor Memory Accelerator (TMA) of compute capability 9.0 and later, and shares
/// ownership of its memory. In a kernel's signature it stands for a `const __grid_constant__ CUtensorMap`,
/// through which the kernel reads if `T` is const, and otherwise writes.
///
/// The kernel's coordinates run from the view's last axis to its first. Outside the view, loads give zeros
/// and stores are dropped.
template <class T>
class TensorMap : public AnyTensorMap {
 public:
  /// The view has one to five axes, of which the last is contiguous. It starts on a multiple of 16 bytes,
  /// and its other strides and the box's rows are such multiples. No side of the box is above 256.
  /// Anything else throws `invalid_argument`; an older GPU, `unsupported`.
  TensorMap(const Gpu& gpu, const TensorView<T>& view, const TensorMapOptions& options)
      : AnyTensorMap(gpu, view, options) {}
};

namespace detail {

template <class T>
struct Argument<TensorMap<T>> {
  static constexpr std::array<Parameter, 1> parameters{{{Parameter::Kind::bytes, 128}}};
  alignas(64) std::array<std::byte, 128> value;
  Use use;

  template <class U>
  Argument(ArgumentSite /*unused*/, const TensorMap<U>& map)
      : value(map.bytes()), use(std::is_const_v<T> ? reads(map.view()) : writes(map.view())) {
    static_assert(std::is_same_v<std::remove_const_t<U>, std::remove_const_t<T>>,
                  "the map's element type is not the one that the kernel takes");
    static_assert(std::is_const_v<T> || !std::is_const_v<U>, "the kernel writes through this read-only map");
  }
  void addresses(void**& out) noexcept { *out++ = value.data(); }
};

}  // namespace detail
}  // namespace barecuda
