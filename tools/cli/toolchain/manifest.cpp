#include "cli/toolchain/manifest.hpp"

#include <algorithm>

namespace barecuda::toolchain {
namespace {

// Format 2 adds compressed images. A manifest without any stays in format 1.
constexpr int newest_format = 2;

template <class T>
T parsed(const JsonReader& value) {
  const auto result = T::parse(value.string());
  if (!result) value.fail(cat("cannot read ", value.json().dump()));
  return *result;
}

ImageRecord read_image_record(const JsonReader& value) {
  ImageRecord image{.file = value["file"].string(),
                    .target = parsed<Target>(value["target"]),
                    .sha256 = value["sha256"].string(),
                    .oldest_driver = parsed<Release>(value["oldest_driver"]).version};
  // A build deletes the files that are no longer wanted, so a name must not lead out of the folder.
  const std::string plain = plain_name(image.file);
  if (plain.find('/') != std::string::npos || !(plain.ends_with(".ptx") || plain.ends_with(".cubin"))) {
    value["file"].fail("this is not the name of an image");
  }
  if (plain != image.file) image.compressed_sha256 = value["compressed_sha256"].string();
  if (const auto tool = value.find("compiler")) {
    image.step = {tool->string(), parsed<Release>(value["version"])};
    for (const JsonReader& argument : value["arguments"].items())
      image.step.arguments.push_back(argument.string());
  }
  if (const auto spills = value.find("spills")) {
    for (const auto& [function, bytes] : spills->members()) image.spills[function] = bytes.integer();
  }
  return image;
}

VariantRecord read_record(const JsonReader& value) {
  VariantRecord variant{.area = value["area"].string(),
                        .tier = parsed<Tier>(value["tier"]),
                        .source = value["source"].string(),
                        .ptx = read_image_record(value["ptx"])};
  for (const auto& [file, hash] : value["hashes"].members()) variant.hashes[file] = hash.string();
  for (const auto& [name, parameters] : value["entries"].members()) {
    variant.entries.push_back(detail::parse_signatures(cat(name, '(', parameters.string(), ')')).front());
  }
  for (const JsonReader& cubin : value["cubins"].items()) {
    ImageRecord record = read_image_record(cubin);
    if (const auto base = cubin.find("base")) {
      record.base = base->string();
      if (variant.cubin(record.base) == nullptr) base->fail("this is not an earlier cubin of the tier");
    }
    variant.cubins.push_back(std::move(record));
  }
  return variant;
}

Json image_json(const ImageRecord& image) {
  Json::Object out{{"file", image.file},
                   {"target", cat(image.target)},
                   {"oldest_driver", cat(image.oldest_driver)},
                   {"sha256", image.sha256}};
  if (!image.compressed_sha256.empty()) out.emplace_back("compressed_sha256", image.compressed_sha256);
  if (!image.base.empty()) out.emplace_back("base", image.base);
  if (!image.step.tool.empty()) {
    out.emplace_back("compiler", image.step.tool);
    out.emplace_back("version", cat(image.step.release));
    out.emplace_back("arguments", Json::Array(image.step.arguments.begin(), image.step.arguments.end()));
  }
  if (!image.spills.empty())
    out.emplace_back("spills", Json::Object(image.spills.begin(), image.spills.end()));
  return out;
}

Json variant_json(const VariantRecord& variant) {
  Json::Object entries;
  for (const ImageEntry& entry : variant.entries) entries.emplace_back(entry.name, join(entry.parameters));
  Json::Array cubins;
  for (const ImageRecord& cubin : variant.cubins) cubins.push_back(image_json(cubin));
  return Json::Object{
      {"area", variant.area},          {"tier", cat(variant.tier)},
      {"source", variant.source},      {"hashes", Json::Object(variant.hashes.begin(), variant.hashes.end())},
      {"entries", std::move(entries)}, {"ptx", image_json(variant.ptx)},
      {"cubins", std::move(cubins)}};
}

}  // namespace

const ImageRecord* VariantRecord::cubin(Target target) const noexcept {
  const auto found = std::ranges::find(cubins, target, &ImageRecord::target);
  return found == cubins.end() ? nullptr : &*found;
}

const ImageRecord* VariantRecord::cubin(std::string_view file) const noexcept {
  const auto found = std::ranges::find(cubins, file, &ImageRecord::file);
  return found == cubins.end() ? nullptr : &*found;
}

Manifest Manifest::read(const fs::path& file) {
  const Json document = Json::read(file, ErrorKind::invalid_file);
  const JsonReader root(document, file.string(), ErrorKind::invalid_file);
  if (const auto format = root["format"].integer(); format < 1 || format > newest_format) {
    root["format"].fail(cat("this barecuda reads only formats 1 to ", newest_format));
  }
  Manifest manifest;
  for (const JsonReader& variant : root["variants"].items())
    manifest.variants.push_back(read_record(variant));
  return manifest;
}

Manifest Manifest::read_or_empty(const fs::path& file) {
  try {
    return read(file);
  } catch (const Error&) {
    return {};
  }
}

std::string Manifest::text() const {
  Json::Array list;
  for (const VariantRecord& variant : variants) list.push_back(variant_json(variant));
  const bool compressed =
      std::ranges::any_of(files(), [](const std::string& file) { return file.ends_with(compressed_suffix); });
  return Json(Json::Object{{"format", compressed ? 2 : 1}, {"variants", std::move(list)}}).dump() + '\n';
}

const VariantRecord* Manifest::find(const Variant& variant) const noexcept {
  const auto found = std::ranges::find_if(variants, [&](const VariantRecord& record) {
    return record.area == variant.area && record.tier == variant.tier;
  });
  return found == variants.end() ? nullptr : &*found;
}

std::vector<std::string> Manifest::files() const {
  std::vector<std::string> names;
  for (const VariantRecord& variant : variants) {
    names.push_back(variant.ptx.file);
    for (const ImageRecord& cubin : variant.cubins) names.push_back(cubin.file);
  }
  return names;
}

Version oldest_driver_for_cubin(Target target, Release ptxas) noexcept {
  Version first_support{12, 9};
  if (target.sm <= 90) first_support = {};
  if ((target.sm == 100 || target.sm == 101 || target.sm == 120) && target.scope != Target::Scope::family) {
    first_support = {12, 8};
  }
  return std::max(first_support, Version{ptxas.version.major, 0});
}

}  // namespace barecuda::toolchain
