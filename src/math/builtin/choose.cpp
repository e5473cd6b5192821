#include "math/builtin/choose.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "math/builtin/catalog.hpp"
#include "math/builtin/correction.hpp"
#include "math/builtin/estimate.hpp"
#include "math/builtin/geometry.hpp"
#include "math/builtin/pieces.hpp"

namespace barecuda::builtin {
namespace {

constexpr std::array every_staging{Staging::none, Staging::align, Staging::fold};

bool can_split(const Config& config) {
  return config.family != Family::gemv && config.family != Family::depthwise && config.cluster_size() == 1;
}

/// A configuration from the catalog with each way to divide k: not at all, by stream-K, into a few parts, and
/// into as many as fill the GPU once or half.
std::vector<Config> divisions_of(const Config& whole, const Product& product, const Hardware& hardware) {
  std::vector<Config> configs{whole};
  if (!can_split(whole)) return configs;
  configs.emplace_back(whole).streams = true;
  const int64_t room = int64_t{hardware.sm_count} * whole.residents / count_tiles(product, whole);
  for (int splits = 2; splits <= gemm::max_cluster_size && splits <= 8 * room; ++splits)
    configs.emplace_back(whole).splits = splits;
  const int64_t blocks = k_blocks_of(product, whole.family);
  for (const int64_t parts : {room, room / 2}) {
    const auto splits = static_cast<int>(ceil_div(blocks, ceil_div(blocks, std::max<int64_t>(parts, 1))));
    if (splits > gemm::max_cluster_size && splits != configs.back().splits)
      configs.emplace_back(whole).splits = splits;
  }
  return configs;
}

struct Assessment {
  Option option;
  bool repeats;  ///< Its launch is that of a configuration with more CTAs per SM.
};

std::optional<Assessment> assess(const std::vector<Piece>& pieces, const Config& config,
                                 const Hardware& hardware) {
  Assessment result{{config}, true};
  for (const Piece& piece : pieces) {
    const Staged& staged = piece.staged;
    const std::optional<Geometry> geometry = lay_out(staged.product, config, hardware);
    if (!geometry) return {};
    const int64_t workspace = bytes_of(staged.input) + bytes_of(staged.weights) + geometry->partial_bytes;
    if (workspace > max_workspace_bytes) return {};
    result.option.microseconds += estimate(staged, config, *geometry, hardware);
    result.option.workspace_bytes = std::max(result.option.workspace_bytes, workspace);
    result.repeats = result.repeats && geometry->residents > config.residents;
  }
  return result;
}

void sort_by_estimate(std::span<Option> options) {
  std::ranges::sort(options, {},
                    [](const Option& option) { return std::tie(option.microseconds, option.config); });
}

/// Only the model's favourites are corrected, since the trees have seen few others. The rest stay behind
/// them.
void correct_favourites(std::span<Option> options, const Product& product, const Hardware& hardware) {
  const std::size_t favourites = std::min<std::size_t>(options.size(), 64);
  double largest = 0;
  for (Option& option : options.first(favourites)) {
    const Staged staged = cut_into_pieces(product, option.config.staging).front().staged;
    const Geometry geometry = lay_out(staged.product, option.config, hardware).value();
    const double factor = correction(features_of(staged, option.config, geometry, hardware));
    option.microseconds *= factor;
    largest = std::max(largest, factor);
  }
  for (Option& option : options.subspan(favourites)) option.microseconds *= largest;
  sort_by_estimate(options);
}

}  // namespace

std::vector<Option> options_for(const Product& product, const Hardware& hardware) {
  std::vector<Option> options;
  for (const Staging staging : every_staging) {
    const std::vector<Piece> pieces = cut_into_pieces(product, staging);
    if (pieces.empty()) continue;
    const Product& first = pieces.front().staged.product;
    for (Config whole : catalog_for(first, hardware)) {
      whole.staging = staging;
      for (const Config& config : divisions_of(whole, first, hardware)) {
        const std::optional<Assessment> assessment = assess(pieces, config, hardware);
        if (assessment && !assessment->repeats) options.push_back(assessment->option);
      }
    }
  }
  sort_by_estimate(options);
  if (hardware.has_wgmma()) correct_favourites(options, product, hardware);
  return options;
}

std::optional<Option> option_named(const Product& product, const Hardware& hardware, std::string_view name) {
  const auto number_after = [&](std::string_view word) {
    int value = 1;
    if (const std::size_t at = name.find(word); at != std::string_view::npos)
      std::from_chars(name.data() + at + word.size(), name.data() + name.size(), value);
    return value;
  };
  const int splits = number_after(" split ");
  const int residents = number_after(" resident ");
  const int columns = number_after("x");
  const bool streams = name.find(" stream-k") != std::string_view::npos;
  for (const Staging staging : every_staging) {
    const std::vector<Piece> pieces = cut_into_pieces(product, staging);
    if (pieces.empty()) continue;
    for (Config config : catalog_for(pieces.front().staged.product, hardware)) {
      config.staging = staging;
      if (can_split(config))
        std::tie(config.splits, config.streams) = std::pair(std::max(splits, 1), streams);
      if (config.columns != columns || config.residents != residents || to_string(config) != name) continue;
      if (const std::optional<Assessment> assessment = assess(pieces, config, hardware))
        return assessment->option;
    }
  }
  return {};
}

}  // namespace barecuda::builtin
