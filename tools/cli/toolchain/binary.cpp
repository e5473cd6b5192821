#include "cli/toolchain/binary.hpp"

#include <algorithm>
#include <map>

#include "base/elf.hpp"
#include "cli/toolchain/project.hpp"
#include "kernels/image/formats.hpp"
#include "kernels/image/region.hpp"

namespace barecuda::toolchain {
namespace {

using detail::Region;

template <class Record>
std::vector<Record> read_table(const Region& file, std::uint64_t offset, std::uint64_t count,
                               std::string_view what) {
  const Region table = file.part(offset, count * sizeof(Record), what);
  std::vector<Record> records;
  for (std::size_t at = 0; at < table.size(); at += sizeof(Record))
    records.push_back(table.read<Record>(at, what));
  return records;
}

/// Read through the segments, as the dynamic loader does, since a file may have no sections.
std::vector<std::string> needed_libraries(const Region& file, const Elf64_Ehdr& header) {
  const auto segments = read_table<Elf64_Phdr>(file, header.e_phoff, header.e_phnum, "the segment table");
  for (const Elf64_Phdr& segment : segments) file.require(segment.p_offset, segment.p_filesz, "a segment");
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return {};

  auto tags = read_table<Elf64_Dyn>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(Elf64_Dyn),
                                    "the dynamic section");
  tags.erase(std::ranges::find(tags, DT_NULL, &Elf64_Dyn::d_tag), tags.end());
  const auto strings = std::ranges::find(tags, DT_STRTAB, &Elf64_Dyn::d_tag);
  const auto home = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
    return strings != tags.end() && segment.p_type == PT_LOAD &&
           strings->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
  });
  if (home == segments.end()) file.damaged("its dynamic section has no string table");

  const Region loaded = file.part(home->p_offset, home->p_filesz, "a segment");
  std::vector<std::string> needed;
  for (const Elf64_Dyn& tag : tags) {
    if (tag.d_tag != DT_NEEDED) continue;
    needed.emplace_back(
        loaded.string(strings->d_un.d_ptr - home->p_vaddr + tag.d_un.d_val, "a library's name"));
  }
  return needed;
}

/// The runtime's table of errors, which stays even in a stripped program that g++ linked. Each text is sought
/// with the NUL that ends it, and is followed by something else here, so this program does not find itself.
bool holds_cuda_runtime(std::string_view bytes) {
  const auto texts = detail::split(
      "cudaErrorInsufficientDriver|CUDA driver version is insufficient for CUDA runtime version|", '|');
  return std::ranges::all_of(std::span(texts).first(2), [&](std::string_view text) {
    return bytes.find(cat(text, '\0')) != std::string_view::npos;
  });
}

/// nvcc gives every host object this section, and the runtime that it links registers what is in it.
bool uses_cuda_runtime(const Region& file, const Elf64_Ehdr& header) {
  const auto sections = read_table<Elf64_Shdr>(file, header.e_shoff, header.e_shnum, "the section table");
  if (header.e_shstrndx >= sections.size()) return false;
  const Elf64_Shdr& table = sections[header.e_shstrndx];
  const Region names = file.part(table.sh_offset, table.sh_size, "the section names");
  return std::ranges::any_of(sections, [&](const Elf64_Shdr& section) {
    return names.string(section.sh_name, "a section's name") == ".nvFatBinSegment";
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
      "nvidia "
      "nvrtc nvjitlink nvfatbin nvblas nvjpeg nvinfer nvonnxparser nvtoolsext nvvm nvshmem nvcuvid nvcomp "
      "nvperf";
  const std::string name = detail::fold(file.substr(file.rfind('/') + 1));
  return std::ranges::any_of(detail::split(stems, ' '),
                             [&](auto stem) { return name.starts_with(cat("lib", stem)); });
}

Binary Binary::read(std::string_view bytes, std::string_view label) {
  const Region file(bytes, label, ErrorKind::invalid_file);
  const auto header =
      bytes.starts_with(detail::elf_magic) ? file.read<Elf64_Ehdr>(0, "the ELF header") : Elf64_Ehdr{};
  if (header.e_machine == EM_CUDA)
    fail(ErrorKind::invalid_file, label, " is a cubin; use `barecuda kernels inspect`");
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
    fail(ErrorKind::invalid_file, label,
         " is not a 64-bit Linux program or shared library; give the linked file itself");
  }

  Binary binary{.needed = needed_libraries(file, header), .areas = find_areas(file)};
  std::ranges::copy_if(binary.needed, std::back_inserter(binary.nvidia), is_nvidia_library);
  const bool shared_runtime =
      std::ranges::any_of(binary.nvidia, [](auto& name) { return name.starts_with("libcudart"); });
  if ((uses_cuda_runtime(file, header) || holds_cuda_runtime(bytes)) && !shared_runtime)
    binary.nvidia.emplace_back("libcudart_static.a");
  return binary;
}

}  // namespace barecuda::toolchain
