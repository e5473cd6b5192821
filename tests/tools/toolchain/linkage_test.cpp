#include <cstring>
#include <random>
#include <sstream>

#include "cli/toolchain/binary.hpp"
#include "workspace.hpp"

namespace barecuda::test {
namespace {

/// A Windows program of one section, which holds its imports and nothing else.
std::string windows_program(const std::vector<std::string>& imports,
                            const std::vector<std::string>& delayed = {},
                            std::string_view section = ".idata") {
  constexpr std::uint32_t optional_header = 0x58, section_table = 0x148, offset = 0x200, address = 0x3000;
  std::string bytes(0x600, '\0');
  const auto put = [&](std::size_t at, std::uint32_t value) {
    std::memcpy(&bytes[at], &value, sizeof value);
  };
  bytes.replace(0, 2, "MZ").replace(0x40, 2, "PE").replace(section_table, section.size(), section);
  put(0x3c, 0x40);
  put(0x44, 0x18664);  // For x86-64, with one section.
  put(0x54, section_table - optional_header);
  put(optional_header, 0x20b);
  put(optional_header + 108, 16);
  put(optional_header + 120, address);
  put(optional_header + 216, address + 0x100);
  put(section_table + 12, address);
  put(section_table + 16, 0x400);
  put(section_table + 20, offset);
  std::uint32_t next_name = 0x200;
  const auto add = [&](std::size_t entry, const std::string& name) {
    put(offset + entry, address + next_name);
    bytes.replace(offset + next_name, name.size(), name);
    next_name += 32;
  };
  for (std::size_t i = 0; i < imports.size(); ++i) add(20 * i + 12, imports[i]);
  for (std::size_t i = 0; i < delayed.size(); ++i) add(0x100 + 32 * i + 4, delayed[i]);
  return bytes;
}

TEST_CASE("audit lists a Windows program's DLLs, and tells NVIDIA's and the compiler's apart") {
  const TempDir folder;
  const auto audit = [&](const std::string& bytes) {
    return run_cli({"audit", folder.write("p.exe", bytes)});
  };
  CHECK_OUTCOME(audit(windows_program({"KERNEL32.dll", "libcurl.dll"})), 0,
                "Links: KERNEL32.dll, libcurl.dll", "compiler's DLLs: no", "linked: none");
  CHECK_OUTCOME(audit(windows_program({"libstdc++-6.dll", "VCRUNTIME140.dll"})), 0,
                "compiler's DLLs: libstdc++-6.dll, VCRUNTIME140.dll", "-static");
  CHECK_OUTCOME(audit(windows_program({"NVCUDA.DLL"}, {"cublasLt64_12.dll"})), 1,
                "linked: NVCUDA.DLL, cublasLt64_12.dll");
  CHECK_OUTCOME(audit(windows_program({}, {}, ".nvFatBi")), 1, "linked: cudart_static.lib");
  CHECK_OUTCOME(audit(windows_program({"cudart64_12.dll"}, {}, ".nvFatBi")), 1, "linked: cudart64_12.dll\n");
}

TEST_CASE("a Windows program that is cut short, damaged or of 32 bits is refused or read, and no more") {
  const std::string whole = windows_program({"a.dll", "b.dll"}, {"c.dll"});
  for (std::size_t size = 2; size < whole.size(); size += 13)
    CHECK_REFUSED(toolchain::Binary::read(whole.substr(0, size), "p"), invalid_file,
                  "p is truncated or damaged");
  CHECK_REFUSED(toolchain::Binary::read(std::string(whole).replace(0x59, 1, "\1"), "p"), invalid_file,
                "not a 64-bit Windows program");
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = whole;
    for (int i = 0; i < 8; ++i) bytes[random() % 0x340] = static_cast<char>(random());
    const std::string problem =
        refusal_problem([&] { toolchain::Binary::read(bytes, "p"); }, ErrorKind::invalid_file, {});
    if (!problem.empty()) REQUIRE_EQ(problem, "nothing was thrown");
  }
}

TEST_CASE("the glibc and libstdc++ that a program needs are the newest that readelf lists") {
  const std::filesystem::path program = built_program("barecuda");
  const std::string listing = run({"readelf", "--version-info", "-W", program}).output;
  const auto newest = [&](const std::string& family) {
    Version most;
    for (const std::string_view line : detail::split(listing, '\n')) {
      const std::size_t start = line.find("Name: " + family + '_');
      if (start == std::string_view::npos) continue;
      Version version;
      char dot = 0;
      std::istringstream(std::string(line.substr(start + family.size() + 7))) >> version.major >> dot >>
          version.minor >> dot >> version.patch;
      most = std::max(most, version);
    }
    return to_string(most);
  };
  CHECK_OUTCOME(run_cli({"audit", program}), 0, "Needs glibc: " + newest("GLIBC") + " or newer",
                "GLIBCXX_" + newest("GLIBCXX") + " (from GCC ", "CXXABI_" + newest("CXXABI"),
                "-static-libstdc++");
  CHECK_OUTCOME(run_cli({"audit", program, "--json"}), 0, R"("system": "linux")",
                R"("glibc": ")" + newest("GLIBC"));
}

}  // namespace
}  // namespace barecuda::test
