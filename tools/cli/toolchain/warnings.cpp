#include "cli/toolchain/warnings.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "cli/toolchain/dependent_launch.hpp"
#include "cli/toolchain/storage.hpp"
#include "kernels/image/names.hpp"
#include "kernels/image/ptx_tokens.hpp"

namespace barecuda::toolchain {
namespace {

/// The lowest SM version that each `__CUDA_ARCH__` comparison in a source tells apart from those below it.
std::set<int> architecture_thresholds(std::string_view source) {
  constexpr std::string_view macro = "__CUDA_ARCH__";
  std::set<int> thresholds;
  for (const std::string_view line : detail::split(source, '\n')) {
    const std::string_view code = line.substr(0, line.find("//"));
    for (std::size_t at = code.find(macro); at != std::string_view::npos; at = code.find(macro, at + 1)) {
      const std::string_view rest = code.substr(at + macro.size());
      const std::size_t digits = std::min(rest.find_first_not_of(" \t<>=!()"), rest.size());
      const std::string_view comparison = rest.substr(0, digits);
      const std::string_view number =
          rest.substr(digits, rest.find_first_not_of("0123456789", digits) - digits);
      const auto arch = detail::parse_count(number);
      if (!arch) continue;
      const auto has = [&](char mark) { return comparison.find(mark) != std::string_view::npos; };
      thresholds.insert(*arch / 10 + ((has('>') && !has('=')) || (has('<') && has('=')) ? 1 : 0));
    }
  }
  return thresholds;
}

/// The functions that PTX declares as external, except those that the driver provides.
std::vector<std::string_view> unresolved_functions(std::string_view ptx) {
  std::vector<std::string_view> names;
  detail::PtxTokens tokens(ptx);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == "{") tokens.skip_block();
    if (token != ".extern" || !tokens.take(".func")) continue;
    if (tokens.take("(")) {
      while (!tokens.peek().empty() && tokens.next() != ")") continue;
    }
    const std::string_view name = tokens.next();
    const auto provided = {"vprintf", "malloc", "free", "__assertfail", "__profile"};
    if (std::ranges::count(provided, name) == 0 && !name.starts_with("cuda") && !name.starts_with("__cuda"))
      names.push_back(name);
  }
  return names;
}

class Warner {
 public:
  Warner(const Project& project, const Manifest& manifest) : project_(project), manifest_(manifest) {}

  std::vector<Finding> run() && {
    for (auto first = project_.variants.begin(); first != project_.variants.end();) {
      const auto last = std::find_if(first, project_.variants.end(),
                                     [&](const Variant& each) { return each.area != first->area; });
      look_at_area({first, last});
      first = last;
    }
    return std::move(found_);
  }

 private:
  /// Tiers share their sources and flags, so each warning is given once.
  template <class... Parts>
  void warn(std::string_view check, const fs::path& file, const Parts&... parts) {
    Finding finding{std::string(check), file, cat(parts...)};
    if (given_.emplace(file, finding.message).second) found_.push_back(std::move(finding));
  }

  void look_at_area(std::span<const Variant> variants) {
    bool empty = true;
    for (const Variant& variant : variants) {
      look_at_flags(variant);
      const VariantRecord* record = manifest_.find(variant);
      empty = empty && record != nullptr && record->entries.empty();
      if (record == nullptr) continue;
      try {
        const std::string ptx = read_image(project_.images(), *record, record->ptx);
        look_at_calls(variant, ptx);
        // Below sm90 no entry is launched early.
        if (variant.tier >= Tier::sm90) look_at_early_entries(variant, ptx);
        if (&variant == &variants.back()) look_at_guards(variants, *record);
      } catch (const Error&) {
        continue;
      }
    }
    if (empty) {
      warn("empty", project_.locate(variants.front().source), "gives area ", variants.front().area,
           " no entry; a kernel that is a template must be instantiated, as in "
           "`template __global__ void scale<float>(float*);`");
    }
  }

  void look_at_flags(const Variant& variant) {
    for (const std::string& flag : variant.ptx.step.arguments) {
      const auto for_ptxas = {"-Xptxas", "--ptxas-options", "-maxrregcount", "--maxrregcount"};
      if (std::ranges::none_of(for_ptxas, [&](const char* name) { return flag.starts_with(name); })) continue;
      warn(
          "ptxas-option", project_.file, "has ", flag,
          R"( in "nvcc_flags", where it does nothing, since nvcc only makes PTX; give ptxas's options in "ptxas_flags")");
    }
  }

  void look_at_early_entries(const Variant& variant, std::string_view ptx) {
    for (const auto& [name, line] : unsafe_early_entries(ptx)) {
      if (line == 0) {
        warn("no-wait", project_.locate(variant.source), "lets ", detail::source_name(name),
             " start early, but it never runs griddepcontrol.wait; call wait_for_earlier_kernels() from "
             "<barecuda/device/dependent_launch.cuh>, or remove its marker");
      } else if (!variant.allow_early_loads) {
        warn("early-load", project_.images() / variant.ptx.file, "line ", line, ": ",
             detail::source_name(name),
             " loads through the read-only path after griddepcontrol.wait, and ptxas may move that load "
             "ahead of "
             "the wait; pass each const __restrict__ pointer to wait_for_earlier_kernels(), and use no __ldg "
             "or "
             R"(texture, or if no earlier kernel writes that memory add "allow": ["early-load"] to )",
             project_.file);
      }
    }
  }

  void look_at_calls(const Variant& variant, std::string_view ptx) {
    for (const std::string_view name : unresolved_functions(ptx)) {
      warn("unresolved", project_.locate(variant.source), "calls ", detail::source_name(name),
           ", which area ", variant.area,
           R"( does not define, so the driver will not load it; list the file that defines it in "source")");
    }
  }

  void look_at_guards(std::span<const Variant> variants, const VariantRecord& highest) {
    int newest_gpu = 0;
    for (const Variant& variant : variants) {
      if (!variant.cubins.empty()) newest_gpu = std::max(newest_gpu, variant.cubins.back().target.sm);
    }
    for (const auto& [source, hash] : highest.hashes) {
      if (source.starts_with('<')) continue;  // barecuda's headers work in every tier.
      const std::set<int> thresholds = architecture_thresholds(read_file(project_.locate(source)));
      const auto unmet = thresholds.upper_bound(highest.tier.target.sm);
      if (unmet == thresholds.end() || *unmet > newest_gpu) continue;
      warn(
          "architecture", project_.locate(source), "tests __CUDA_ARCH__ for sm_", *unmet, ", but in area ",
          highest.area, " it is at most ", highest.tier.target.sm * 10,
          R"( on every GPU, since each cubin is assembled from its tier's PTX; add a tier, as with "tiers": "standard")");
    }
  }

  const Project& project_;
  const Manifest& manifest_;
  std::set<std::pair<fs::path, std::string>> given_;
  std::vector<Finding> found_;
};

}  // namespace

std::vector<Finding> warnings(const Project& project) {
  return Warner(project, Manifest::read_or_empty(project.manifest())).run();
}

}  // namespace barecuda::toolchain
