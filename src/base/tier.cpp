#include <barecuda/tier.hpp>

#include "base/text.hpp"

namespace barecuda {
namespace {

std::string_view suffix_of(Target::Scope scope) noexcept {
  if (scope == Target::Scope::portable) return "";
  return scope == Target::Scope::exact ? "a" : "f";
}

}  // namespace

std::optional<Target> Target::parse(std::string_view text) {
  std::string name = detail::fold(text);
  for (const std::string_view prefix : {"sm", "compute"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  Target target;
  if (name.ends_with('a') || name.ends_with('f')) {
    target.scope = name.back() == 'a' ? Scope::exact : Scope::family;
    name.pop_back();
  }
  if (name.size() > 2 && name[name.size() - 2] == '.') name.erase(name.size() - 2, 1);
  target.sm = detail::parse_count(name).value_or(0);
  if (target.sm < 20 || target.sm > 999) return std::nullopt;
  return target;
}

bool Target::cubin_runs_on(ComputeCapability gpu) const noexcept {
  // Jetson's Orin, and Thor as CUDA 12 numbers it, share a major version with desktop GPUs but not their
  // code.
  const auto is_jetson = [](ComputeCapability each) {
    return each == ComputeCapability{8, 7} || each == ComputeCapability{10, 1};
  };
  if (scope == Scope::exact || is_jetson(gpu) || is_jetson(capability())) return gpu == capability();
  return gpu.major == capability().major && gpu >= capability();
}

bool Target::ptx_runs_on(ComputeCapability gpu) const noexcept {
  return scope == Scope::portable ? gpu >= capability() : cubin_runs_on(gpu);
}

std::optional<Tier> Tier::parse(std::string_view text) {
  const auto target = Target::parse(text);
  return target ? std::optional(Tier{*target}) : std::nullopt;
}

std::string to_string(Target target) { return detail::cat("sm_", target.sm, suffix_of(target.scope)); }

std::string to_string(Tier tier) { return detail::cat("sm", tier.target.sm, suffix_of(tier.target.scope)); }

}  // namespace barecuda
