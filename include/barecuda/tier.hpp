// GPU architectures, and the variants of a kernel that are built for them.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/version.hpp>

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace barecuda {

/// The architecture that an image was compiled for, such as sm_86 or sm_90a.
struct BARECUDA_API Target {
  /// Which later GPUs can run code for a target, as the suffix of its name says.
  enum class Scope {
    portable,  ///< No suffix: its PTX runs on every later GPU.
    family,    ///< `f`: this and later minors of one major.
    exact,     ///< `a`: this GPU alone.
  };
  int sm = 0;                     ///< Ten times the major version plus the minor, such as 86.
  Scope scope = Scope::portable;  ///< The suffix.

  /// Reads "sm_90a", "SM90A", "compute_90a", "90a" or "9.0a"; anything else gives no value.
  static std::optional<Target> parse(std::string_view text);

  /// The compute capability that `sm` stands for, such as 8.6 for 86.
  [[nodiscard]] constexpr ComputeCapability capability() const noexcept { return {sm / 10, sm % 10}; }
  /// Whether a cubin for this target runs on that GPU.
  [[nodiscard]] bool cubin_runs_on(ComputeCapability gpu) const noexcept;
  /// Whether PTX for this target can be compiled for that GPU.
  [[nodiscard]] bool ptx_runs_on(ComputeCapability gpu) const noexcept;
  friend constexpr auto operator<=>(const Target&, const Target&) = default;
};

/// The name that nvcc uses, such as "sm_90a".
BARECUDA_API std::string to_string(Target target);

/// One PTX variant of a kernel area, named after the target of that PTX. A GPU runs the highest tier that
/// fits it. Any target can be a tier, and `sm75`, `sm80`, `sm90`, `sm90a`, `sm100` and `sm120` are the usual
/// ones.
struct BARECUDA_API Tier {
  Target target{};  ///< What the PTX was compiled for.

  static const Tier sm75, sm80, sm90, sm90a, sm100, sm120;

  /// Reads the same spellings as `Target::parse`.
  static std::optional<Tier> parse(std::string_view text);
  friend constexpr auto operator<=>(const Tier&, const Tier&) = default;
};

inline constexpr Tier Tier::sm75{{75}};
inline constexpr Tier Tier::sm80{{80}};
inline constexpr Tier Tier::sm90{{90}};
inline constexpr Tier Tier::sm90a{{90, Target::Scope::exact}};
inline constexpr Tier Tier::sm100{{100}};
inline constexpr Tier Tier::sm120{{120}};

/// The tier's name, which has no underscore: "sm90a".
BARECUDA_API std::string to_string(Tier tier);

}  // namespace barecuda
