#include <barecuda/profile.hpp>

#include "base/fail.hpp"
#include "base/json_reader.hpp"
#include "base/policy.hpp"

namespace barecuda {
namespace {

using detail::JsonReader;

constexpr std::int64_t profile_format = 1;

std::vector<Library> read_libraries(const JsonReader& list) {
  std::vector<std::string_view> names;
  for (const Library library : all_libraries()) names.push_back(to_string(library));
  std::vector<Library> libraries;
  for (const JsonReader& item : list.items()) libraries.push_back(all_libraries()[item.choice(names)]);
  return libraries;
}

ImagePolicy read_images(const JsonReader& object) {
  object.allow_keys({"same_major_cubin", "jit", "outside"});
  ImagePolicy images;
  if (const auto flag = object.find("same_major_cubin")) images.same_major_cubin = flag->boolean();
  if (const auto flag = object.find("jit")) images.jit = flag->boolean();
  if (const auto flag = object.find("outside")) images.outside = flag->boolean();
  return images;
}

}  // namespace

Profile Profile::from_file(const std::filesystem::path& file) {
  const auto json = detail::Json::read(file, ErrorKind::invalid_profile, std::size_t{1} << 20U);
  const JsonReader root(json, detail::path_text(file), ErrorKind::invalid_profile);
  if (const auto format = root.find("format"); format && format->integer(1) > profile_format) {
    format->fail(detail::cat("this barecuda reads profiles up to format ", profile_format, "; upgrade it"));
  }
  root.allow_keys({"format", "consumer", "libraries", "declared_libraries", "symbols", "search_folders",
                   "engine", "images"});

  Profile profile{.consumer = detail::path_text(file.stem())};
  if (const auto name = root.find("consumer")) profile.consumer = name->string();
  if (const auto list = root.find("libraries")) profile.libraries = read_libraries(*list);
  if (const auto list = root.find("declared_libraries")) {
    for (const JsonReader& item : list->items()) profile.declared_libraries.push_back(item.string());
  }
  if (const auto name = root.find("engine"))
    profile.engine = static_cast<Engine>(name->choice({"builtin", "vendor"}));
  if (const auto images = root.find("images")) profile.images = read_images(*images);
  if (const auto symbols = root.find("symbols")) {
    for (const auto& [library, list] : symbols->members()) {
      for (const JsonReader& item : list.items()) profile.symbols.push_back({library, item.string()});
    }
  }
  if (const auto folders = root.find("search_folders")) {
    const auto base = std::filesystem::absolute(file).parent_path();
    for (const JsonReader& item : folders->items()) {
      const std::string_view folder = detail::trim(item.string());
      if (folder.starts_with('~') || folder.starts_with('$') || folder.starts_with('%')) {
        item.fail(
            "'~' and variables are not expanded; give an absolute path, or one from this file's folder");
      }
      profile.search_folders.push_back((base / detail::path_from_text(folder)).lexically_normal());
    }
  }
  try {
    detail::check_policy(profile);
  } catch (const Error& error) {
    root.fail(error.what());
  }
  return profile;
}

}  // namespace barecuda
