#include "cli/toolchain/describe.hpp"

#include "kernels/image/names.hpp"

namespace barecuda::toolchain {
namespace {

std::string known_as(const std::string& symbol) {
  const std::string name = detail::source_name(symbol);
  return name == symbol ? "" : ", in C++ " + name;
}

void describe_into(std::string& out, const ImageInfo& image, const std::string& indent) {
  out += to_string(image.format);
  if (image.format != ImageFormat::fatbin) out += cat(" for ", image.target);
  if (image.format == ImageFormat::ptx) {
    out += cat(", ISA ", image.isa, " (needs a CUDA ", detail::oldest_driver_for_isa(image.isa), " driver)");
  }
  if (image.elf_abi != 0) out += cat(", ELF ABI ", image.elf_abi);
  out += cat(", ", detail::bytes_text(image.bytes));
  if (image.compressed && image.members.empty()) out += ", compressed, so its entries are not listed";
  out += '\n';

  for (const ImageInfo& member : image.members) {
    out += indent;
    describe_into(out, member, indent + "  ");
  }
  if (!image.members.empty()) return;
  for (const ImageEntry& entry : image.entries)
    out += cat(indent, "entry ", entry, known_as(entry.name), '\n');
  for (const auto& global : image.globals)
    out += cat(indent, "variable ", global.name, ", ", global.bytes, " bytes", known_as(global.name), '\n');
}

Json entry_report(const ImageEntry& entry) {
  Json::Array parameters;
  for (const detail::ImageParameter parameter : entry.parameters) {
    parameters.emplace_back(Json::Object{{"type", to_string(parameter)}, {"bytes", parameter.size}});
  }
  return Json::Object{{"name", entry.name}, {"parameters", std::move(parameters)}};
}

}  // namespace

std::string describe_image(const ImageInfo& image) {
  std::string out;
  describe_into(out, image, "  ");
  for (const ImageInfo& later : image.following) {
    out += cat("at byte ", later.offset, ": ");
    describe_into(out, later, "  ");
  }
  return out;
}

Json::Object image_report(const ImageInfo& image) {
  Json::Object out{
      {"format", to_string(image.format)}, {"bytes", image.bytes}, {"compressed", image.compressed}};
  if (image.format != ImageFormat::fatbin) out.emplace_back("target", cat(image.target));
  if (image.format == ImageFormat::ptx) {
    out.emplace_back("isa", cat(image.isa));
    out.emplace_back("oldest_driver", cat(detail::oldest_driver_for_isa(image.isa)));
  }
  if (image.elf_abi != 0) out.emplace_back("elf_abi", image.elf_abi);

  Json::Array entries;
  for (const ImageEntry& entry : image.entries) entries.push_back(entry_report(entry));
  out.emplace_back("entries", std::move(entries));
  Json::Array variables;
  for (const auto& global : image.globals) {
    variables.emplace_back(Json::Object{{"name", global.name}, {"bytes", global.bytes}});
  }
  out.emplace_back("variables", std::move(variables));
  Json::Array members;
  for (const ImageInfo& member : image.members) members.emplace_back(image_report(member));
  if (!members.empty()) out.emplace_back("members", std::move(members));
  Json::Array following;
  for (const ImageInfo& later : image.following) following.emplace_back(image_report(later));
  if (!following.empty()) out.emplace_back("following", std::move(following));
  if (image.offset != 0) out.emplace_back("offset", image.offset);
  return out;
}

}  // namespace barecuda::toolchain
