// The exception that barecuda throws, its kinds, and the log for failures that cannot be thrown.
#pragma once

#include <barecuda/export.hpp>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace barecuda {

/// What went wrong, for a program to act on.
enum class ErrorKind {
  no_driver,           ///< No NVIDIA driver is installed.
  no_device,           ///< The driver works but shows no GPU, or none of that ordinal.
  broken_driver,       ///< A driver file was found but cannot start.
  driver_too_old,      ///< The driver predates CUDA 12.4, or an image or library that it was given.
  unsupported_device,  ///< The GPU is older than compute capability 7.5.
  forbidden,           ///< The `Profile`, or a guard, does not allow it.
  invalid_profile,     ///< A profile cannot be read or contradicts itself.
  library_not_found,   ///< An allowed library, or one of its parts, is not installed.
  library_mismatch,    ///< Parts of one library come from different installs.
  missing_symbol,      ///< A library lacks required exports.
  invalid_argument,    ///< A size, shape, type or handle does not fit the call.
  missing_tier,        ///< No kernel image fits this GPU.
  invalid_image,       ///< PTX, a cubin or a fatbin is damaged, or the driver refused it.
  identity_conflict,   ///< The area is already loaded under another identity.
  missing_entry,       ///< A module or weights file has nothing of that name.
  signature_mismatch,  ///< The declared parameters are not the kernel's.
  out_of_memory,       ///< Device or pinned memory ran out.
  capture,             ///< Not allowed in a graph capture, or the capture failed.
  forked,              ///< CUDA cannot be used in a child forked after it started.
  device_fault,        ///< A kernel faulted; the process must restart.
  unsupported,         ///< Valid, but this GPU, driver or engine cannot do it.
  invalid_file,        ///< A file's content is damaged or of the wrong format.
  io,                  ///< A file cannot be opened, read or written.
  timeout,             ///< A deadline passed.
  driver,              ///< Any other failure of a driver call.
  library,             ///< Any other failure of a library call.
};

/// The enumerator's own name.
BARECUDA_API std::string_view to_string(ErrorKind kind) noexcept;

/// The one exception that barecuda throws, `std::bad_alloc` apart. `what()` names the cause and the cure.
class BARECUDA_API Error : public std::runtime_error {
 public:
  /// A refusal by barecuda itself, with no failed call behind it.
  Error(ErrorKind kind, const std::string& message);
  /// A failure of the driver or library function `call`, which returned `status`.
  Error(ErrorKind kind, const std::string& message, std::string call, int status, std::string status_name);

  /// What went wrong. Act on this, since the wording of `what()` may change between releases.
  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
  /// The driver or library function that failed; empty when barecuda itself refused.
  [[nodiscard]] std::string_view call() const noexcept;
  /// What that function returned, or 0.
  [[nodiscard]] int status() const noexcept { return status_; }
  /// NVIDIA's name for `status()`, such as "CUDA_ERROR_OUT_OF_MEMORY". It is empty when barecuda itself
  /// refused.
  [[nodiscard]] std::string_view status_name() const noexcept;
  /// True for "there is no GPU here", false for a broken install and for everything else.
  [[nodiscard]] bool is_device_unavailable() const noexcept {
    return kind_ == ErrorKind::no_driver || kind_ == ErrorKind::no_device;
  }

 private:
  struct Names;
  ErrorKind kind_;
  int status_ = 0;
  std::shared_ptr<const Names> names_;  // Shared, so that copying an exception cannot throw.
};

/// Receives failures that cannot be thrown, such as a destructor's. It may be called on any thread.
using LogHook = void (*)(std::string_view message) noexcept;

/// Replaces the hook and returns the old one. Null restores the default, which writes to standard error.
BARECUDA_API LogHook set_log_hook(LogHook hook) noexcept;

}  // namespace barecuda
