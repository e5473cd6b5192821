#pragma once

#include <barecuda/detail/function_ref.hpp>
#include <barecuda/error.hpp>
#include <barecuda/raw/nccl.hpp>
#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

namespace barecuda::detail {

/// Throws `library` unless the call succeeded or is in progress.
void check_nccl(const raw::Nccl& api, raw::nccl::Status status, const char* call);

/// A non-blocking NCCL communicator, whose every wait has a deadline. Thread-safe. The caller binds the
/// context.
class NcclRank {
 public:
  NcclRank(const raw::Nccl& table, std::chrono::milliseconds timeout) noexcept
      : api(table), timeout_(timeout) {}
  NcclRank(const NcclRank&) = delete;
  NcclRank& operator=(const NcclRank&) = delete;
  ~NcclRank();

  const raw::Nccl api;

  /// Makes a call, and waits until NCCL has done its part on the host. `what` must be a literal.
  void call(const char* what, FunctionRef<raw::nccl::Status(raw::nccl::Comm&)> function);
  /// Polls `done`, and NCCL's health, until it is true.
  void await(const char* what, FunctionRef<bool()> done);
  /// Frees the communicator, once no work or graph uses it.
  void close();

 private:
  bool is_settled(const char* what);
  /// Aborts, and throws the first error. The lock is held.
  [[noreturn]] void give_up(const Error& error);

  std::chrono::milliseconds timeout_;
  std::mutex lock_;
  raw::nccl::Comm comm_ = nullptr;
  std::optional<Error> failure_;
  std::thread aborter_;
};

}  // namespace barecuda::detail
