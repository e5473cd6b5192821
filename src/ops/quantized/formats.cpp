#include "ops/quantized/formats.hpp"

#include <algorithm>
#include <array>

namespace barecuda {
namespace {

struct BlockFacts {
  std::string_view name{};
  BlockSize size{};
  frame::quantized::Format tiles{};
};

const BlockFacts& block_facts(BlockFormat format) noexcept {
  using frame::quantized::Codes;
  using frame::quantized::Scales;
  static constexpr std::array<BlockFacts, 9> facts{{
      {"q8_0", {32, 34}, {Codes::bits8, Scales::plain, 128}},
      {"q4_0", {32, 18}, {Codes::bits4, Scales::plain, 8}},
      {"q4_1", {32, 20}, {Codes::bits4, Scales::affine, 0}},
      {"q5_0", {32, 22}, {Codes::bits5, Scales::plain, 16}},
      {"q5_1", {32, 24}, {Codes::bits5, Scales::affine, 0}},
      {"q4_k", {256, 144}, {Codes::bits4, Scales::nested_affine, 0}},
      {"q5_k", {256, 176}, {Codes::bits5, Scales::nested_affine, 0}},
      {"q6_k", {256, 210}, {Codes::bits6, Scales::nested_halves, 32}},
      {},
  }};
  return facts[std::min(static_cast<std::size_t>(format), facts.size() - 1)];
}

}  // namespace

std::string_view to_string(BlockFormat format) noexcept { return block_facts(format).name; }
BlockSize block_size(BlockFormat format) noexcept { return block_facts(format).size; }
frame::quantized::Format frame::quantized::tile_format(BlockFormat format) {
  return block_facts(format).tiles;
}

}  // namespace barecuda
