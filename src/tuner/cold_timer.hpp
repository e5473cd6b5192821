#pragma once

#include <barecuda/gpu.hpp>

namespace barecuda::detail {

/// Times graph replays that find nothing of theirs in the L2, as a layer's weights do in a real network.
class ColdTimer {
 public:
  explicit ColdTimer(const Gpu& gpu);
  [[nodiscard]] double microseconds(const Graph& graph) const;

 private:
  Gpu gpu_;
  Graph evict_;
};

}  // namespace barecuda::detail
