#include <barecuda/any_view.hpp>

#include <algorithm>

#include "base/inline_vector.hpp"
#include "core/device/context.hpp"

namespace barecuda {
namespace {

/// Two views share a byte if steps of `stride` bytes, between 0 and `steps` of each, can add up to a
/// distance.
struct Term {
  std::int64_t stride;
  std::int64_t steps;
};

/// `reach` is the largest sum of `terms`, which are sorted by falling stride. Out of budget, it says yes.
bool can_sum_to(std::span<const Term> terms, std::int64_t distance, std::int64_t reach, int& budget) {
  if (distance < 0 || distance > reach) return false;
  if (terms.empty()) return true;
  const auto [stride, steps] = terms.front();
  const std::int64_t rest = reach - stride * steps;
  for (std::int64_t taken = std::min(steps, distance / stride);
       taken >= 0 && distance - taken * stride <= rest; --taken) {
    --budget;
    if (budget < 0 || can_sum_to(terms.subspan(1), distance - taken * stride, rest, budget)) return true;
  }
  return false;
}

std::int64_t last_byte(const AnyView& view) {
  return static_cast<std::int64_t>(view.span_size() * view.element_bytes()) - 1;
}

}  // namespace

bool may_overlap(const AnyView& a, const AnyView& b) {
  if (a.empty() || b.empty()) return false;
  // Counting b's bytes back from its end makes every step positive.
  const auto distance =
      static_cast<std::int64_t>(detail::address_of(b.data()) - detail::address_of(a.data())) + last_byte(b);
  const std::int64_t reach = last_byte(a) + last_byte(b);
  if (distance < 0 || distance > reach) return false;

  detail::InlineVector<Term, 2 * max_rank + 1> terms;
  const auto add = [&](std::int64_t stride, std::int64_t extent) {
    if (stride == 0 || extent == 1) return;
    Term* same = std::ranges::find(terms, stride, &Term::stride);
    if (same == terms.end()) terms.insert(same, {stride, 0});
    same->steps += extent - 1;
  };
  for (const AnyView* view : {&a, &b}) {
    const auto bytes = static_cast<std::int64_t>(view->element_bytes());
    add(1, bytes);
    for (std::size_t axis = 0; axis < view->shape().rank(); ++axis)
      add(view->strides()[axis] * bytes, view->shape()[axis]);
  }
  std::ranges::sort(terms, std::greater(), &Term::stride);
  int budget = 1 << 16;
  return can_sum_to(terms, distance, reach, budget);
}

}  // namespace barecuda
