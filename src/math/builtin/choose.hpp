// The fixed rule: list the ways to run a product, and order them by an estimate of their time.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "math/builtin/product.hpp"

namespace barecuda::builtin {

inline constexpr int64_t max_workspace_bytes = int64_t{256} << 20;

struct Option {
  Config config{};
  double microseconds = 0;  ///< Estimated.
  int64_t workspace_bytes = 0;
};

/// The ways to run the product that are worth trying, the most promising first. No two launch alike.
[[nodiscard]] std::vector<Option> options_for(const Product& product, const Hardware& hardware);

/// The option whose configuration has this text, if it can run. It need not be one of those above.
[[nodiscard]] std::optional<Option> option_named(const Product& product, const Hardware& hardware,
                                                 std::string_view name);

}  // namespace barecuda::builtin
