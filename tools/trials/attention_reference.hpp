// Attention as its header defines it, in FP64.
#pragma once

#include <cstdint>
#include <vector>

#include "trials/tensor.hpp"

namespace barecuda::trials {

struct AttentionCase {
  std::int64_t batch = 1, heads = 1, kv_heads = 1, queries = 1, keys = 1, depth = 8;
  double scale = 1;
  bool causal = false;
  std::int64_t window = 0;
  double softcap = 0;
  std::vector<std::int64_t> lengths{};  ///< One for each index of the batch, already clamped.
};

/// `bias` may be null.
Numbers attention_reference(const AttentionCase& c, const Numbers& q, const Numbers& k, const Numbers& v,
                            const Tensor* bias);

}  // namespace barecuda::trials
