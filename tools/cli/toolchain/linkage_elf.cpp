#include <algorithm>

#include "base/elf.hpp"
#include "cli/toolchain/common.hpp"
#include "cli/toolchain/linkage.hpp"
#include "kernels/image/formats.hpp"

namespace barecuda::toolchain {
namespace {

/// A list of these, one for each library, starts at the address in DT_VERNEED.
struct ElfLibraryVersions {
  Elf64_Half format, count;
  Elf64_Word library, first, next;
};
struct ElfNeededVersion {
  Elf64_Word hash;
  Elf64_Half flags, index;
  Elf64_Word name, next;
};
constexpr Elf64_Sxword needed_versions_tag = 0x6ffffffe;
constexpr std::size_t most_versions = 0x7fff;  // An index has 15 bits.

/// Notes a name such as GLIBC_2.34 or GLIBCXX_3.4.30.
void note_version(Linkage& linkage, std::string_view name) {
  if (name == "GLIBC_ABI_DT_RELR") name = "GLIBC_2.36";  // The release that brought packed relocations.
  const std::size_t bar = name.find('_');
  auto numbers = detail::split(name.substr(bar + 1, 16), '.');
  numbers.resize(3, "0");
  const auto major = detail::parse_count(numbers[0]);
  if (bar > 16 || !major) return;
  Version& newest = linkage.versions[std::string(name.substr(0, bar))];
  newest = std::max(newest, {*major, detail::parse_count(numbers[1]).value_or(0),
                             detail::parse_count(numbers[2]).value_or(0)});
}

void read_versions(Linkage& linkage, const detail::Region& list, const detail::Region& strings) {
  constexpr std::string_view what = "the versions that it needs";
  std::size_t seen = 0;
  for (std::size_t at = 0;;) {
    const auto library = list.read<ElfLibraryVersions>(at, what);
    seen += library.count;
    if (seen > most_versions) list.damaged("it needs more versions than the format allows");
    for (std::size_t i = 0, entry = at + library.first; i < library.count; ++i) {
      const auto version = list.read<ElfNeededVersion>(entry, what);
      note_version(linkage, strings.string(version.name, what));
      entry += version.next;
    }
    if (library.next == 0) return;
    at += library.next;
  }
}

/// Read through the segments, as the dynamic loader does, since a file may have no sections.
Linkage read_dynamic_segment(const detail::Region& file, const Elf64_Ehdr& header) {
  const auto segments = read_table<Elf64_Phdr>(file, header.e_phoff, header.e_phnum, "the segment table");
  for (const Elf64_Phdr& segment : segments) file.require(segment.p_offset, segment.p_filesz, "a segment");
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return {};

  auto tags = read_table<Elf64_Dyn>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(Elf64_Dyn),
                                    "the dynamic section");
  tags.erase(std::ranges::find(tags, DT_NULL, &Elf64_Dyn::d_tag), tags.end());
  const auto rest_of_segment = [&](Elf64_Sxword wanted, std::string_view what) {
    const auto tag = std::ranges::find(tags, wanted, &Elf64_Dyn::d_tag);
    const auto home = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
      return tag != tags.end() && segment.p_type == PT_LOAD &&
             tag->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
    });
    if (home == segments.end()) file.damaged(cat("its dynamic section has no ", what));
    const std::uint64_t skipped = tag->d_un.d_ptr - home->p_vaddr;
    return file.part(home->p_offset + skipped, home->p_filesz - skipped, "a segment");
  };

  const detail::Region strings = rest_of_segment(DT_STRTAB, "string table");
  Linkage linkage;
  for (const Elf64_Dyn& tag : tags) {
    if (tag.d_tag == DT_NEEDED)
      linkage.needed.emplace_back(strings.string(tag.d_un.d_val, "a library's name"));
  }
  if (std::ranges::count(tags, needed_versions_tag, &Elf64_Dyn::d_tag) != 0)
    read_versions(linkage, rest_of_segment(needed_versions_tag, "table of versions"), strings);
  return linkage;
}

bool has_fatbin_section(const detail::Region& file, const Elf64_Ehdr& header) {
  const auto sections = read_table<Elf64_Shdr>(file, header.e_shoff, header.e_shnum, "the section table");
  if (header.e_shstrndx >= sections.size()) return false;
  const Elf64_Shdr& table = sections[header.e_shstrndx];
  const detail::Region names = file.part(table.sh_offset, table.sh_size, "the section names");
  return std::ranges::any_of(sections, [&](const Elf64_Shdr& section) {
    return names.string(section.sh_name, "a section's name") == ".nvFatBinSegment";
  });
}

}  // namespace

Linkage read_elf_linkage(const detail::Region& file, std::string_view label) {
  const auto header =
      file.bytes().starts_with(detail::elf_magic) ? file.read<Elf64_Ehdr>(0, "the ELF header") : Elf64_Ehdr{};
  if (header.e_machine == EM_CUDA)
    fail(ErrorKind::invalid_file, label, " is a cubin; use `barecuda kernels inspect`");
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
    fail(
        ErrorKind::invalid_file, label,
        " is not a 64-bit Linux program or shared library, nor one for Windows; give the linked file itself");
  }
  Linkage linkage = read_dynamic_segment(file, header);
  linkage.has_fatbin_section = has_fatbin_section(file, header);
  return linkage;
}

}  // namespace barecuda::toolchain
