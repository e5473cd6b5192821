#include <algorithm>
#include <array>

#include "cli/toolchain/common.hpp"
#include "cli/toolchain/linkage.hpp"

namespace barecuda::toolchain {
namespace {

struct PeHeader {
  std::array<char, 4> signature;
  std::uint16_t machine, sections;
  std::uint32_t time, symbols_at, symbols;
  std::uint16_t optional_header_size, characteristics;
};

struct PeSection {
  std::array<char, 8> name;
  std::uint32_t loaded_size, address, size, offset;
  std::array<std::uint32_t, 4> unused;
};

/// A list of DLLs: its place in the table of directories, the size of an entry, and where that has the name.
struct PeImportList {
  std::size_t directory, entry_size, name_at;
};
constexpr PeImportList pe_imports{1, 20, 12};
constexpr PeImportList pe_delayed_imports{13, 32, 4};

constexpr std::uint16_t pe_64_bit_magic = 0x20b;
constexpr std::size_t pe_directory_count_at = 108;
constexpr std::size_t most_dlls = 4096;
constexpr std::size_t longest_dll_name = 260;

}  // namespace

Linkage read_pe_linkage(const detail::Region& file, std::string_view label) {
  const std::size_t start = file.read<std::uint32_t>(0x3c, "the DOS header");
  const auto header = file.read<PeHeader>(start, "the PE header");
  const bool is_pe = header.signature == std::array{'P', 'E', '\0', '\0'};
  if (!is_pe || file.read<std::uint16_t>(start + sizeof header, "the optional header") != pe_64_bit_magic)
    fail(ErrorKind::invalid_file, label,
         " is not a 64-bit Windows program or DLL, so it cannot hold barecuda");
  const detail::Region optional =
      file.part(start + sizeof header, header.optional_header_size, "the optional header");
  const auto sections = read_table<PeSection>(file, start + sizeof header + optional.size(), header.sections,
                                              "the section table");

  Linkage linkage{.windows = true};
  for (const PeSection& section : sections) {
    file.require(section.offset, section.size, "a section");
    // A section's name is cut to eight letters.
    if (std::string_view(section.name.data(), section.name.size()) == ".nvFatBi")
      linkage.has_fatbin_section = true;
  }
  const auto rest_of_section = [&](std::uint32_t address) {
    const auto home = std::ranges::find_if(
        sections, [&](const PeSection& section) { return address - section.address < section.size; });
    if (home == sections.end()) file.damaged("its imports lie in no section");
    const std::size_t skipped = address - home->address;
    return file.part(home->offset + skipped, home->size - skipped, "a section");
  };

  for (const PeImportList& list : {pe_imports, pe_delayed_imports}) {
    if (list.directory >= optional.read<std::uint32_t>(pe_directory_count_at, "the directories")) continue;
    const auto address =
        optional.read<std::uint32_t>(pe_directory_count_at + 4 + 8 * list.directory, "the directories");
    if (address == 0) continue;
    const detail::Region entries = rest_of_section(address);
    for (std::size_t at = list.name_at; const auto name = entries.read<std::uint32_t>(at, "the imports");
         at += list.entry_size) {
      linkage.needed.emplace_back(rest_of_section(name).string(0, "a DLL's name"));
      if (linkage.needed.size() > most_dlls || linkage.needed.back().size() > longest_dll_name)
        file.damaged("its imports have no end");
    }
  }
  return linkage;
}

}  // namespace barecuda::toolchain
