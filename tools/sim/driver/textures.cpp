// CUDA arrays and texture objects. An array is plain row-major memory here.
#include <algorithm>
#include <cstring>

#include "sim/driver/api.hpp"

namespace barecuda::sim {
namespace {

using Extents = std::array<std::uint64_t, 3>;

/// A texture that has all but its extents.
ptx::Texture texels_at(raw::ResourceType type, raw::Address start, raw::ArrayFormat format,
                       unsigned channels) {
  require(ptx::channel_bytes(format) != 0 && (channels == 1 || channels == 2 || channels == 4));
  return {type, start, format, channels};
}

ptx::Texture texels_of(const Array& array) {
  const raw::ArrayDescriptor& shape = array.shape;
  ptx::Texture texture = texels_at(raw::ResourceType::array, array.start, shape.format, shape.channels);
  texture.rank = 1U + (shape.height != 0 ? 1U : 0U) + (shape.depth != 0 ? 1U : 0U);
  texture.extents = {shape.width, std::max<raw::Size>(shape.height, 1), std::max<raw::Size>(shape.depth, 1)};
  texture.row_bytes = shape.width * texture.texel_bytes();
  return texture;
}

void require_extents(const ptx::Texture& texture, const Extents& most) {
  for (std::size_t axis = 0; axis < 3; ++axis)
    require(texture.extents[axis] != 0 && texture.extents[axis] <= most[axis]);
}

ptx::Texture texels_of(const raw::ResourceDescriptor& resource) {
  if (resource.type == raw::ResourceType::array)
    return texels_of(*machine().arrays.at(reinterpret_cast<raw::Array>(resource.memory)));
  ptx::Texture texture = texels_at(resource.type, resource.memory, resource.format, resource.channels);
  require(resource.memory % allocation_alignment == 0);
  if (resource.type == raw::ResourceType::linear) {
    texture.extents[0] = resource.width / texture.texel_bytes();
    require_extents(texture, {std::uint64_t{1} << 28U, 1, 1});
    return texture;
  }
  require(resource.type == raw::ResourceType::pitched && resource.pitch % texture_row_alignment == 0 &&
          resource.pitch >= resource.width * texture.texel_bytes() && resource.pitch <= 2097120);
  texture.rank = 2;
  texture.extents = {resource.width, resource.height, 1};
  texture.row_bytes = resource.pitch;
  require_extents(texture, {131072, 65000, 1});
  return texture;
}

/// One side of a copy, with its offsets and any array worked out.
struct PitchedSide {
  raw::Address start;
  std::size_t row_bytes;
  std::size_t rows;

  static PitchedSide of(const raw::Copy3d& copy, const raw::Copy3d::Side& given) {
    PitchedSide side{given.device, given.pitch, given.height};
    if (given.type == raw::MemoryType::array) {
      const ptx::Texture texels = texels_of(*machine().arrays.at(given.array));
      side = {texels.start, texels.row_bytes, texels.extents[1]};
    } else {
      require(given.type != raw::MemoryType::host, Result::not_supported);
    }
    require(given.x_bytes + copy.width_bytes <= side.row_bytes && given.y + copy.height <= side.rows);
    side.start = side.row(given.y, given.z) + given.x_bytes;
    require_range(side.start, side.row(copy.height - 1, copy.depth - 1) + copy.width_bytes - side.start);
    return side;
  }
  [[nodiscard]] raw::Address row(std::size_t y, std::size_t z) const noexcept {
    return start + (z * rows + y) * row_bytes;
  }
};

}  // namespace

void api::array_3d_create(Array* array, const ArrayDescriptor* shape) {
  require(shape->flags == 0, Result::not_supported);
  require(shape->height != 0 || shape->depth == 0);
  const ptx::Texture texels = texels_of(sim::Array{*shape});
  require_extents(texels, texels.rank == 3 ? Extents{16384, 16384, 16384} : Extents{131072, 65536, 1});
  Address start = 0;
  mem_alloc(&start, texels.row_bytes * texels.extents[1] * texels.extents[2]);
  *array = machine().arrays.add(std::make_shared<sim::Array>(sim::Array{*shape, start}));
}

void api::array_destroy(Array array) {
  mem_free(machine().arrays.at(array)->start);
  machine().arrays.remove(array);
}

void api::memcpy_3d_async(const Copy3d* copy, Stream stream) {
  sim::Stream& on = stream_at(stream);
  if (copy->width_bytes == 0 || copy->height == 0 || copy->depth == 0) return;
  enqueue(
      on, [box = *copy, from = PitchedSide::of(*copy, copy->from), to = PitchedSide::of(*copy, copy->to)] {
        for (std::size_t row = 0; row < box.height * box.depth; ++row) {
          const auto* source = reinterpret_cast<const void*>(from.row(row % box.height, row / box.height));
          auto* target = reinterpret_cast<void*>(to.row(row % box.height, row / box.height));
          require_memory(source, box.width_bytes);
          require_memory(target, box.width_bytes);
          std::memmove(target, source, box.width_bytes);
        }
      });
}

void api::tex_object_create(TextureObject* object, const ResourceDescriptor* resource,
                            const TextureDescriptor* sampling, const ResourceViewDescriptor* view) {
  current();
  require(view == nullptr, Result::not_supported);
  ptx::Texture texture = texels_of(*resource);
  texture.sampling = *sampling;
  require(sampling->filter == raw::FilterMode::point || !texture.gives_integers());
  *object = machine().textures.add(std::make_shared<ptx::Texture>(texture));
}

void api::tex_object_destroy(TextureObject object) { machine().textures.remove(object); }

}  // namespace barecuda::sim
