#pragma once

#include <barecuda/detail/function_ref.hpp>

#include <string>
#include <vector>

#include "cli/toolchain/common.hpp"

namespace barecuda::toolchain {

struct Finished {
  int status = 0;        ///< The exit code, 128 plus a signal, or 127 if it could not start.
  std::string output{};  ///< Standard output and error together.
};

/// Runs a program in `folder`. Of the environment it gets only what finds programs, and a TMPDIR of its own,
/// since variables such as NVCC_APPEND_FLAGS and CPATH would change an image behind the manifest's back.
Finished run_process(const std::vector<std::string>& command, const fs::path& folder = ".");

/// Calls `task(0)` to `task(count - 1)` on up to `threads` threads. It must not throw.
void parallel_for(std::size_t count, std::size_t threads, detail::FunctionRef<void(std::size_t)> task);

/// A temporary folder, removed with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();
  [[nodiscard]] const fs::path& path() const noexcept { return path_; }

 private:
  fs::path path_;
};

}  // namespace barecuda::toolchain
