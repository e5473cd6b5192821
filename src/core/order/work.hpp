#pragma once

#include <barecuda/counters.hpp>
#include <barecuda/detail/function_ref.hpp>
#include <barecuda/stream.hpp>

#include <array>
#include <initializer_list>
#include <span>
#include <string_view>

namespace barecuda::detail {

class Tally;

/// The uses of one piece of work. They come in up to two lists, so that no caller has to join them.
class Uses {
 public:
  using List = std::span<const Use>;

  Uses() = default;
  Uses(std::initializer_list<Use> uses) noexcept : lists_{List(uses.begin(), uses.size())} {}
  Uses(List first, List second = {}) noexcept : lists_{first, second} {}

  /// Calls `visit(resource, written)` for each use that declares something.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const List& list : lists_) {
      for (const Use& use : list) {
        if (const auto [resource, written] = ResourceUse::of(use); resource != nullptr)
          visit(*resource, written);
      }
    }
  }

 private:
  std::array<List, 2> lists_{};
};

/// What a piece of work is, for the counters and traces.
struct Work {
  enum class Kind {
    launch,
    replay,
    upload,
    download,
    device_copy,
    fill,
    callback,
    library_call,
    allocation,
    /// Nothing that counts: an event, a wait, or a use on someone else's behalf.
    ordering,
  };
  Kind kind = Kind::ordering;
  std::string_view label{};
  std::size_t bytes = 0;
  bool continuation = false;        ///< A later piece of one transfer.
  bool reentrant = false;           ///< It may pass the gate again, as a body of `Stream::enqueue` may.
  const Tally* recorded = nullptr;  ///< What a replay or a conditional node holds.
};

/// Hands the work to the driver, on the stream given.
using Submit = FunctionRef<void(NativeStream)>;

}  // namespace barecuda::detail
