#include "dev/rule/fit/fit_trees.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

namespace barecuda::rule {
namespace {

using builtin::Features;
using builtin::Tree;

constexpr std::size_t feature_count = std::tuple_size_v<Features>;
constexpr std::size_t leaf_count = 1U << Tree::depth;
constexpr std::size_t most_bins = 48;
/// A tree takes only this share of the error that it could, and leaves the rest to later ones.
constexpr double learning_rate = 0.2;
/// Every leaf starts with this weight of samples that have no error, so that a few odd times move it little.
constexpr double prior_weight = 10;

struct Sample {
  Features features{};
  std::array<std::uint8_t, feature_count> bins{};  ///< How many of a feature's thresholds it is above.
  std::size_t leaf = 0;
  double weight = 0;
  double error = 0;  ///< Of the logarithm of the time, after the trees so far.
};

/// The samples of one case.
using Group = std::vector<Sample>;

struct Sum {
  double error = 0;
  double weight = 0;

  void add(const Sample& sample, double bias) {
    error += sample.weight * (sample.error - bias);
    weight += sample.weight;
  }
  [[nodiscard]] double mean() const { return error / (weight + prior_weight); }
  [[nodiscard]] double gain() const { return error * mean(); }
};

class Booster {
 public:
  explicit Booster(const Cases& cases) {
    for (const auto& [name, options] : cases) {
      const double fastest = fastest_of(options).log_time;
      Group& group = groups_.emplace_back();
      for (const Timed& option : options) {
        // Options far behind the fastest need only stay behind it.
        group.push_back({.features = features_of(option.staged, option.config, option.geometry, h100),
                         .weight = 1 / (1 + 4 * (option.log_time - fastest)),
                         .error = option.log_time - log_estimate(option, builtin::fitted_costs)});
      }
    }
    for (std::size_t feature = 0; feature < feature_count; ++feature) cut_into_bins(feature);
  }

  Tree next_tree() {
    biases_.clear();
    for (Group& group : groups_) {
      Sum sum;
      for (Sample& sample : group) {
        sample.leaf = 0;
        sum.add(sample, 0);
      }
      biases_.push_back((1 - bias_weight) * sum.error / sum.weight);
    }
    Tree tree{};
    for (Tree::Question& question : tree.questions) {
      question = best_question();
      each_sample([&](Sample& sample, double) {
        sample.leaf = 2 * sample.leaf + (sample.features[question.feature] > question.threshold ? 1 : 0);
      });
    }
    std::array<Sum, leaf_count> sums{};
    each_sample([&](const Sample& sample, double bias) { sums[sample.leaf].add(sample, bias); });
    std::ranges::transform(sums, tree.leaves.begin(), [](const Sum& sum) {
      return static_cast<std::int16_t>(std::round(learning_rate * sum.mean() / Tree::leaf_unit));
    });
    each_sample([&](Sample& sample, double) { sample.error -= tree.leaves[sample.leaf] * Tree::leaf_unit; });
    return tree;
  }

 private:
  template <class Visit>
  void each_sample(const Visit& visit) {
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      for (Sample& sample : groups_[i]) visit(sample, biases_.empty() ? 0 : biases_[i]);
    }
  }

  /// The thresholds are quantiles, with the three digits that the source keeps.
  void cut_into_bins(std::size_t feature) {
    std::vector<float> values;
    each_sample([&](const Sample& sample, double) { values.push_back(sample.features[feature]); });
    std::ranges::sort(values);
    std::vector<float>& thresholds = thresholds_[feature];
    for (std::size_t bin = 0; bin + 1 < most_bins; ++bin) {
      std::ostringstream digits;
      digits.precision(3);
      digits << values[bin * values.size() / (most_bins - 1)];
      const float threshold = std::stof(digits.str());
      if (thresholds.empty() || threshold > thresholds.back()) thresholds.push_back(threshold);
    }
    each_sample([&](Sample& sample, double) {
      const auto above = std::ranges::lower_bound(thresholds, sample.features[feature]) - thresholds.begin();
      sample.bins[feature] = static_cast<std::uint8_t>(above);
    });
  }

  /// The one that explains most of the error when every leaf so far asks it.
  Tree::Question best_question() {
    using Leaves = std::array<Sum, leaf_count>;
    std::vector<std::array<Leaves, most_bins>> histograms(feature_count);
    Leaves totals{};
    each_sample([&](const Sample& sample, double bias) {
      totals[sample.leaf].add(sample, bias);
      for (std::size_t feature = 0; feature < feature_count; ++feature)
        histograms[feature][sample.bins[feature]][sample.leaf].add(sample, bias);
    });
    Tree::Question best{};
    double most = -1;
    for (std::size_t feature = 0; feature < feature_count; ++feature) {
      Leaves below{};
      for (std::size_t bin = 0; bin < thresholds_[feature].size(); ++bin) {
        double gain = 0;
        for (std::size_t leaf = 0; leaf < leaf_count; ++leaf) {
          Sum& left = below[leaf];
          left.error += histograms[feature][bin][leaf].error;
          left.weight += histograms[feature][bin][leaf].weight;
          gain +=
              left.gain() + Sum{totals[leaf].error - left.error, totals[leaf].weight - left.weight}.gain();
        }
        if (gain <= most) continue;
        most = gain;
        best = {static_cast<std::uint8_t>(feature), thresholds_[feature][bin]};
      }
    }
    return best;
  }

  std::vector<Group> groups_;
  std::vector<double> biases_;  ///< For each group, the part of its mean error that the next tree ignores.
  std::array<std::vector<float>, feature_count> thresholds_;
};

}  // namespace

std::vector<Tree> fit_trees(const Cases& cases, int count) {
  Booster booster(cases);
  std::vector<Tree> trees(static_cast<std::size_t>(count));
  std::ranges::generate(trees, [&] { return booster.next_tree(); });
  return trees;
}

std::string source_of(std::span<const Tree> trees) {
  std::ostringstream out;
  out.precision(3);
  out << std::showpoint
      << "// Written by rule_fit; docs/maintaining.md has the steps.\n"
         "#include \"math/builtin/correction.hpp\"\n\nnamespace barecuda::builtin {\n\n"
         "std::span<const Tree> fitted_trees() {\n  // clang-format off\n"
         "  // NOLINTBEGIN(modernize-use-std-numbers): a fitted value may lie near one by chance\n"
         "  static constexpr std::array<Tree, "
      << trees.size() << "> trees{{\n";
  for (const Tree& tree : trees) {
    const char* separator = "    {{{";
    for (const auto& [feature, threshold] : tree.questions)
      out << std::exchange(separator, ", ") << '{' << int{feature} << ", " << threshold << "F}";
    separator = "}}, {";
    for (const int leaf : tree.leaves) out << std::exchange(separator, ", ") << leaf;
    out << "}},\n";
  }
  out << "  }};\n  // NOLINTEND(modernize-use-std-numbers)\n  // clang-format on\n  return trees;\n}\n\n"
         "}  // namespace barecuda::builtin\n";
  return out.str();
}

}  // namespace barecuda::rule
