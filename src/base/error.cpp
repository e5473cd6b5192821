#include <barecuda/error.hpp>
#include <barecuda/extent.hpp>

#include <atomic>
#include <cstdio>
#include <utility>

#include "base/fail.hpp"

namespace barecuda {
namespace {

void log_to_stderr(std::string_view message) noexcept {
  std::fprintf(stderr, "barecuda: %.*s\n", static_cast<int>(message.size()), message.data());
}

constinit std::atomic<LogHook> log_hook{log_to_stderr};

}  // namespace

struct Error::Names {
  std::string call;
  std::string status;
};

Error::Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

Error::Error(ErrorKind kind, const std::string& message, std::string call, int status,
             std::string status_name)
    : std::runtime_error(message),
      kind_(kind),
      status_(status),
      names_(std::make_shared<Names>(Names{std::move(call), std::move(status_name)})) {}

std::string_view Error::call() const noexcept { return names_ ? names_->call : std::string_view(); }

std::string_view Error::status_name() const noexcept { return names_ ? names_->status : std::string_view(); }

std::string_view to_string(ErrorKind kind) noexcept {
  switch (kind) {
    case ErrorKind::no_driver: return "no_driver";
    case ErrorKind::no_device: return "no_device";
    case ErrorKind::broken_driver: return "broken_driver";
    case ErrorKind::driver_too_old: return "driver_too_old";
    case ErrorKind::unsupported_device: return "unsupported_device";
    case ErrorKind::forbidden: return "forbidden";
    case ErrorKind::invalid_profile: return "invalid_profile";
    case ErrorKind::library_not_found: return "library_not_found";
    case ErrorKind::library_mismatch: return "library_mismatch";
    case ErrorKind::missing_symbol: return "missing_symbol";
    case ErrorKind::invalid_argument: return "invalid_argument";
    case ErrorKind::missing_tier: return "missing_tier";
    case ErrorKind::invalid_image: return "invalid_image";
    case ErrorKind::identity_conflict: return "identity_conflict";
    case ErrorKind::missing_entry: return "missing_entry";
    case ErrorKind::signature_mismatch: return "signature_mismatch";
    case ErrorKind::out_of_memory: return "out_of_memory";
    case ErrorKind::capture: return "capture";
    case ErrorKind::forked: return "forked";
    case ErrorKind::device_fault: return "device_fault";
    case ErrorKind::unsupported: return "unsupported";
    case ErrorKind::invalid_file: return "invalid_file";
    case ErrorKind::io: return "io";
    case ErrorKind::timeout: return "timeout";
    case ErrorKind::driver: return "driver";
    case ErrorKind::library: return "library";
  }
  return "unknown";
}

LogHook set_log_hook(LogHook hook) noexcept {
  return log_hook.exchange(hook != nullptr ? hook : log_to_stderr);
}

void detail::log(std::string_view message) noexcept { log_hook.load()(message); }

void detail::refuse_extent(std::int64_t bits, bool is_signed) {
  if (bits == 0) fail(ErrorKind::invalid_argument, "cannot divide work into blocks of 0; give at least 1");
  if (is_signed)
    fail(ErrorKind::invalid_argument, "a size or index is negative (", bits, "); give 0 or more");
  fail(ErrorKind::invalid_argument, "a size or index of ", static_cast<std::uint64_t>(bits),
       " exceeds 2^63 - 1; look for an unsigned subtraction that wrapped");
}

}  // namespace barecuda
