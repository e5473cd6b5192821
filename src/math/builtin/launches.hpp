// The launches that carry out a configuration, as data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/tensor_map_layout.hpp"
#include "math/builtin/pieces.hpp"

namespace barecuda::builtin {

/// The kernel area of everything but the tiled, pipelined and Hopper kernels, which have one for each mode.
inline constexpr std::string_view direct_area = "direct";

struct KernelLaunch {
  std::string area{};
  std::string entry{};
  int64_t ctas = 0;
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

/// Those of one piece. They are complete but for addresses, alpha and beta.
struct Launches {
  Offsets offsets{};
  gemm::Repack input_copy{};
  gemm::Repack weights_copy{};
  KernelLaunch product{};
  std::optional<HopperExtras> hopper{};
  std::optional<gemm::Reduction> reduction{};
  int64_t partial_bytes = 0;
};

/// The configuration must be one that the product can run.
[[nodiscard]] std::vector<Launches> launches_for(const Product& product, const Config& config,
                                                 const Hardware& hardware,
                                                 int64_t most_copied = max_copy_bytes);

}  // namespace barecuda::builtin
