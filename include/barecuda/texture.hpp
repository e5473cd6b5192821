// Texture objects, for filtered reads and for reads past an edge.
#pragma once

#include <barecuda/any_view.hpp>

#include <array>
#include <memory>

namespace barecuda {

/// What a coordinate between texels reads.
enum class TextureFilter {
  point,   ///< The nearest texel.
  linear,  ///< A blend of the nearest two on each axis, with weights in steps of 1/256.
};

/// What a coordinate outside the texture reads.
enum class TextureEdge {
  clamp,   ///< The texel at the edge.
  zero,    ///< Zeros, which is CUDA's border mode.
  wrap,    ///< The texture repeated. It needs normalised coordinates.
  mirror,  ///< The texture repeated and reflected. It needs normalised coordinates.
};

/// How a `Texture` turns coordinates into values.
struct TextureOptions {
  int channels = 1;  ///< With 2 or 4, the view's last axis holds the channels of each texel.
  TextureFilter filter = TextureFilter::point;  ///< Whether neighbouring texels are blended.
  std::array<TextureEdge, 3> edges{};           ///< For x, y and z. The view's innermost axis of texels is x.
  bool normalized_coordinates = false;          ///< Coordinates run from 0 to 1, and not to the extent.
  bool normalized_values = false;  ///< 8- and 16-bit integers read as floats from 0, or -1, to 1.
};

/// A texture object. Pass it for a kernel's `cudaTextureObject_t`, which is `unsigned long long`; the launch
/// is then ordered as a read of its texels. They are `f32`, `f16`, or integers of up to 32 bits. A shared
/// handle. A layout or option that CUDA would refuse or ignore throws `invalid_argument`.
class BARECUDA_API Texture {
 public:
  /// Reads the view in place, and shares its memory. With one axis of texels it is for `tex1Dfetch`, which
  /// does not filter. With two it is for `tex2D`, and its rows must be a multiple of 32 bytes apart. The view
  /// must start where a tensor does, or a multiple of 512 bytes further. Asking again for the same texture
  /// gives the same object.
  static Texture over(const AnyView& view, const TextureOptions& options = {});
  /// Enqueues a copy of a contiguous view into a CUDA array, whose layout suits filtering. With one to three
  /// axes of texels it is for `tex1D`, `tex2D` or `tex3D`.
  static Texture copy_of(const Stream& stream, const AnyView& view, const TextureOptions& options = {});

  Texture(const Texture&) = default;
  Texture& operator=(const Texture&) = default;
  ~Texture() = default;

  /// Enqueues replacing the texels with those of a contiguous view of the first one's shape and type.
  void copy_from(const Stream& stream, const AnyView& view) const;
  /// The handle, for a struct that a kernel takes. List `reads(texture)` in that launch's uses.
  [[nodiscard]] unsigned long long native() const noexcept { return handle_; }

  /// Declares a read of the texels, for `Launch::uses`.
  friend Use reads(const Texture& texture) { return reads(texture.texels_); }

 private:
  Texture(AnyView texels, const TextureOptions& options, bool in_array);

  AnyView texels_;  // For a CUDA array, its address is the array's handle.
  int channels_;
  bool in_array_;
  unsigned long long handle_ = 0;
};

}  // namespace barecuda
