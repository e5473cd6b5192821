// The rules that divide a quantised product among CTAs. They are pure functions of sizes.
#pragma once

#include <barecuda/launch.hpp>
#include <barecuda/tier.hpp>

#include <string_view>

#include "kernels-embedded/quantized/arguments.hpp"

namespace barecuda::frame::quantized {

inline constexpr int most_few_rows = 16;

struct Processor {
  Tier tier{};
  int sm_count = 0;
  int shared_per_sm = 0;
  int shared_per_cta = 0;
};

struct ProductSize {
  int rows = 0;  ///< Of x.
  int strips = 0;
  int strip_tiles = 0;
  int tile_bytes = 0;     ///< The largest of any part.
  bool paired = false;    ///< Whether the epilogue needs a strip of each half together.
  bool prepares = false;  ///< Whether x needs a norm or a conversion.
};

struct FewRowsPlan {
  std::string_view entry{};
  Launch launch{};
  int warps = 0;
  int row_pairs = 0;
  int sums_at = 0;
  int x_at = 0;  ///< 0 unless the CTAs prepare x for themselves.
};

struct ManyRowsPlan {
  std::string_view entry{};
  Launch launch{};
  Ring ring{};
  int tile_rows = 0;
  int splits = 1;
  int split_tiles = 0;
  int bands = 1;
};

FewRowsPlan plan_few_rows(const Processor& gpu, const ProductSize& size);
ManyRowsPlan plan_many_rows(const Processor& gpu, const ProductSize& size);

}  // namespace barecuda::frame::quantized
