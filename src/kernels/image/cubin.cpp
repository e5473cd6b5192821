#include <algorithm>
#include <map>

#include "base/elf.hpp"
#include "base/fail.hpp"
#include "kernels/image/formats.hpp"
#include "kernels/image/region.hpp"

namespace barecuda::detail {
namespace {

// NVIDIA does not document these. They are what ptxas 12.4 to 13.0 write.
constexpr Elf64_Word nv_info_section = SHT_LOPROC;
constexpr unsigned char nv_entry_symbol = 0x10;
constexpr int nv_relocatable_variable = 13;
constexpr std::uint8_t nv_sized_record = 4;
constexpr std::uint8_t nv_parameter = 0x17;
constexpr std::uint8_t nv_large_parameter = 0x45;

bool occupies_file(const Elf64_Shdr& section) noexcept {
  // Relocatable cubins give zero-filled global, local and shared memory types of their own.
  const Elf64_Word own = section.sh_type - SHT_LOPROC;
  return section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS && own != 0x07 && own != 0x09 &&
         own != 0x0A && own != 0x15;
}

/// Constant bank 0 holds a kernel's parameters.
bool holds_variables(std::string_view section) noexcept {
  return section.starts_with(".nv.global") ||
         (section.starts_with(".nv.constant") && !section.starts_with(".nv.constant0"));
}

std::size_t end_of_tables(const Elf64_Ehdr& header) noexcept {
  return std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                  header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
}

class Cubin {
 public:
  Cubin(std::string_view bytes, std::string_view label)
      : file_(bytes, label), header_(file_.read<Elf64_Ehdr>(0, "the ELF header")) {
    if (header_.e_machine != EM_CUDA || header_.e_ident[EI_CLASS] != ELFCLASS64) {
      fail(ErrorKind::invalid_image, label,
           " is an ELF file but not a 64-bit cubin; make one with `nvcc -cubin`, not `nvcc -c`");
    }
    check_segments();
    read_sections();
  }

  [[nodiscard]] ImageInfo info() const {
    ImageInfo info{.format = ImageFormat::cubin, .target = target(), .elf_abi = abi(), .bytes = file_.size()};
    std::map<std::string_view, const Section*> attributes;
    for (const Section& section : sections_) {
      const std::string_view prefix = ".nv.info.";
      if (section.header.sh_type == nv_info_section && section.name.starts_with(prefix)) {
        attributes[section.name.substr(prefix.size())] = &section;
      }
    }
    for (const Section& section : sections_) {
      if (section.header.sh_type == SHT_SYMTAB) read_symbols(section, attributes, info);
      if (section.header.sh_type == SHT_REL) check_relocations(section, sizeof(Elf64_Rel));
      if (section.header.sh_type == SHT_RELA) check_relocations(section, sizeof(Elf64_Rela));
      if (section.header.sh_type == nv_info_section) read_parameters(section);
    }
    return info;
  }

 private:
  struct Section {
    Elf64_Shdr header;
    Region content;
    std::string_view name{};
  };

  [[nodiscard]] int abi() const noexcept { return header_.e_ident[EI_ABIVERSION]; }

  void check_segments() const {
    if (header_.e_phnum != 0 && header_.e_phentsize != sizeof(Elf64_Phdr))
      file_.damaged("its segment headers have the wrong size");
    const Region table =
        file_.part(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr), "the segment table");
    for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Phdr)) {
      const auto segment = table.read<Elf64_Phdr>(at, "a segment header");
      file_.require(segment.p_offset, segment.p_filesz, "a segment");
    }
  }

  void read_sections() {
    if (header_.e_shentsize != sizeof(Elf64_Shdr)) file_.damaged("its section headers have the wrong size");
    const Region table =
        file_.part(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr), "the section table");
    for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Shdr)) {
      const auto header = table.read<Elf64_Shdr>(at, "a section header");
      const bool stored = occupies_file(header);
      sections_.push_back(
          {header, file_.part(stored ? header.sh_offset : 0, stored ? header.sh_size : 0, "a section")});
    }
    const Region names = section_at(header_.e_shstrndx).content;
    for (Section& section : sections_) {
      section.name = names.string(section.header.sh_name, "a section's name");
      check_index(section.header.sh_link);
      if ((section.header.sh_flags & SHF_INFO_LINK) != 0) check_index(section.header.sh_info);
    }
  }

  void check_index(std::size_t index) const {
    if (index >= sections_.size())
      file_.damaged(cat("it refers to section ", index, " of ", sections_.size()));
  }
  [[nodiscard]] const Section& section_at(std::size_t index) const {
    check_index(index);
    return sections_[index];
  }

  [[nodiscard]] Target target() const {
    const bool old = abi() < 8;
    Target target{static_cast<int>((old ? header_.e_flags : header_.e_flags >> 8U) & 0xFFU)};
    if (target.sm < 20) file_.damaged("its header names no GPU architecture");
    if ((header_.e_flags & (old ? 0x800U : 0x8U)) != 0) target.scope = Target::Scope::exact;
    // From ptxas 13 on, the suffix is not in the flags. The note that records the command line still has it.
    for (const Section& section : sections_) {
      if (section.name != ".note.nv.tkinfo") continue;
      for (const Target::Scope scope : {Target::Scope::exact, Target::Scope::family}) {
        const std::string option = cat("-arch ", Target{target.sm, scope});
        if (section.content.bytes().find(option) != std::string_view::npos) target.scope = scope;
      }
    }
    return target;
  }

  void read_symbols(const Section& table, const std::map<std::string_view, const Section*>& attributes,
                    ImageInfo& info) const {
    const Region names = section_at(table.header.sh_link).content;
    for (std::size_t at = 0; at < table.content.size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = table.content.read<Elf64_Sym>(at, "a symbol");
      const std::string_view name = names.string(symbol.st_name, "a symbol's name");
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE) continue;
      const Section& home = section_at(symbol.st_shndx);
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if (type == STT_FUNC && (symbol.st_other & nv_entry_symbol) != 0) {
        home.content.require(symbol.st_value, symbol.st_size, "a kernel's code");
        const auto found = attributes.find(name);
        if (found == attributes.end()) file_.damaged(cat("kernel ", name, " has no attributes"));
        info.entries.push_back({std::string(name), read_parameters(*found->second)});
      } else if ((type == STT_OBJECT || type == nv_relocatable_variable) && holds_variables(home.name)) {
        if (occupies_file(home.header)) home.content.require(symbol.st_value, symbol.st_size, "a variable");
        info.globals.push_back({std::string(name), symbol.st_size});
      }
    }
  }

  void check_relocations(const Section& table, std::size_t stride) const {
    const std::size_t symbols = section_at(table.header.sh_link).content.size() / sizeof(Elf64_Sym);
    const std::size_t patched_bytes = section_at(table.header.sh_info).header.sh_size;
    for (std::size_t at = 0; at < table.content.size(); at += stride) {
      table.content.require(at, stride, "a relocation");
      const auto relocation = table.content.read<Elf64_Rel>(at, "a relocation");
      if (ELF64_R_SYM(relocation.r_info) >= symbols || relocation.r_offset >= patched_bytes) {
        file_.damaged("a relocation points outside its section");
      }
    }
  }

  /// Walks the section's records, each a format, an attribute, and 16 bits of value or of length.
  // NOLINTNEXTLINE(modernize-use-nodiscard): also called only to check the records
  std::vector<ImageParameter> read_parameters(const Section& section) const {
    std::vector<ImageParameter> parameters;
    const Region& records = section.content;
    for (std::size_t at = 0; at < records.size(); at += 4) {
      if (records.read<std::uint8_t>(at, "an attribute") != nv_sized_record) continue;
      const auto attribute = records.read<std::uint8_t>(at + 1, "an attribute");
      const Region value =
          records.part(at + 4, records.read<std::uint16_t>(at + 2, "an attribute"), "an attribute");
      at += value.size();
      if (attribute != nv_parameter && attribute != nv_large_parameter) continue;
      const auto ordinal = value.read<std::uint16_t>(4, "a parameter");
      const auto packed = value.read<std::uint32_t>(8, "a parameter");
      if (ordinal >= parameters.size()) parameters.resize(ordinal + 1U);
      const std::uint32_t size = attribute == nv_parameter ? packed >> 18U : packed & 0xFFFFU;
      const bool scalar = size <= 8 && std::has_single_bit(size);
      parameters[ordinal] = {size, scalar ? ImageParameter::Kind::unknown : ImageParameter::Kind::bytes};
    }
    if (std::ranges::count(parameters, 0U, &ImageParameter::size) != 0)
      file_.damaged("a kernel parameter is missing");
    return parameters;
  }

  Region file_;
  Elf64_Ehdr header_;
  std::vector<Section> sections_;
};

}  // namespace

ImageInfo inspect_cubin(std::string_view bytes, std::string_view label) { return Cubin(bytes, label).info(); }

bool lacks_final_zero(std::string_view cubin) {
  if (cubin.size() < sizeof(Elf64_Ehdr)) return false;
  return end_of_tables(Region(cubin, "").read<Elf64_Ehdr>(0, "")) == cubin.size() + 1;
}

std::size_t cubin_length(const char* image) noexcept {
  const auto header = load_unaligned<Elf64_Ehdr>(image);
  std::size_t end = end_of_tables(header);
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = load_unaligned<Elf64_Shdr>(image + header.e_shoff + i * sizeof(Elf64_Shdr));
    if (occupies_file(section)) end = std::max(end, section.sh_offset + section.sh_size);
  }
  return end;
}

}  // namespace barecuda::detail
