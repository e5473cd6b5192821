// Which attention kernel runs, and how its work is laid out. These are pure functions over plain data.
#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/dtype.hpp>
#include <barecuda/tier.hpp>

#include <cstdint>
#include <string>

#include "kernels-embedded/attention/tiles.hpp"

namespace barecuda::attention {

struct Sizes {
  DType type = DType::f16;
  int batch = 1;
  int heads = 1;
  int kv_heads = 1;
  int queries = 1;
  int keys = 1;
  int depth = 8;
  int behind = unlimited;  ///< As in `Problem`.
  int ahead = unlimited;
  bool lengths_on_device = false;
};

struct Hardware {
  Tier tier{};
  int sm_count = 1;
  int shared_per_block = 0;
  int64_t l2_bytes = 0;
};

struct Choice {
  Unit unit = Unit::mma;
  int rows = 0;   ///< Of a tile.
  int depth = 0;  ///< The most that the entry takes.
  int splits = 1;
};

/// Visits the entry that is just deep enough, for each height of tile that this hardware can run.
void for_each_choice(const Sizes& sizes, const Hardware& hardware, detail::FunctionRef<void(Choice)> visit);
/// The one of those, and the split of the keys, that a model of the busiest SM expects to finish first.
Choice choose(const Sizes& sizes, const Hardware& hardware);

/// A launch, but for its operands.
struct Plan {
  Unit unit = Unit::mma;
  std::string entry{};
  int blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
  int tile_keys = 0;
  Problem problem{};
  Pipeline pipeline{};
};

Plan plan_for(const Sizes& sizes, const Hardware& hardware, const Choice& choice);

}  // namespace barecuda::attention
