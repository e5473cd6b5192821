#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "kernels/image/formats.hpp"
#include "kernels/image/region.hpp"

namespace barecuda::detail {
namespace {

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t member_bytes;
};

struct MemberHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint16_t isa_minor;
  std::uint16_t isa_major;
  std::uint32_t sm;
  std::uint32_t name_offset;
  std::uint32_t name_bytes;
  std::uint64_t flags;
};

constexpr std::uint16_t ptx_member = 1;
constexpr std::uint16_t cubin_member = 2;
/// `nvcc --concat` compresses several members together.
constexpr std::uint16_t joined_members = 0x100;
constexpr std::uint64_t any_compression = 0xF000;
constexpr std::uint64_t exact_member = 0x100000;
constexpr std::uint64_t family_member = 0x200000;

ImageInfo inspect_member(const MemberHeader& header, const Region& payload, std::string_view label) {
  const bool ptx = header.kind == ptx_member;
  if ((header.flags & any_compression) == 0) {
    return ptx ? inspect_ptx(payload.bytes(), label) : inspect_cubin(payload.bytes(), label);
  }
  payload.require(0, header.compressed_bytes, "a compressed member");
  if (header.sm < 20 || header.sm > 999) payload.damaged("a member names no GPU architecture");
  ImageInfo info{.format = ptx ? ImageFormat::ptx : ImageFormat::cubin,
                 .target = {static_cast<int>(header.sm)},
                 .compressed = true,
                 .bytes = payload.size()};
  if ((header.flags & exact_member) != 0) info.target.scope = Target::Scope::exact;
  if ((header.flags & family_member) != 0) info.target.scope = Target::Scope::family;
  if (ptx) info.isa = {header.isa_major, header.isa_minor};
  return info;
}

/// The joined members' headers follow their count and size, where another member has its options.
std::vector<MemberHeader> headers_of_joined(const MemberHeader& whole, const Region& head) {
  const auto [count, bytes] =
      head.read<std::array<std::uint32_t, 2>>(whole.options_offset, "a member's header");
  const Region table = head.part(whole.options_offset, bytes, "a member's header");
  constexpr std::size_t first = 2 * sizeof(std::uint32_t);
  const std::size_t stride = count == 0 || bytes < first ? 0 : (bytes - first) / count;
  if (stride < sizeof(MemberHeader)) head.damaged("a member's header has the wrong size");
  std::vector<MemberHeader> headers;
  for (std::size_t i = 0; i < count; ++i) {
    MemberHeader& header =
        headers.emplace_back(table.read<MemberHeader>(first + i * stride, "a member's header"));
    header.flags |= any_compression;
    header.compressed_bytes = whole.compressed_bytes;
  }
  return headers;
}

template <class Named>
void add_new_names(std::vector<Named>& all, const std::vector<Named>& more) {
  for (const Named& item : more) {
    if (std::ranges::find(all, item.name, &Named::name) == all.end()) all.push_back(item);
  }
}

ImageInfo inspect_first_fatbin(std::string_view bytes, std::string_view label) {
  const Region file(bytes, label);
  const auto header = file.read<FatbinHeader>(0, "the fatbin header");
  if (header.header_bytes < sizeof header) file.damaged("the fatbin header has the wrong size");
  const Region members = file.part(header.header_bytes, header.member_bytes, "the list of members");

  ImageInfo info{.format = ImageFormat::fatbin, .bytes = bytes.size()};
  for (std::size_t at = 0; at < members.size();) {
    const auto member = members.read<MemberHeader>(at, "a member's header");
    const Region head = members.part(at, member.header_bytes, "a member's header");
    head.require(0, sizeof member, "a member's header");
    head.require(member.name_offset, member.name_bytes, "a member's name");
    head.require(member.options_offset, 0, "a member's options");
    const Region payload = members.part(at + head.size(), member.payload_bytes, "a member");
    at += head.size() + payload.size();
    for (const MemberHeader& each :
         member.kind == joined_members ? headers_of_joined(member, head) : std::vector{member}) {
      if (each.kind != ptx_member && each.kind != cubin_member) continue;  // LTO-IR is for a linker.
      info.members.push_back(
          inspect_member(each, payload, cat(label, " (member ", info.members.size(), ')')));
    }
  }
  if (info.members.empty()) {
    fail(ErrorKind::invalid_image, label, " is a fatbin with no PTX or cubin in it; build it with -gencode");
  }

  info.target = info.members.front().target;
  // PTX goes first, since it knows the kinds of the parameters too.
  for (const ImageFormat format : {ImageFormat::ptx, ImageFormat::cubin}) {
    for (const ImageInfo& member : info.members) {
      if (member.format != format) continue;
      info.compressed = info.compressed || member.compressed;
      add_new_names(info.entries, member.entries);
      add_new_names(info.globals, member.globals);
    }
  }
  return info;
}

}  // namespace

ImageInfo inspect_fatbin(std::string_view bytes, std::string_view label) {
  ImageInfo info = inspect_first_fatbin(bytes, label);
  const auto length_at = [&](std::size_t at) { return fatbin_length(&bytes[at]); };
  // A linker pads between the fatbins of its input files with zeros.
  const auto after = [&](std::size_t at) {
    return std::min(bytes.find_first_not_of('\0', at + length_at(at)), bytes.size());
  };
  for (std::size_t at = after(0); bytes.substr(at).starts_with(fatbin_magic); at = after(at)) {
    try {
      info.following.push_back(inspect_first_fatbin(bytes.substr(at), label));
    } catch (const Error&) {
      break;  // The driver never reads this far.
    }
    info.following.back().offset = at;
    info.following.back().bytes = length_at(at);
  }
  if (!info.following.empty()) info.bytes = length_at(0);
  return info;
}

std::size_t fatbin_length(const char* image) noexcept {
  const auto header = load_unaligned<FatbinHeader>(image);
  return header.header_bytes + header.member_bytes;
}

}  // namespace barecuda::detail
