#include <barecuda/texture.hpp>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/fail.hpp"
#include "core/core.hpp"

namespace barecuda {
namespace detail {
namespace {

template <class... Parts>
void require_of_texture(bool holds, const Parts&... parts) {
  if (!holds) fail(ErrorKind::invalid_argument, "a texture ", parts...);
}

raw::ArrayFormat texel_format(DType type) {
  using Format = raw::ArrayFormat;
  switch (type) {
    case DType::f32: return Format::f32;
    case DType::f16: return Format::f16;
    case DType::i8: return Format::i8;
    case DType::i16: return Format::i16;
    case DType::i32: return Format::i32;
    case DType::u8: return Format::u8;
    case DType::u16: return Format::u16;
    case DType::u32: return Format::u32;
    default:
      fail(
          ErrorKind::invalid_argument, "a texture cannot hold ", type,
          "; reinterpret the view as f32, f16 or integers of up to 32 bits, with channels for a vector type");
  }
}

/// The view's axes of texels from x, with 0 for those that it lacks.
raw::ArrayDescriptor texel_extents(const AnyView& view, int channels) {
  const Shape& shape = view.shape();
  require_of_texture(channels == 1 || channels == 2 || channels == 4, "has 1, 2 or 4 channels, not ",
                     channels, "; pad three to four");
  require_of_texture(channels == 1 || (shape.rank() != 0 && shape[shape.rank() - 1] == channels), "of ",
                     channels, " channels needs them as the last axis, which ", shape,
                     " does not have; reshape the view");
  const std::size_t rank = shape.rank() - (channels == 1 ? 0 : 1);
  require_of_texture(rank >= 1 && rank <= 3, "has 1 to 3 axes of texels, not ", rank, "; reshape the view");
  require_of_texture(!view.empty(), "cannot be empty; skip the launch instead");
  const auto extent = [&](std::size_t axis) {
    return axis < rank ? static_cast<raw::Size>(shape[rank - 1 - axis]) : 0;
  };
  return {extent(0), extent(1), extent(2), texel_format(view.dtype()), static_cast<unsigned>(channels)};
}

raw::TextureDescriptor texture_sampling(const AnyView& view, const TextureOptions& options) {
  const DType type = view.dtype();
  const bool floats = type == DType::f32 || type == DType::f16;
  const bool linear = options.filter == TextureFilter::linear;
  require_of_texture(!options.normalized_values || (!floats && size_of(type) <= 2),
                     "normalises only 8- and 16-bit integers, not ", type, "; leave normalized_values off");
  require_of_texture(!linear || floats || options.normalized_values,
                     "filters only what it reads as floats; set normalized_values, or convert the texels");
  raw::TextureDescriptor sampling{.filter = linear ? raw::FilterMode::linear : raw::FilterMode::point};
  if (!floats && !options.normalized_values) sampling.flags |= raw::texture_read_as_integer;
  if (options.normalized_coordinates) sampling.flags |= raw::texture_normalized_coordinates;
  std::ranges::transform(options.edges, sampling.address_modes.begin(), [&](TextureEdge edge) {
    if (edge == TextureEdge::clamp) return raw::AddressMode::clamp;
    if (edge == TextureEdge::zero) return raw::AddressMode::border;
    require_of_texture(options.normalized_coordinates,
                       "wraps or mirrors only normalised coordinates; set normalized_coordinates");
    return edge == TextureEdge::wrap ? raw::AddressMode::wrap : raw::AddressMode::mirror;
  });
  // The GPU samples one axis as the edge of a single row, which a border on y would blend with zeros.
  if (texel_extents(view, options.channels).height == 0) sampling.address_modes[1] = raw::AddressMode::clamp;
  return sampling;
}

raw::ResourceDescriptor texels_in_place(const Context& context, const AnyView& view,
                                        const TextureOptions& options) {
  const raw::ArrayDescriptor extents = texel_extents(view, options.channels);
  const auto multiple = [&](raw::DeviceAttribute which) {
    return static_cast<std::size_t>(context.attribute(which));
  };
  constexpr std::string_view cure = "; use Texture::copy_of, which takes any contiguous view";
  require_of_texture(extents.depth == 0, "of three axes must be a CUDA array", cure);
  const std::size_t alignment = multiple(raw::DeviceAttribute::texture_alignment);
  require_of_texture(address_of(view.data()) % alignment == 0, "over a view must start on a multiple of ",
                     alignment, " bytes", cure);
  const AnyView row = extents.height == 0 ? view : view.select(0, 0);
  require_of_texture(row.contiguous(), "needs contiguous rows; copy the view first");
  const std::size_t row_bytes = row.size() * row.element_bytes();
  raw::ResourceDescriptor resource{raw::ResourceType::linear, address_of(view.data()), extents.format,
                                   extents.channels, row_bytes};
  if (extents.height == 0) {
    require_of_texture(options.filter == TextureFilter::point && !options.normalized_coordinates,
                       "over one axis is read by index, with no filter", cure);
    return resource;
  }
  const std::size_t step = multiple(raw::DeviceAttribute::texture_pitch_alignment);
  resource.type = raw::ResourceType::pitched;
  resource.width = extents.width;
  resource.height = extents.height;
  resource.pitch = extents.height == 1 ? (row_bytes + step - 1) / step * step
                                       : static_cast<std::size_t>(view.strides()[0]) * view.element_bytes();
  require_of_texture(
      resource.pitch % step == 0 && resource.pitch >= row_bytes, "needs rows that are a multiple of ", step,
      " bytes apart and do not overlap, but these are ", resource.pitch, " apart; pad the rows", cure);
  return resource;
}

/// What passed our own checks, and is still an invalid value to the driver, is too large.
void check_texture_call(const Context& context, raw::Result result, const char* call, const Shape& shape) {
  require_of_texture(
      result != raw::Result::invalid_value, "of shape ", shape, " is too large for ", context.info.name,
      "; most GPUs take 2^28 texels in place, 131072 by 65000 on two axes, or 16384 on each of three");
  context.check(result, call);
}

/// The texture objects of one allocation.
class TextureObjects final : public Attachment {
 public:
  explicit TextureObjects(const Context& context) noexcept : context_(context) {}
  ~TextureObjects() override {
    for (const auto& [key, object] : objects_) {
      if (object != 0) context_.release(context_.api.tex_object_destroy, object);
    }
  }

  raw::TextureObject get(const raw::ResourceDescriptor& resource, const raw::TextureDescriptor& sampling,
                         const Shape& shape) {
    const auto number = [](auto value) { return static_cast<std::uint64_t>(value); };
    const auto& [x, y, z] = sampling.address_modes;
    const std::scoped_lock guard(lock_);
    raw::TextureObject& object = objects_[{resource.memory, number(resource.format), resource.channels,
                                           resource.width, resource.height, resource.pitch, number(x),
                                           number(y), number(z), number(sampling.filter), sampling.flags}];
    if (object != 0) return object;
    raw::TextureObject made = 0;
    check_texture_call(context_,
                       context_.attempt(context_.api.tex_object_create, &made, &resource, &sampling, nullptr),
                       context_.api.tex_object_create.name, shape);
    return object = made;
  }

 private:
  const Context& context_;
  CacheLock lock_;
  std::map<std::array<std::uint64_t, 11>, raw::TextureObject> objects_;
};

}  // namespace
}  // namespace detail

Texture::Texture(AnyView texels, const TextureOptions& options, bool in_array)
    : texels_(std::move(texels)), channels_(options.channels), in_array_(in_array) {
  using namespace detail;
  Resource& memory = *resource_of(reads(texels_));
  const Context& context = memory.context;
  context.require_usable();
  const DriverScope scope(context);
  const raw::ResourceDescriptor resource =
      in_array ? raw::ResourceDescriptor{raw::ResourceType::array, address_of(texels_.data())}
               : texels_in_place(context, texels_, options);
  // No other kind of attachment exists.
  auto& objects = static_cast<TextureObjects&>(memory.attach(std::make_unique<TextureObjects>(context)));
  handle_ = objects.get(resource, texture_sampling(texels_, options), texels_.shape());
}

Texture Texture::over(const AnyView& view, const TextureOptions& options) {
  detail::texel_extents(view, options.channels);
  detail::require_unguarded("making a texture");
  return {view, options, false};
}

Texture Texture::copy_of(const Stream& stream, const AnyView& view, const TextureOptions& options) {
  using namespace detail;
  const raw::ArrayDescriptor extents = texel_extents(view, options.channels);
  const GpuState& gpu = state_of(stream);
  const Context& context = gpu.context;
  context.require_usable();
  require_unguarded("making a texture");
  const auto memory = std::make_shared<Resource>(gpu.device);
  raw::Array array = nullptr;
  {
    const DriverScope scope(context);
    check_texture_call(context, context.attempt(context.api.array_3d_create, &array, &extents),
                       context.api.array_3d_create.name, view.shape());
  }
  memory->on_release([&context, array] { context.release(context.api.array_destroy, array); });
  const Texture texture(Internals::view(memory, array, Internals::element(view), view.shape()), options,
                        true);
  texture.copy_from(stream, view);
  return texture;
}

void Texture::copy_from(const Stream& stream, const AnyView& view) const {
  using namespace detail;
  require_of_texture(view.dtype() == texels_.dtype() && view.shape() == texels_.shape(), "of ",
                     texels_.dtype(), texels_.shape(), " cannot take ", view.dtype(), view.shape(),
                     "; make another texture");
  require_of_texture(view.contiguous(), "is copied from a contiguous view; copy the view to a tensor first");
  const raw::ArrayDescriptor extents = texel_extents(view, channels_);
  const std::size_t row_bytes = extents.width * extents.channels * view.element_bytes();
  const std::size_t rows = std::max<std::size_t>(extents.height, 1);
  const auto side = [&](const AnyView& linear, std::size_t pitch) {
    return raw::Copy3d::Side{.type = raw::MemoryType::unified,
                             .device = address_of(linear.data()),
                             .pitch = pitch,
                             .height = rows};
  };
  raw::Copy3d copy{side(view, row_bytes), {}, row_bytes, rows, std::max<std::size_t>(extents.depth, 1)};
  if (in_array_) {
    copy.to = {.type = raw::MemoryType::array, .array = static_cast<raw::Array>(texels_.data())};
  } else {
    require_of_texture(!may_overlap(texels_, view),
                       "cannot be copied from its own texels; go through a tensor");
    copy.to =
        side(texels_,
             rows == 1 ? row_bytes : static_cast<std::size_t>(texels_.strides()[0]) * view.element_bytes());
  }
  const Context& context = state_of(stream).context;
  pass_gate(stream, {writes(texels_), reads(view)},
            {Work::Kind::device_copy, "copy", view.size() * view.element_bytes()}, [&](NativeStream native) {
              const Binding binding(context);
              context.call(context.api.memcpy_3d_async, &copy, native);
            });
}

}  // namespace barecuda
