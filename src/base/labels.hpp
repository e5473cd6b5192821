// What a thread is in the middle of: the application's ranges, and one of barecuda's operations. Entering one
// only links an object on the stack. Text is made when a trace or a capture asks for it.
#pragma once

#include <atomic>
#include <compare>
#include <string>

namespace barecuda::detail {

/// Passes ranges and operations on to an outside profiler as they begin and end.
struct Annotator {
  int (*push)(const char* name) = nullptr;
  int (*pop)() = nullptr;
};
/// Null unless someone listens. What it points to lasts as long as the process.
extern constinit std::atomic<const Annotator*> annotator;

struct Labels {
  std::string range{};      ///< Outermost first, with a slash between ranges.
  std::string operation{};  ///< The outermost, since that is the one which the application called.
  std::string shape{};      ///< The operation's operands.

  static Labels of_this_thread();
  static std::string range_of_this_thread();
  friend auto operator<=>(const Labels&, const Labels&) = default;
};

/// Labels the work of one call of an operation. `subject.shape_text()` is called only under a trace.
class OperationScope {
 public:
  template <class Subject>
  OperationScope(const char* name, const Subject& subject) noexcept
      : OperationScope(name, &subject,
                       [](const void* erased) { return static_cast<const Subject*>(erased)->shape_text(); }) {
  }
  OperationScope(const OperationScope&) = delete;
  OperationScope& operator=(const OperationScope&) = delete;
  ~OperationScope();

 private:
  friend Labels;
  using Describe = std::string (*)(const void*);
  OperationScope(const char* name, const void* subject, Describe describe) noexcept;

  const char* name_;
  const void* subject_;
  Describe describe_;
  const Annotator* annotator_ = nullptr;
};

}  // namespace barecuda::detail
