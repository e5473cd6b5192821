// The launches that carry out a choice, as data.
#pragma once

#include <optional>
#include <string>

#include "kernels/tensor_map_layout.hpp"
#include "math/builtin/staging.hpp"

namespace barecuda::builtin {

/// The kernel area of everything but the tiled and Hopper kernels, which have one for each mode.
inline constexpr std::string_view kDirectArea = "direct";

struct Step {
  std::string area{};
  std::string entry{};
  int64_t blocks = 0;
  int threads = 0;
  int cluster = 1;
  int shared_bytes = 0;
  gemm::Problem problem{};
};

struct HopperExtras {
  detail::TensorMapLayout a{};
  detail::TensorMapLayout b{};
  detail::TensorMapLayout d{};  ///< Unused if the pipeline has no slabs.
  gemm::Pipeline pipeline{};
};

/// Complete but for addresses, alpha and beta.
struct Steps {
  gemm::Repack input_copy{};
  gemm::Repack weights_copy{};
  Step product{};
  std::optional<HopperExtras> hopper{};
  std::optional<Step> reduction{};  ///< Reads as its A the partial sums that `product` writes as its D.
  int64_t partial_bytes = 0;
};

/// The choice must be one of the product's options.
[[nodiscard]] Steps steps_for(const Product& product, const Choice& choice, const Target& target);

}  // namespace barecuda::builtin
