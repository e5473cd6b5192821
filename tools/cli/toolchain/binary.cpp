#include "cli/toolchain/binary.hpp"

#include <algorithm>
#include <map>

#include "cli/toolchain/project.hpp"
#include "kernels/image/formats.hpp"
#include "kernels/image/region.hpp"

namespace barecuda::toolchain {
namespace {

using detail::Region;

/// The runtime's table of errors, which stays even in a stripped program that g++ linked. Each text is sought
/// with the NUL that ends it, and is followed by something else here, so this program does not find itself.
bool holds_cuda_runtime(std::string_view bytes) {
  const auto texts = detail::split(
      "cudaErrorInsufficientDriver|CUDA driver version is insufficient for CUDA runtime version|", '|');
  return std::ranges::all_of(std::span(texts).first(2), [&](std::string_view text) {
    return bytes.find(cat(text, '\0')) != std::string_view::npos;
  });
}

/// The target of each image's base, by the image's first byte.
using Bases = std::map<const char*, Target>;

bool has_its_digests(std::vector<detail::EmbeddedImage> images, const Bases& bases) {
  for (detail::EmbeddedImage& image : images) {
    const auto wanted = bases.find(image.begin);
    if (wanted == bases.end()) continue;
    const auto base = std::ranges::find_if(images, [&](const detail::EmbeddedImage& other) {
      return other.tier == image.tier && other.format == image.format && other.target == wanted->second;
    });
    if (base == images.end() || base->target >= image.target) return false;
    image.base = &*base;
  }
  try {
    return std::ranges::all_of(
        images, [](const auto& image) { return sha256(image.plain_bytes("")) == image.sha256; });
  } catch (const Error&) {
    return false;
  }
}

/// Each image is followed by a NUL and "MARK SET AREA TIER FORMAT TARGET DRIVER SIZE SHA256". The mark is
/// barecuda-image-1 after plain bytes and barecuda-image-2 after a zstd frame. The size is of what is
/// embedded, and the digest of the plain bytes. A cubin that has a base ends with that one's target.
std::vector<FoundArea> find_areas(const Region& file) {
  constexpr std::string_view mark = "barecuda-image-";
  const std::string_view bytes = file.bytes();
  std::vector<FoundArea> areas;
  Bases bases;
  const auto damaged = [&](std::string_view area) {
    file.damaged(cat("an image of area ", area, " is not the one that was embedded"));
  };
  for (std::size_t at = bytes.find(mark); at != std::string_view::npos; at = bytes.find(mark, at + 1)) {
    if (at == 0 || bytes[at - 1] != '\0') continue;
    const auto fields = detail::split(bytes.substr(at, bytes.find('\0', at) - at), ' ');
    const std::string_view version = fields[0].substr(mark.size());
    if ((fields.size() != 9 && fields.size() != 10) || (version != "1" && version != "2"))
      continue;  // Such as this program's own `mark`.
    const auto tier = Tier::parse(fields[3]);
    const auto target = Target::parse(fields[5]);
    const auto driver = Release::parse(fields[6]);
    const auto size = static_cast<std::size_t>(detail::parse_count(fields[7]).value_or(0));
    if (!tier || !target || !driver || size >= at) damaged(fields[2]);
    const char* end = bytes.data() + at - 1;
    const detail::EmbeddedImage image{.tier = *tier,
                                      .format = fields[4] == "ptx" ? ImageFormat::ptx : ImageFormat::cubin,
                                      .target = *target,
                                      .oldest_driver = driver->version,
                                      .sha256 = fields[8],
                                      .begin = end - size,
                                      .end = end,
                                      .decompress = version == "2" ? detail::decompress_image : nullptr};
    if (fields.size() == 10) bases[image.begin] = Target::parse(fields[9]).value_or(Target{});

    auto area = std::ranges::find_if(
        areas, [&](const FoundArea& a) { return a.set == fields[1] && a.name == fields[2]; });
    if (area == areas.end()) area = areas.insert(area, {fields[1], fields[2]});
    area->images.push_back(image);
  }
  for (const FoundArea& area : areas) {
    if (!has_its_digests(area.images, bases)) damaged(area.name);
  }
  return areas;
}

}  // namespace

std::size_t FoundArea::bytes() const noexcept {
  std::size_t total = 0;
  for (const detail::EmbeddedImage& image : images)
    total += static_cast<std::size_t>(image.end - image.begin);
  return total;
}

bool is_nvidia_library(std::string_view file) {
  // "libcu" and "libnv" alone would take in libcurl, libcups and libnvme.
  constexpr std::string_view stems =
      "cuda cublas cudnn cufft cufile curand cusolver cusparse cutensor cupti cuquantum cudss cudla nccl npp "
      "nvidia nvcuda nvml nvapi nvencodeapi nvrtc nvjitlink nvfatbin nvblas nvjpeg nvinfer nvonnxparser "
      "nvtoolsext nvvm nvshmem nvcuvid nvcomp "
      "nvperf";
  const std::string name = detail::fold(file.substr(file.rfind('/') + 1));
  return std::ranges::any_of(detail::split(stems, ' '), [&](auto stem) {
    return name.starts_with(cat(name.ends_with(".dll") ? "" : "lib", stem));
  });
}

Binary Binary::read(std::string_view bytes, std::string_view label) {
  const Region file(bytes, label, ErrorKind::invalid_file);
  Binary binary{.linkage = (bytes.starts_with("MZ") ? read_pe_linkage : read_elf_linkage)(file, label),
                .areas = find_areas(file)};
  std::ranges::copy_if(binary.linkage.needed, std::back_inserter(binary.nvidia), is_nvidia_library);
  const bool shared_runtime = std::ranges::any_of(binary.nvidia, [](const std::string& name) {
    return detail::fold(name).find("cudart") != std::string::npos;
  });
  if ((binary.linkage.has_fatbin_section || holds_cuda_runtime(bytes)) && !shared_runtime)
    binary.nvidia.emplace_back(binary.linkage.windows ? "cudart_static.lib" : "libcudart_static.a");
  return binary;
}

}  // namespace barecuda::toolchain
