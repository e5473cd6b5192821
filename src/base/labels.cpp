#include "base/labels.hpp"

#include <barecuda/trace_range.hpp>

#include <array>
#include <cstdio>
#include <utility>

#include "base/text.hpp"

namespace barecuda {
namespace {

constinit thread_local const TraceRange* innermost_range = nullptr;
constinit thread_local const detail::OperationScope* outermost_operation = nullptr;

}  // namespace

constinit std::atomic<const detail::Annotator*> detail::annotator = nullptr;

TraceRange::TraceRange(const char* name) noexcept : name_(name) { enter(); }

TraceRange::TraceRange(const char* name, Extent number) noexcept : name_(name), number_(number.value()) {
  enter();
}

void TraceRange::enter() noexcept {
  if (name_ == nullptr) name_ = "";
  outer_ = std::exchange(innermost_range, this);
  annotator_ = detail::annotator.load(std::memory_order_acquire);
  if (annotator_ == nullptr) [[likely]]
    return;
  std::array<char, 256> numbered{};
  if (number_)
    std::snprintf(numbered.data(), numbered.size(), "%.230s %lld", name_, static_cast<long long>(*number_));
  annotator_->push(number_ ? numbered.data() : name_);
}

TraceRange::~TraceRange() {
  innermost_range = outer_;
  if (annotator_ != nullptr) [[unlikely]]
    annotator_->pop();
}

namespace detail {

OperationScope::OperationScope(const char* name, const void* subject, Describe describe) noexcept
    : name_(name), subject_(subject), describe_(describe) {
  if (outermost_operation != nullptr) return;
  outermost_operation = this;
  annotator_ = annotator.load(std::memory_order_acquire);
  if (annotator_ != nullptr) [[unlikely]]
    annotator_->push(name);
}

OperationScope::~OperationScope() {
  if (outermost_operation == this) outermost_operation = nullptr;
  if (annotator_ != nullptr) [[unlikely]]
    annotator_->pop();
}

std::string Labels::range_of_this_thread() {
  std::string path;
  for (const TraceRange* range = innermost_range; range != nullptr; range = range->outer_) {
    if (range != innermost_range) path.insert(0, 1, '/');
    path.insert(0, range->number_ ? cat(range->name_, ' ', *range->number_) : range->name_);
  }
  return path;
}

Labels Labels::of_this_thread() {
  const OperationScope* operation = outermost_operation;
  if (operation == nullptr) return {range_of_this_thread()};
  return {range_of_this_thread(), operation->name_, operation->describe_(operation->subject_)};
}

}  // namespace detail
}  // namespace barecuda
