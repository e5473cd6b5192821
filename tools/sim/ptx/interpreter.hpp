#pragma once

// The PTX interpreter, as the simulated driver sees it. docs/testing.md describes what it runs and reports.

#include <barecuda/testing/grid.hpp>

#include <functional>
#include <map>
#include <memory>
#include <span>

#include "sim/ptx/program.hpp"
#include "sim/ptx/texture.hpp"

namespace barecuda::sim::ptx {

/// A parsed PTX text. Its callers must exclude each other.
class Source {
 public:
  /// Throws `Unreadable`. Recent texts are remembered, since tests load the same modules again and again.
  static std::shared_ptr<Source> parse(std::string_view text);

  explicit Source(std::string_view text) : text_(text), declarations_(parse_declarations(text_)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  [[nodiscard]] const Declarations& declarations() const noexcept { return declarations_; }
  /// Null if there is no such entry.
  [[nodiscard]] const Function* entry(std::string_view name) const noexcept;
  const Program& program(const Function& entry);
  /// Writes the initialisers of `declarations().globals`, which lie zeroed at these addresses.
  void initialise(std::span<const u64> addresses) const;

 private:
  std::string text_;
  Declarations declarations_;
  std::map<const Function*, Program> programs_;
};

/// An allocation, as one launch may use it.
struct Region {
  u64 start = 0;
  u64 bytes = 0;
  bool read_only = false;
};

struct Launch {
  testing::Grid grid{};
  std::span<const std::string> arguments{};
  std::span<const u64> globals{};  ///< The addresses of the module's variables.
  /// The live allocation at or just before an address, or an empty region. Many threads call it at once.
  std::function<Region(u64 address)> find_region{};
  void (*set_condition)(u64 handle, bool value) = nullptr;
  u32 sm_count = 1;
  u64 resident_blocks = 1;  ///< How many the GPU would hold at once.
  bool cooperative = false;
  /// Null if there is no such texture object. Many threads call it at once.
  const Texture* (*find_texture)(u64 handle) = nullptr;
};

/// Runs a grid to its end, with the same result every time. Throws `std::runtime_error` for a fault, naming
/// the block, the thread and the PTX line. Returns the number of warp instructions executed.
u64 run(const Program& program, const Launch& launch);

}  // namespace barecuda::sim::ptx
