#include "core/graph/dot.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace barecuda::detail {
namespace {

/// Graphviz draws a box around a subgraph whose name starts with "cluster".
class DotWriter {
 public:
  /// Nodes are named `prefix` and their index.
  void write(const std::vector<Recording::Step>& steps, const std::string& prefix, std::size_t outer_ranges) {
    std::vector<std::string_view> open;
    std::string edges;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Recording::Step& step = steps[i];
      std::vector<std::string_view> path;
      if (!step.range.empty()) path = split(step.range, '/');
      const std::size_t depth = path.size();
      path.erase(path.begin(), path.begin() + static_cast<std::ptrdiff_t>(std::min(outer_ranges, depth)));
      move_to(path, open);

      const std::string node = cat(prefix, i);
      text_ += cat("  ", node, " [label=", in_quotes(step.label), "];\n");
      for (const std::size_t earlier : step.after) edges += cat("  ", prefix, earlier, " -> ", node, ";\n");
      if (step.body.empty()) continue;
      begin_cluster(cat("body of ", step.label));
      write(step.body, node + '_', depth);
      text_ += "  }\n";
      edges += cat("  ", node, " -> ", node, "_0 [style=dashed];\n");
    }
    move_to({}, open);
    // An edge inside a subgraph would draw both of its nodes there.
    text_ += edges;
  }

  [[nodiscard]] const std::string& text() const noexcept { return text_; }

 private:
  void begin_cluster(std::string_view label) {
    text_ += cat("  subgraph cluster", clusters_++, " {\n  label=", in_quotes(label), ";\n");
  }
  void move_to(const std::vector<std::string_view>& path, std::vector<std::string_view>& open) {
    const auto [left, entered] = std::ranges::mismatch(open, path);
    for (auto range = left; range != open.end(); ++range) text_ += "  }\n";
    for (auto range = entered; range != path.end(); ++range) begin_cluster(*range);
    open = path;
  }

  std::string text_;
  std::size_t clusters_ = 0;
};

}  // namespace

std::string dot_of(const Recording& recording) {
  DotWriter writer;
  writer.write(recording.steps, "n", 0);
  return cat("digraph capture {\n  node [shape=box];\n", writer.text(), "}\n");
}

}  // namespace barecuda::detail
