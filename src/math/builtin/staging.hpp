// Copies of operands that make a product fit the fast kernels. No copy is an unfolded image.
#pragma once

#include <optional>

#include "math/builtin/product.hpp"

namespace barecuda::builtin {

/// The addresses of copies are left to each run.
struct Staged {
  Product product{};     ///< As it reads the copies.
  gemm::Repack input{};  ///< Either has no vectors if that operand is read where it lies.
  gemm::Repack weights{};
};

constexpr int64_t bytes_of(const gemm::Repack& copy) { return int64_t{copy.vectors} * gemm::vector_bytes; }

/// Gives nothing if this way of staging does not apply to the product. A copy too large for the kernel that
/// makes it has INT32_MAX vectors, and the product must then be cut into pieces.
[[nodiscard]] std::optional<Staged> stage(const Product& product, Staging staging);

}  // namespace barecuda::builtin
