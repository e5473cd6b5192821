#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "core/device/thread_state.hpp"

namespace barecuda::detail {

/// The run of one `Stream::enqueue` callback: the only time for which its native stream is sure to exist.
class SubmitScope {
 public:
  SubmitScope() noexcept : outer_(std::exchange(this_thread.submit, this)) {}
  SubmitScope(const SubmitScope&) = delete;
  SubmitScope& operator=(const SubmitScope&) = delete;
  ~SubmitScope() {
    this_thread.submit = outer_;
    for (const auto& action : at_end_) or_log(action);
  }

  void at_end(std::function<void()> action) { at_end_.push_back(std::move(action)); }

 private:
  SubmitScope* outer_;
  std::vector<std::function<void()>> at_end_;
};

}  // namespace barecuda::detail
