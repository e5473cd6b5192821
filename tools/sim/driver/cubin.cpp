#include "sim/driver/cubin.hpp"

#include <algorithm>

#include "base/elf.hpp"
#include "kernels/image/region.hpp"

namespace barecuda::sim {
namespace {

using detail::Region;

// NVIDIA does not document these attributes. They are what ptxas 12.4 to 13.0 write.
enum class Attribute : std::uint8_t {
  max_threads = 0x05,
  required_threads = 0x10,
  frame_bytes = 0x11,
  registers = 0x2f,
  required_cluster = 0x3d,
};

/// A record is a format, an attribute and 16 bits, which in format 4 are the length of the value that
/// follows.
template <class Visit>
void for_each_attribute(const Region& records, const Visit& visit) {
  for (std::size_t at = 0; at < records.size(); at += 4) {
    if (records.read<std::uint8_t>(at, "an attribute") != 4) continue;
    const Region value =
        records.part(at + 4, records.read<std::uint16_t>(at + 2, "an attribute"), "an attribute");
    visit(records.read<Attribute>(at + 1, "an attribute"), value);
    at += value.size();
  }
}

void read_bounds(const Region& records, EntryLimits& limits) {
  for_each_attribute(records, [&](Attribute attribute, const Region& value) {
    const auto extents = [&] { return value.read<std::array<unsigned, 3>>(0, "a launch bound"); };
    if (attribute == Attribute::required_cluster) limits.required_cluster = extents();
    if (attribute == Attribute::required_threads) limits.required_threads = extents();
    if (attribute == Attribute::required_threads || attribute == Attribute::max_threads)
      limits.max_threads = std::min(limits.max_threads, extents()[0] * extents()[1] * extents()[2]);
  });
}

}  // namespace

CubinFacts read_cubin_facts(std::string_view cubin, Target target) {
  const Region file(cubin, "the image");
  const auto header = file.read<Elf64_Ehdr>(0, "the ELF header");
  const auto section_at = [&](std::size_t index) {
    return file.read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr), "a section header");
  };
  const auto content = [&](const Elf64_Shdr& section) {
    return file.part(section.sh_offset, section.sh_size, "a section");
  };
  const auto name_of = [&](const Elf64_Shdr& section) {
    return content(section_at(header.e_shstrndx)).string(section.sh_name, "a section's name");
  };

  CubinFacts facts;
  std::vector<std::string_view> symbols;
  std::optional<Region> module_attributes;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = section_at(index);
    const std::string_view name = name_of(section);
    if (name == ".nv.info") module_attributes = content(section);
    if (const std::string_view prefix = ".nv.info."; name.starts_with(prefix))
      read_bounds(content(section), facts.entries[name.substr(prefix.size())]);
    if (const std::string_view prefix = ".nv.shared."; name.starts_with(prefix)) {
      // From Hopper on, the section includes the KiB that the system reserves.
      const std::size_t reserved = std::min<std::size_t>(target.sm >= 90 ? 1024 : 0, section.sh_size);
      facts.entries[name.substr(prefix.size())].static_shared_bytes = section.sh_size - reserved;
    }
    for (std::size_t at = 0; section.sh_type == SHT_SYMTAB && at < section.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = content(section).read<Elf64_Sym>(at, "a symbol");
      symbols.push_back(content(section_at(section.sh_link)).string(symbol.st_name, "a symbol's name"));
      if (symbol.st_shndx >= header.e_shnum || symbol.st_size == 0) continue;
      const Elf64_Shdr home = section_at(symbol.st_shndx);
      if (name_of(home) == ".nv.global.init" || name_of(home) == ".nv.constant3")
        facts.initialisers[symbols.back()] =
            content(home).part(symbol.st_value, symbol.st_size, "a variable").bytes();
    }
  }
  if (!module_attributes) return facts;
  for_each_attribute(*module_attributes, [&](Attribute attribute, const Region& value) {
    if (attribute != Attribute::registers && attribute != Attribute::frame_bytes) return;
    const auto [symbol, amount] = value.read<std::array<unsigned, 2>>(0, "an attribute");
    if (symbol >= symbols.size()) value.damaged("an attribute names no symbol");
    if (attribute == Attribute::registers) facts.entries[symbols[symbol]].registers = amount;
    if (attribute == Attribute::frame_bytes) facts.entries[symbols[symbol]].local_bytes = amount;
  });
  return facts;
}

}  // namespace barecuda::sim
