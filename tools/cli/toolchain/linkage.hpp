#pragma once

#include <barecuda/version.hpp>

#include <map>
#include <string>
#include <vector>

#include "kernels/image/region.hpp"

namespace barecuda::toolchain {

/// What a program or shared library asks of the system's loader.
struct Linkage {
  bool windows = false;
  std::vector<std::string> needed{};
  /// The newest version that it needs of each family of symbols, such as GLIBC or GLIBCXX.
  std::map<std::string, Version, std::less<>> versions{};
  /// nvcc gives every host object a section of kernels, which the CUDA runtime registers.
  bool has_fatbin_section = false;
};

/// These read what the loader reads, so stripping changes nothing. They throw if the file is not a whole
/// 64-bit program or shared library of their format.
Linkage read_elf_linkage(const detail::Region& file, std::string_view label);
Linkage read_pe_linkage(const detail::Region& file, std::string_view label);

template <class Record>
std::vector<Record> read_table(const detail::Region& file, std::uint64_t offset, std::uint64_t count,
                               std::string_view what) {
  const detail::Region table = file.part(offset, count * sizeof(Record), what);
  std::vector<Record> records;
  for (std::size_t at = 0; at < table.size(); at += sizeof(Record))
    records.push_back(table.read<Record>(at, what));
  return records;
}

}  // namespace barecuda::toolchain
