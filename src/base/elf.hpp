#pragma once

#include <array>
#include <cstdint>

// The parts of the 64-bit ELF format that cubins and audited programs need, under the names that the System V
// ABI gives them. A cubin is an ELF file on every system, including those that have no <elf.h>.
namespace barecuda::inline elf {

using Elf64_Half = std::uint16_t;
using Elf64_Word = std::uint32_t;
using Elf64_Xword = std::uint64_t;
using Elf64_Sxword = std::int64_t;

struct Elf64_Ehdr {
  std::array<unsigned char, 16> e_ident;
  Elf64_Half e_type, e_machine;
  Elf64_Word e_version;
  Elf64_Xword e_entry, e_phoff, e_shoff;
  Elf64_Word e_flags;
  Elf64_Half e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
};
inline constexpr unsigned EI_CLASS = 4, EI_ABIVERSION = 8;
inline constexpr unsigned char ELFCLASS64 = 2;
inline constexpr Elf64_Half ET_REL = 1, ET_EXEC = 2, ET_DYN = 3;
inline constexpr Elf64_Half EM_CUDA = 190;

struct Elf64_Phdr {
  Elf64_Word p_type, p_flags;
  Elf64_Xword p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
};
inline constexpr Elf64_Word PT_LOAD = 1, PT_DYNAMIC = 2;

struct Elf64_Shdr {
  Elf64_Word sh_name, sh_type;
  Elf64_Xword sh_flags, sh_addr, sh_offset, sh_size;
  Elf64_Word sh_link, sh_info;
  Elf64_Xword sh_addralign, sh_entsize;
};
inline constexpr Elf64_Word SHT_NULL = 0, SHT_SYMTAB = 2, SHT_RELA = 4, SHT_NOBITS = 8, SHT_REL = 9,
                            SHT_DYNSYM = 11, SHT_LOPROC = 0x70000000;
inline constexpr Elf64_Xword SHF_INFO_LINK = 0x40;
inline constexpr Elf64_Half SHN_UNDEF = 0, SHN_LORESERVE = 0xFF00;

struct Elf64_Sym {
  Elf64_Word st_name;
  unsigned char st_info, st_other;
  Elf64_Half st_shndx;
  Elf64_Xword st_value, st_size;
};
constexpr int ELF64_ST_TYPE(unsigned char info) noexcept { return info & 0xF; }
inline constexpr int STT_OBJECT = 1, STT_FUNC = 2;

struct Elf64_Rel {
  Elf64_Xword r_offset, r_info;
};
struct Elf64_Rela {
  Elf64_Xword r_offset, r_info;
  Elf64_Sxword r_addend;
};
constexpr Elf64_Xword ELF64_R_SYM(Elf64_Xword info) noexcept { return info >> 32U; }

struct Elf64_Dyn {
  Elf64_Sxword d_tag;
  union {
    Elf64_Xword d_val, d_ptr;
  } d_un;
};
inline constexpr Elf64_Sxword DT_NULL = 0, DT_NEEDED = 1, DT_STRTAB = 5;

static_assert(sizeof(Elf64_Ehdr) == 64 && sizeof(Elf64_Phdr) == 56 && sizeof(Elf64_Shdr) == 64 &&
              sizeof(Elf64_Sym) == 24 && sizeof(Elf64_Rela) == 24 && sizeof(Elf64_Dyn) == 16);

}  // namespace barecuda::inline elf
