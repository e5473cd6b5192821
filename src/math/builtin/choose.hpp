// The fixed rule: list the ways to run a product, and order them by an estimate of their time.
#pragma once

#include <vector>

#include "math/builtin/product.hpp"

namespace barecuda::builtin {

inline constexpr int64_t kMaxWorkspaceBytes = int64_t{256} << 20;

struct Option {
  Choice choice{};
  double microseconds = 0;  ///< Estimated.
  int64_t workspace_bytes = 0;
};

/// Every way to run the product on this target, the most promising first.
[[nodiscard]] std::vector<Option> options_for(const Product& product, const Target& target);

}  // namespace barecuda::builtin
