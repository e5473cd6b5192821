#include "cli/toolchain/dependent_launch.hpp"

#include <map>
#include <set>

#include "kernels/image/ptx_tokens.hpp"

namespace barecuda::toolchain {
namespace {

constexpr std::string_view marker_prefix = "barecuda_dependent_";

/// What matters in a function's body, in the order of its text.
struct Mention {
  enum class Kind { wait, read_only_load, callee };
  Kind kind;
  std::string_view token;
};

class EarlyLoadFinder {
 public:
  explicit EarlyLoadFinder(std::string_view ptx) : tokens_(ptx) {
    for (std::string_view token = tokens_.next(); !token.empty(); token = tokens_.next()) {
      if (token.starts_with(marker_prefix)) marked_.insert(token.substr(marker_prefix.size()));
      if (token == ".entry" || token == ".func") read_function();
    }
  }

  std::vector<EarlyEntry> run() && {
    std::vector<EarlyEntry> found;
    for (const std::string_view entry : marked_) {
      if (!bodies_.contains(entry)) continue;
      waited_ = false;
      visited_.clear();
      const std::string_view load = load_after_wait(entry);
      if (!waited_ || !load.empty()) found.push_back({entry, waited_ ? tokens_.line_of(load) : 0});
    }
    return found;
  }

 private:
  /// The next token, or ';' at the end of the text.
  std::string_view next_in_statement() noexcept {
    const std::string_view token = tokens_.next();
    return token.empty() ? ";" : token;
  }

  void read_function() {
    if (tokens_.take("(")) {  // Its results.
      for (std::string_view token; token != ")" && token != ";";) token = next_in_statement();
    }
    const std::string_view name = tokens_.next();
    for (std::string_view token; token != "{"; token = next_in_statement()) {
      if (token == ";") return;  // It is only declared.
    }
    std::vector<Mention>& body = bodies_[name];
    for (int depth = 1; depth != 0 && !tokens_.peek().empty();) {
      const std::string_view token = tokens_.next();
      depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
      if (token == "griddepcontrol" && tokens_.take(".wait")) body.push_back({Mention::Kind::wait, token});
      if (token == ".nc" ||
          ((token == "ldu" || token == "tex" || token == "tld4") && tokens_.peek().starts_with('.')))
        body.push_back({Mention::Kind::read_only_load, token});
      if (token != "call") continue;
      for (std::string_view word; (word = next_in_statement()) != ";";)
        body.push_back({Mention::Kind::callee, word});
    }
  }

  std::string_view load_after_wait(std::string_view function) {  // NOLINT(misc-no-recursion)
    const auto body = bodies_.find(function);
    if (body == bodies_.end() || !visited_.emplace(function, waited_).second) return {};
    for (const auto& [kind, token] : body->second) {
      if (kind == Mention::Kind::wait) waited_ = true;
      if (kind == Mention::Kind::read_only_load && waited_) return token;
      if (kind != Mention::Kind::callee) continue;
      if (const std::string_view load = load_after_wait(token); !load.empty()) return load;
    }
    return {};
  }

  detail::PtxTokens tokens_;
  std::set<std::string_view> marked_;
  std::map<std::string_view, std::vector<Mention>> bodies_;
  bool waited_ = false;
  std::set<std::pair<std::string_view, bool>> visited_;
};

}  // namespace

std::vector<EarlyEntry> unsafe_early_entries(std::string_view ptx) {
  if (ptx.find(marker_prefix) == std::string_view::npos) return {};
  return EarlyLoadFinder(ptx).run();
}

}  // namespace barecuda::toolchain
