#pragma once

#include "cli/gpu_flags.hpp"

namespace barecuda::cli {

/// `barecuda doctor --self-test`.
struct SelfTest {
  bool wanted = false;
  std::vector<std::string> checks{};
  std::vector<std::string> tiers{};
  std::int64_t timeout_seconds = 120;
  std::int64_t processes = 0;  ///< 0 chooses by the cores and the free device memory.
  bool in_process = false;
  std::filesystem::path shared{};

  /// --self-test and the flags that go with it, followed by `more`.
  std::vector<Parameter> parameters(const std::vector<Parameter>& more);
  [[nodiscard]] Exit run(const GpuFlags& flags, bool json) const;
};

}  // namespace barecuda::cli
