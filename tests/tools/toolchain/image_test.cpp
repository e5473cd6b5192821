#include "kernels/image/image.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "base/text.hpp"
#include "workspace.hpp"

namespace barecuda::test {
namespace {

using detail::inspect_image;
using detail::join;

const std::string ptx_header = ".version 8.4\n.target sm_80\n.address_size 64\n";

const std::vector<std::string> binary_fixtures{"sample/images/scale.sm75.sm_75.cubin",
                                               "sample/images/scale.sm75.sm_100.cubin",
                                               "binaries/cuda13.sm_90a.cubin",
                                               "binaries/relocatable.cubin",
                                               "binaries/plain.fatbin",
                                               "binaries/compressed.fatbin"};

detail::ImageInfo inspect_fixture(const std::string& name) {
  return inspect_image(detail::read_file(fixture(name)), name);
}

std::string variables_of(const detail::ImageInfo& image) {
  std::vector<std::string> all;
  all.reserve(image.globals.size());
  for (const auto& global : image.globals) all.push_back(detail::cat(global.name, ':', global.bytes));
  std::ranges::sort(all);
  return join(all, " ");
}

bool is_refused(std::string_view bytes) {
  try {
    inspect_image(bytes, "image");
    return false;
  } catch (const Error& error) {
    return error.kind() == ErrorKind::invalid_image;
  }
}

TEST_CASE("PTX from nvcc gives its target, ISA, typed entries and variables") {
  const auto image = inspect_fixture("sample/images/scale.sm90a.ptx");
  CHECK(image.format == ImageFormat::ptx);
  CHECK_EQ(to_string(image.target), "sm_90a");
  CHECK_EQ(to_string(image.isa), "8.4");
  CHECK_EQ(join(image.entries), "scale(i64, i32, f32, b8[16]), idle()");
  CHECK_EQ(variables_of(image), "launches:12 offset:4");
}

TEST_CASE("a cubin of either ELF ABI gives its target, parameter sizes and variables") {
  for (const auto& [name, target, abi] : {std::tuple{"sample/images/scale.sm75.sm_75.cubin", "sm_75", 7},
                                          {"sample/images/scale.sm90a.sm_90a.cubin", "sm_90a", 7},
                                          {"sample/images/scale.sm75.sm_100.cubin", "sm_100", 8},
                                          {"binaries/cuda13.sm_90a.cubin", "sm_90a", 8},
                                          {"binaries/relocatable.cubin", "sm_80", 7}}) {
    const auto image = inspect_fixture(name);
    CHECK(image.format == ImageFormat::cubin);
    CHECK_EQ(to_string(image.target), target);
    CHECK_EQ(image.elf_abi, abi);
    CHECK_EQ(to_string(image.entries.back()), "scale(b64, b32, b32, b8[16])");
    CHECK_EQ(variables_of(image), "launches:12 offset:4");
  }
  CHECK_EQ(join(inspect_fixture("binaries/large-parameters.cubin").entries), "look_up(b8[4400], b64)");
}

TEST_CASE("a fatbin lists its members, and says which are compressed") {
  const auto plain = inspect_fixture("binaries/plain.fatbin");
  CHECK_FALSE(plain.compressed);
  CHECK_EQ(join(plain.entries), "scale(i64, i32, f32, b8[16]), idle()");

  const auto packed = inspect_fixture("binaries/compressed.fatbin");
  CHECK(packed.compressed);
  CHECK(packed.entries.empty());
  for (const auto& image : {plain, packed}) {
    REQUIRE_EQ(image.members.size(), 2);
    CHECK(image.members[0].format == ImageFormat::cubin);
    CHECK_EQ(to_string(image.members[0].target), "sm_90a");
    CHECK_EQ(to_string(image.members[1].target), "sm_75");
    CHECK_EQ(to_string(image.members[1].isa), "8.4");
  }
}

TEST_CASE("a fatbin lists the members that were compressed together") {
  // The member of kind 0x100 has a header of 64 bytes, the count and size of a table, and two headers in it.
  std::array<std::uint32_t, 56> words{0xBA55ED50, 0x100001, 208, 0, 0x1010100, 200, 8, 0, 8, 64};
  words[20] = 2;
  words[21] = 136;
  for (const auto& [start, kind, sm] : {std::array<std::uint32_t, 3>{22, 2, 86}, {38, 1, 75}}) {
    words.at(start) = kind;
    words.at(start + 6) = 0x80004;
    words.at(start + 7) = sm;
  }
  const auto inspect = [&] {
    return inspect_image({reinterpret_cast<const char*>(words.data()), sizeof words}, "f");
  };
  const auto image = inspect();
  CHECK(image.compressed);
  REQUIRE_EQ(image.members.size(), 2);
  CHECK_EQ(detail::cat(image.members[0].target, ' ', image.members[0].format), "sm_86 cubin");
  CHECK_EQ(detail::cat(image.members[1].target, ' ', image.members[1].isa), "sm_75 8.4");
  for (const std::uint32_t count : {0U, 3U, ~0U}) {
    words[20] = count;
    CHECK_REFUSED(inspect(), invalid_image, "damaged");
  }
}

TEST_CASE("PTX is read as other compilers and people write it") {
  const auto image = inspect_image(R"(/* .entry commented(.param .u32 a) { */
    .version 7.8 .target texmode_independent, sm_70, debug
    .file 1 "odd { name.rs"
    .extern .func (.param .b32 r) vprintf(.param .b64 .ptr .global a);
    .extern .global .u32 elsewhere;
    .extern .shared .align 16 .b8 dynamic[];
    .global .attribute(.managed) .align 8 .v2 .f32 pair, pairs[0x10];
    .const .u16 listed[][2] = {{1, 2}, {3, 4}, {5, 6}};
    .global .u64 pointer = generic(pair);
    .visible .entry declared(.param .u64 p);
    .entry bare { ret; }
    .weak .entry $triton(.param .u64.ptr.global.align 1 x, .param .b32 n, .param .b64 .ptr y,
                         .param .align 64 .b8 map[128], .param .f16 h) .reqntid 128 .pragma "nounroll";
    { { .reg .b32 t; } // }
      ret; }
    .section .debug_info { .b8 1 })",
                                   "text");
  CHECK_EQ(to_string(image.target), "sm_70");
  CHECK_EQ(join(image.entries), "bare(), $triton(i64, b32, i64, b8[128], f16)");
  CHECK_EQ(variables_of(image), "listed:12 pair:8 pairs:128 pointer:8");
}

TEST_CASE("a byte-order mark, UTF-16, accents and trailing NULs are read, and cleaned for the driver") {
  const std::string plain = "// caf??\r\n" + ptx_header + ".entry k() { ret; }\n";
  const std::string accented = "// caf\xC3\xA9" + plain.substr(8);
  std::string utf16 = "\xFF\xFE";
  for (const char c : "// caf\xE9" + plain.substr(8)) utf16 += {c, '\0'};

  for (const std::string& text : {accented, "\xEF\xBB\xBF" + accented, plain + std::string(3, '\0'), utf16}) {
    CHECK_EQ(join(inspect_image(text, "text").entries), "k()");
    CHECK_EQ(detail::clean_ptx(text), plain);
  }
}

TEST_CASE("what is not an image is named for what it is") {
  const auto inspect = [](const std::string& bytes) { return inspect_image(bytes, "x.bin"); };
  CHECK_REFUSED(inspect(""), invalid_image, "x.bin is empty");
  CHECK_REFUSED(inspect("version https://git-lfs.github.com/spec/v1"), invalid_image, "git lfs pull");
  CHECK_REFUSED(inspect("__global__ void k() {}"), invalid_image, "is not PTX", "kernels build");
  CHECK_REFUSED(inspect(detail::read_file("/bin/sh")), invalid_image, "not a 64-bit cubin", "nvcc -cubin");
  CHECK_REFUSED(inspect(".version 8.4\n.entry k() {}"), invalid_image, "line 1", ".target");
  CHECK_REFUSED(inspect(".version 8.4 .target sm_80 .address_size 32"), invalid_image, "64 bits");
  CHECK_REFUSED(inspect(ptx_header + ".entry k()\n{ ret;"), invalid_image, "line 5",
                "ends before this block");
  CHECK_REFUSED(inspect(ptx_header + '\0' + ".entry k() {}"), invalid_image, "line 4", "NUL");
  CHECK_REFUSED(inspect(ptx_header + ".global .u64 a[0x7000000000000000];"), invalid_image, "array's length");
  CHECK_REFUSED(inspect(std::string("\x50\xED\x55\xBA\1\0\x10\0\0\0\0\0\0\0\0\0", 16)), invalid_image,
                "no PTX or cubin");
}

TEST_CASE("a binary image cut at any byte is refused, and a whole one gives its length") {
  for (const std::string& name : binary_fixtures) {
    const std::string bytes = detail::read_file(fixture(name));
    CHECK_EQ(detail::image_length((bytes + "more").c_str()), bytes.size());
    std::size_t accepted = 0;
    // A cubin may lack its final zero.
    for (std::size_t size = 0; size < bytes.size() - (name.ends_with(".cubin") ? 1 : 0); ++size)
      accepted += is_refused({bytes.data(), size}) ? 0U : 1U;
    CHECK_EQ(accepted, 0);
  }
}

TEST_CASE("PTX cut anywhere in an entry is refused") {
  const std::string text = detail::read_file(fixture("sample/images/scale.sm75.ptx"));
  for (std::size_t size = text.find(".visible") + 1; size <= text.rfind('}'); ++size) {
    REQUIRE(is_refused({text.data(), size}));
  }
  CHECK_EQ(detail::image_length(text.c_str()), text.size());
}

TEST_CASE("a cubin whose section leaves the file is refused, even if the sum wraps") {
  const std::string whole = detail::read_file(fixture(binary_fixtures[0]));
  Elf64_Ehdr header;
  std::memcpy(&header, whole.data(), sizeof header);
  for (const std::uint64_t size : {std::uint64_t{whole.size()}, ~std::uint64_t{0}}) {
    std::string bytes = whole;
    std::memcpy(&bytes[header.e_shoff + 4 * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size)], &size,
                sizeof size);
    CHECK_REFUSED(inspect_image(bytes, "k.cubin"), invalid_image, "k.cubin is truncated or damaged",
                  "a section");
  }
}

TEST_CASE("after random damage an image is refused, or still lies within its bytes") {
  std::mt19937 random(7);
  for (const std::string& name : binary_fixtures) {
    const std::string whole = detail::read_file(fixture(name));
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      std::string bytes = whole;
      for (int i = 0; i < 4; ++i) bytes[4 + random() % (bytes.size() - 4)] = static_cast<char>(random());
      if (is_refused(bytes)) {
        ++refused;
      } else {
        REQUIRE_LE(detail::image_length(bytes.c_str()), bytes.size());
      }
    }
    CHECK_GT(refused, 0);
  }
}

TEST_CASE("signatures read back from their text") {
  const auto entries = inspect_fixture("sample/images/scale.sm90a.ptx").entries;
  CHECK(detail::parse_signatures(join(entries, "")) == entries);
  CHECK(detail::parse_signatures("").empty());
  CHECK_REFUSED(detail::parse_signatures("k(i32"), invalid_image, "not a signature");
  CHECK_REFUSED(detail::parse_signatures("k(int)"), invalid_image, "'int' is not a parameter type");
}

TEST_CASE("each PTX ISA has its first driver") {
  for (const auto& [isa, driver] : {std::pair{Version{7, 8}, "11.8"},
                                    {{8, 4}, "12.4"},
                                    {{8, 5}, "12.5"},
                                    {{8, 7}, "12.8"},
                                    {{8, 8}, "12.9"},
                                    {{9, 0}, "13.0"}}) {
    CHECK_EQ(to_string(detail::oldest_driver_for_isa(isa)), driver);
  }
}

TEST_CASE("kernels inspect describes a file, and exits 1 for a cut one") {
  const Workspace folder("binaries");
  CHECK_OUTCOME(folder.kernels({"inspect", "plain.fatbin"}), 0, "cubin for sm_90a, ELF ABI 7", "ISA 8.4",
                "entry scale(i64, i32, f32, b8[16])", "variable launches, 12 bytes");
  CHECK_OUTCOME(folder.kernels({"inspect", "compressed.fatbin"}), 0, "compressed, so");
  CHECK_OUTCOME(folder.kernels({"inspect", "cuda13.sm_90a.cubin", "--json"}), 0, R"("target": "sm_90a")",
                R"("elf_abi": 8)", R"({"type": "b8[16]", "bytes": 16})");
  folder.write("cut.cubin", folder.read("cuda13.sm_90a.cubin").substr(0, 3000));
  CHECK_OUTCOME(folder.kernels({"inspect", "cut.cubin"}), 1, "cut.cubin is truncated or damaged");
  CHECK_OUTCOME(folder.kernels({"inspect"}), 2, "FILE");
}

}  // namespace
}  // namespace barecuda::test
