#include "interop/nccl_rank.hpp"

#include <algorithm>

#include "interop/library_table.hpp"

namespace barecuda::detail {
namespace {

BARECUDA_DEFINE_STATUS_NAME(raw::nccl::Status, BARECUDA_NCCL_STATUSES)

}  // namespace

void check_nccl(const raw::Nccl& api, raw::nccl::Status status, const char* call) {
  if (status == raw::nccl::Status::success || status == raw::nccl::Status::in_progress) return;
  const char* reason = api.get_last_error(nullptr);
  throw library_error(call, static_cast<int>(status), status_name(status),
                      cat(": ", reason != nullptr ? reason : "", "; set NCCL_DEBUG=WARN for more"));
}

NcclRank::~NcclRank() {
  if (aborter_.joinable())
    aborter_.detach();  // close() was skipped: the process is exiting, or a forked child.
}

void NcclRank::give_up(const Error& error) {
  if (!failure_) {
    failure_ = error;
    // An abort frees the stuck kernels at once, but returns only when the last graph that holds them has
    // gone.
    if (comm_ != nullptr) aborter_ = std::thread([abort = api.abort, comm = comm_] { abort(comm); });
  }
  throw Error(*failure_);
}

bool NcclRank::is_settled(const char* what) {
  const std::scoped_lock guard(lock_);
  if (failure_) throw Error(*failure_);
  auto state = raw::nccl::Status::success;
  try {
    check_nccl(api, api.get_async_error(comm_, &state), what);
    check_nccl(api, state, what);
  } catch (const Error& error) {
    give_up(error);
  }
  return state == raw::nccl::Status::success;
}

void NcclRank::call(const char* what, FunctionRef<raw::nccl::Status(raw::nccl::Comm&)> function) {
  {
    const std::scoped_lock guard(lock_);
    if (failure_) throw Error(*failure_);
    try {
      check_nccl(api, function(comm_), what);
    } catch (const Error& error) {
      give_up(error);
    }
  }
  await(what, [] { return true; });
}

void NcclRank::await(const char* what, FunctionRef<bool()> done) {
  using namespace std::chrono;
  const auto start = steady_clock::now();
  while (!is_settled(what) || !done()) {
    const auto waited = steady_clock::now() - start;
    if (duration_cast<milliseconds>(waited) >= timeout_) {
      const std::scoped_lock guard(lock_);
      give_up({ErrorKind::timeout,
               cat(what, " waited ", timeout_.count(), " ms for the other ranks, and this one is now ",
                   "aborted; check that all are alive and make the same calls, then join anew")});
    }
    // Most waits are over in microseconds, which even the shortest sleep would multiply.
    if (waited > 200us) std::this_thread::sleep_for(std::min<nanoseconds>(waited / 16, 2ms));
  }
  is_settled(what);  // Another thread's abort ends the work too.
}

void NcclRank::close() {
  if (!failure_)
    or_log([&] { call(api.finalize.name, [&](raw::nccl::Comm comm) { return api.finalize(comm); }); });
  if (aborter_.joinable()) aborter_.join();
  if (!failure_) check_nccl(api, api.destroy(comm_), api.destroy.name);
}

}  // namespace barecuda::detail
