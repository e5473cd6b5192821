#include "cli/toolchain/project.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/os/process.hpp"
#include "cli/toolchain/standard_tiers.hpp"

namespace barecuda::toolchain {
namespace {

// CUDA 12.4 is the oldest driver that barecuda supports, but its compilers stop at sm_90a.
constexpr Release floor_release{{12, 4, 131}};
constexpr Release blackwell_release{{12, 9, 86}};
constexpr int newest_floor_sm = 90;

/// What the project, an area and a tier may each set. Lists add up, and for the rest the innermost wins.
struct Settings {
  std::vector<std::string> sources{};
  std::map<std::string, std::string> defines{};
  std::vector<std::string> nvcc_flags{};
  std::vector<std::string> ptxas_flags{};
  std::map<Target, std::vector<std::string>> ptxas_flags_by_target{};
  std::optional<Release> nvcc{};
  std::optional<Release> ptxas{};
  std::map<Target, Release> ptxas_by_target{};
  std::optional<Release> max_isa{};
  bool allow_spills = false;
  bool allow_narrowing = false;
  bool allow_early_loads = false;
  bool compress = false;
};

bool is_identifier(std::string_view name) {
  const auto digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto letter = [&](char c) {
    return digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !name.empty() && !digit(name[0]) && std::ranges::all_of(name, letter);
}

bool is_keyword(std::string_view name) {
  constexpr std::string_view keywords =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t"
      " class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit "
      "continue"
      " decltype default delete do double dynamic_cast else enum explicit export extern false float for "
      "friend"
      " goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
      " protected public register reinterpret_cast requires return short signed sizeof static static_assert"
      " static_cast struct switch template this thread_local throw true try typedef typeid typename union"
      " unsigned using virtual void volatile wchar_t while xor xor_eq ";
  return keywords.find(cat(' ', name, ' ')) != std::string_view::npos;
}

/// People write 86 and 8.6 for "sm_86", and 64 for a macro's "64".
std::string scalar_text(const JsonReader& value) {
  if (value.json().get<std::string>() != nullptr || value.json().get<Json::Array>() != nullptr ||
      value.json().get<Json::Object>() != nullptr) {
    return value.string();
  }
  return value.json().dump();
}

/// A list, or one item in place of it.
std::vector<JsonReader> list_of(const JsonReader& value) {
  return value.json().get<std::string>() != nullptr ? std::vector{value} : value.items();
}

Release read_release(const JsonReader& value) {
  const auto release = Release::parse(scalar_text(value));
  if (!release)
    value.fail(cat(value.json().dump(), R"( is not a version; write one like "12.4" or "12.4.131")"));
  return *release;
}

Target read_target(std::string_view text, const JsonReader& place) {
  const auto target = Target::parse(text);
  if (!target)
    place.fail(cat('\'', text, R"(' is not a GPU architecture; write one like "sm_86" or "sm_90a")"));
  return *target;
}

void add_flags(std::vector<std::string>& flags, const std::optional<JsonReader>& list) {
  if (!list) return;
  for (const JsonReader& flag : list_of(*list)) flags.push_back(flag.string());
}

std::vector<std::string> read_sources(const JsonReader& value) {
  const std::vector<JsonReader> items = list_of(value);
  if (items.empty()) value.fail("there is no source; name one");
  std::vector<std::string> sources;
  for (const JsonReader& item : items) {
    std::string name(detail::trim(item.string()));
    std::ranges::replace(name, '\\', '/');
    if (name.empty() || name.starts_with('/')) item.fail("give a path relative to this file's folder");
    if (items.size() > 1 && name.ends_with(".ptx")) item.fail("PTX must be its area's only source");
    name = fs::path(name).lexically_normal().generic_string();
    if (std::ranges::count(sources, name) != 0) item.fail(cat(name, " is listed twice; keep one"));
    sources.push_back(std::move(name));
  }
  return sources;
}

void read_ptxas_pins(Settings& settings, const JsonReader& pins) {
  if (pins.json().get<Json::Object>() == nullptr) {
    settings.ptxas = read_release(pins);
    settings.ptxas_by_target.clear();
    return;
  }
  for (const auto& [target, pin] : pins.members()) {
    if (detail::fold(target) == "default") {
      settings.ptxas = read_release(pin);
    } else {
      settings.ptxas_by_target[read_target(target, pins)] = read_release(pin);
    }
  }
}

void read_ptxas_flags(Settings& settings, const JsonReader& flags) {
  if (flags.json().get<Json::Object>() == nullptr) return add_flags(settings.ptxas_flags, flags);
  for (const auto& [target, list] : flags.members()) {
    add_flags(detail::fold(target) == "default" ? settings.ptxas_flags
                                                : settings.ptxas_flags_by_target[read_target(target, flags)],
              list);
  }
}

template <class... Keys>
Settings inherit(Settings settings, const JsonReader& level, Keys... own_keys) {
  level.allow_keys({own_keys..., "source", "defines", "nvcc", "nvcc_flags", "ptxas", "ptxas_flags", "max_isa",
                    "allow", "compress"});
  if (const auto sources = level.find("source")) settings.sources = read_sources(*sources);
  if (const auto defines = level.find("defines")) {
    for (const auto& [name, value] : defines->members()) {
      if (!is_identifier(name))
        defines->fail(cat('\'', name, R"(' is not a macro's name; write {"TILE": 64})"));
      if (value.json().is_null()) {
        settings.defines.erase(name);
      } else {
        settings.defines[name] = scalar_text(value);
      }
    }
  }
  add_flags(settings.nvcc_flags, level.find("nvcc_flags"));
  if (const auto flags = level.find("ptxas_flags")) read_ptxas_flags(settings, *flags);
  if (const auto pin = level.find("nvcc")) settings.nvcc = read_release(*pin);
  if (const auto pins = level.find("ptxas")) read_ptxas_pins(settings, *pins);
  if (const auto cap = level.find("max_isa")) settings.max_isa = read_release(*cap);
  if (const auto compress = level.find("compress")) settings.compress = compress->boolean();
  if (const auto allowed = level.find("allow")) {
    const std::array waivers{&settings.allow_spills, &settings.allow_narrowing, &settings.allow_early_loads};
    for (const JsonReader& lint : list_of(*allowed))
      *waivers.at(lint.choice({"spills", "narrowing", "early-load"})) = true;
  }
  return settings;
}

Release default_release(Target target) {
  return target.sm <= newest_floor_sm ? floor_release : blackwell_release;
}

/// nvcc splits an option's value at commas and takes backslashes out of it. It then hands the value to a
/// shell between double quotes.
std::string escaped_for_nvcc(std::string_view value) {
  std::string escaped;
  for (const char c : value) {
    if (c == '\\' || c == '$' || c == '`') escaped += R"(\\)";
    if (c == '\\' || c == ',' || c == '"') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// Escapes only a value that nvcc would change, so that the arguments in older manifests still match.
std::string define_for_nvcc(const std::string& value) {
  // This is not C++, so its author has escaped it for nvcc.
  if (value.starts_with(R"(\")") || value.find(R"(\,)") != std::string::npos) return value;
  bool quoted = false;
  bool changes = false;
  for (const char c : value) {
    quoted = quoted != (c == '"');
    changes = changes || c == '\\' || c == '$' || c == '`' || (c == ',' && !quoted);
  }
  return changes || quoted ? escaped_for_nvcc(value) : value;
}

Step nvcc_step(const Settings& settings, Target target) {
  Step step{"nvcc", settings.nvcc.value_or(default_release(target)), {"-ptx", cat("-arch=", target)}};
  const auto sets_standard = [](const std::string& flag) {
    return flag.starts_with("-std") || flag.starts_with("--std");
  };
  if (std::ranges::none_of(settings.nvcc_flags, sets_standard)) step.arguments.emplace_back("-std=c++20");
  for (const auto& [name, value] : settings.defines)
    step.arguments.push_back(cat("-D", name, '=', define_for_nvcc(value)));
  // The sources are one translation unit, since the driver's JIT and the simulator take one PTX file.
  for (std::size_t i = 0; i + 1 < settings.sources.size(); ++i)
    step.arguments.insert(step.arguments.end(), {"-include", escaped_for_nvcc(settings.sources[i])});
  step.arguments.insert(step.arguments.end(), settings.nvcc_flags.begin(), settings.nvcc_flags.end());
  return step;
}

Step ptxas_step(const Settings& settings, Tier tier, Target target) {
  Step step{"ptxas", settings.ptxas.value_or(default_release(std::max(target, tier.target))),
            settings.ptxas_flags};
  if (const auto pin = settings.ptxas_by_target.find(target); pin != settings.ptxas_by_target.end()) {
    step.release = pin->second;
  }
  if (const auto own = settings.ptxas_flags_by_target.find(target);
      own != settings.ptxas_flags_by_target.end())
    step.arguments.insert(step.arguments.end(), own->second.begin(), own->second.end());
  step.arguments.insert(step.arguments.begin(), cat("-arch=", target));
  return step;
}

Variant read_variant(const std::string& area, Tier tier, Settings settings, const JsonReader& value) {
  std::optional<JsonReader> cubins = value;
  if (value.json().get<Json::Object>() != nullptr) {
    settings = inherit(std::move(settings), value, "cubins");
    cubins = value.find("cubins");
  }
  const std::string stem = cat(area, '.', tier);
  const std::string_view suffix = settings.compress ? compressed_suffix : "";
  const Version floor_isa = tier.target.sm <= newest_floor_sm ? Version{8, 4} : Version{8, 8};
  Variant variant{.area = area,
                  .tier = tier,
                  .source = settings.sources.empty() ? area + ".cu" : settings.sources.back(),
                  .ptx = {cat(stem, ".ptx", suffix), tier.target},
                  .max_isa = settings.max_isa ? settings.max_isa->version : floor_isa,
                  .allow_spills = settings.allow_spills,
                  .allow_narrowing = settings.allow_narrowing,
                  .allow_early_loads = settings.allow_early_loads};
  if (!variant.source.ends_with(".ptx")) variant.ptx.step = nvcc_step(settings, tier.target);
  if (!cubins) return variant;

  for (const JsonReader& item : list_of(*cubins)) {
    const Target target = read_target(scalar_text(item), item);
    if (!tier.target.ptx_runs_on(target.capability())) {
      item.fail(
          cat("PTX of tier ", tier, " cannot be assembled for ", target, "; move it to a tier that can"));
    }
    if (std::ranges::count(variant.cubins, target, &ImagePlan::target) != 0) {
      item.fail(cat(target, " is listed twice; keep one"));
    }
    variant.cubins.push_back(
        {cat(stem, '.', target, ".cubin", suffix), target, ptxas_step(settings, tier, target)});
  }
  std::ranges::sort(variant.cubins, {}, &ImagePlan::target);
  return variant;
}

/// Standard tiers that are only named, written out with their cubins.
Json tiers_in_full(const JsonReader& names) {
  std::vector<Tier> tiers;
  for (const JsonReader& name : list_of(names)) {
    if (detail::fold(scalar_text(name)) == "standard") {
      tiers.insert(tiers.end(), standard_tiers.begin(), standard_tiers.end());
      continue;
    }
    tiers.push_back({read_target(scalar_text(name), name)});
    if (std::ranges::count(standard_tiers, tiers.back()) == 0) {
      name.fail(cat(tiers.back(), " is not one of the standard tiers (", join(standard_tiers),
                    R"(); give each tier its cubins, as in {"sm86": ["sm_86"]})"));
    }
  }
  if (tiers.empty()) names.fail(R"(there is no tier; write "standard")");
  Json::Object in_full;
  for (const Tier tier : std::set(tiers.begin(), tiers.end())) {
    Json::Array cubins;
    for (const Target target : standard_cubins(tier, tiers)) cubins.emplace_back(cat(target));
    in_full.emplace_back(cat(tier), std::move(cubins));
  }
  return in_full;
}

void read_area(Project& project, const std::string& name, const Settings& settings, const JsonReader& given) {
  const bool named = given.json().get<Json::Object>() == nullptr;
  const Json in_full = named ? tiers_in_full(given) : Json();
  const JsonReader tiers =
      named ? JsonReader(in_full, project.file.string(), ErrorKind::invalid_file) : given;
  std::map<Tier, Variant> variants;
  for (const auto& [key, value] : tiers.members()) {
    const Tier tier{read_target(key, tiers)};
    if (!variants.emplace(tier, read_variant(name, tier, settings, value)).second) {
      tiers.fail(cat("tier ", tier, " is given twice; keep one"));
    }
  }
  if (variants.empty()) tiers.fail(R"(there is no tier; add one, such as "sm75": [])");
  for (auto& [tier, variant] : variants) project.variants.push_back(std::move(variant));
}

}  // namespace

std::optional<Release> Release::parse(std::string_view text) {
  text = detail::trim(text);
  if (text.starts_with('V') || text.starts_with('v')) text.remove_prefix(1);
  std::vector<int> numbers;
  for (const std::string_view field : detail::split(text, '.'))
    numbers.push_back(detail::parse_count(field).value_or(-1));
  if (numbers.size() < 2 || numbers.size() > 3 || std::ranges::count(numbers, -1) != 0) return std::nullopt;
  numbers.resize(3);
  return Release{{numbers[0], numbers[1], numbers[2]}};
}

bool Release::admits(Release found) const noexcept {
  if (version.patch == 0) found.version.patch = 0;
  return *this == found;
}

std::string plain_name(std::string_view file) {
  if (file.ends_with(compressed_suffix)) file.remove_suffix(compressed_suffix.size());
  return std::string(file);
}

fs::path library_headers() {
  const fs::path bin = detail::os::program_path().parent_path();
  const fs::path installed = (bin / BARECUDA_INCLUDE_FROM_BIN / "barecuda").lexically_normal();
  return fs::exists(installed) ? installed : bin.parent_path() / "include/barecuda";
}

fs::path Project::locate(std::string_view source) const {
  if (!source.starts_with("<barecuda/")) return file.parent_path() / source;
  return library_headers().parent_path() / source.substr(1, source.size() - 2);
}

Project Project::read(const fs::path& path) {
  Project project{(fs::is_directory(path) ? path / "kernels.json" : path).lexically_normal()};
  if (!fs::exists(project.file)) {
    fail(ErrorKind::io, project.file,
         R"( does not exist; a project can be as short as {"areas": {"add": "add.cu"}})");
  }
  const Json document = Json::read(project.file, ErrorKind::invalid_file);
  const JsonReader root(document, project.file.string(), ErrorKind::invalid_file);
  const Settings shared = inherit({}, root, "areas", "tiers");

  // Projects of release 0.1 rely on this list: with one more cubin, they would all fail their check.
  const Json portable =
      Json::Object{{"sm75", Json::Array{"sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"}}};
  const JsonReader tiers =
      root.find("tiers").value_or(JsonReader(portable, project.file.string(), ErrorKind::invalid_file));

  const JsonReader areas = root["areas"];
  for (const auto& [name, area] : areas.members()) {
    if (!is_identifier(name) || is_keyword(name)) {
      areas.fail(
          cat('\'', name, "' cannot name an enumerator; use letters, digits and '_', and no C++ keyword"));
    }
    if (area.json().get<std::string>() != nullptr || area.json().get<Json::Array>() != nullptr) {
      const Json in_full = Json::Object{{"source", area.json()}};
      read_area(project, name,
                inherit(shared, JsonReader(in_full, project.file.string(), ErrorKind::invalid_file)), tiers);
    } else {
      const Settings settings = inherit(shared, area, "tiers");
      read_area(project, name, settings, area.find("tiers").value_or(tiers));
    }
  }
  if (project.variants.empty()) areas.fail(R"(there is no area; add one, such as "add": "add.cu")");
  return project;
}

}  // namespace barecuda::toolchain
