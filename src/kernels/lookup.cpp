#include "kernels/lookup.hpp"

#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "kernels/image/names.hpp"

namespace barecuda::detail {
namespace {

template <class Named>
std::vector<std::string> symbols_of(const std::vector<Named>& items) {
  std::vector<std::string> symbols;
  symbols.reserve(items.size());
  for (const Named& item : items) symbols.push_back(item.name);
  return symbols;
}

template <class Named>
bool has_name(const std::vector<Named>& items, std::string_view name) {
  return std::ranges::count(items, name, &Named::name) != 0 ||
         !symbols_named(name, symbols_of(items)).empty();
}

std::string other_tiers_with(const EmbeddedArea& area, std::string_view name) {
  std::set<Tier> tiers;
  for (const EmbeddedImage& image : area.images) {
    if (!tiers.contains(image.tier) && has_name(parse_signatures(image.signatures), name))
      tiers.insert(image.tier);
  }
  return join(tiers, " and ");
}

template <class Named>
std::string why_missing(const ImageInfo& image, std::vector<Named> ImageInfo::* list, const ArtifactId& id,
                        std::string_view name) {
  const bool entry = std::is_same_v<Named, ImageEntry>;
  if (entry && image.area != nullptr) {
    if (const std::string tiers = other_tiers_with(*image.area, name); !tiers.empty()) {
      return cat("it is only in ", tiers, ", and this Gpu runs tier ", id.tier,
                 "; look at ModuleInfo::entries first, or compile it in every tier");
    }
  }
  for (const ImageInfo& later : image.following) {
    if (!has_name(later.*list, name)) continue;
    return cat("it is in the fatbin at byte ", later.offset,
               ", and the driver loads only the first of several; load the ", later.bytes,
               " bytes from there");
  }
  std::vector<std::string> names;
  for (const Named& item : image.*list) names.push_back(source_name(item.name));
  std::vector<std::string_view> known(names.begin(), names.end());
  // A name without its namespace or its template's arguments is too far from the whole one for `suggest`.
  std::vector<std::string_view> longer = known;
  std::erase_if(longer, [&](std::string_view each) {
    const std::string_view bare = each.substr(0, each.find('<'));
    return bare != name && !bare.ends_with(cat("::", name));
  });
  std::string cause =
      longer.empty() ? suggest(name, known) : cat("give its full name: ", join(longer, " or "));
  if (entry && image.area != nullptr && !image.area->omitted_tiers.empty())
    cause += cat(" (", image.area->tier_option, " left ", join(image.area->omitted_tiers),
                 " out of this program)");
  return cause;
}

template <class Named>
std::string symbol_in(const ImageInfo& image, std::vector<Named> ImageInfo::* list, std::string_view what,
                      const ArtifactId& id, std::string_view name) {
  if (std::ranges::count(image.*list, name, &Named::name) != 0) return std::string(name);
  const std::vector<std::string> symbols = symbols_of(image.*list);
  const std::vector<std::string_view> found = symbols_named(name, symbols);
  if (found.size() == 1) return std::string(found.front());
  if (found.size() > 1) {
    std::vector<std::string> declarations(found.size());
    std::ranges::transform(found, declarations.begin(), source_declaration);
    fail(ErrorKind::missing_entry, "'", id.area, "' has more than one ", what, " named '", name,
         "'; ask for ", join(declarations, " or "));
  }
  if (image.compressed) return std::string(name);  // Only the driver knows.
  fail(ErrorKind::missing_entry, "'", id.area, "' has no ", what, " named '", name, "'; ",
       why_missing(image, list, id, name));
}

}  // namespace

std::string entry_symbol(const ImageInfo& image, const ArtifactId& id, std::string_view name) {
  return symbol_in(image, &ImageInfo::entries, "entry", id, name);
}

std::string global_symbol(const ImageInfo& image, const ArtifactId& id, std::string_view name) {
  return symbol_in(image, &ImageInfo::globals, "global", id, name);
}

}  // namespace barecuda::detail
