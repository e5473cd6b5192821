#include "math/slips.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <span>

#include "base/fail.hpp"
#include "core/core.hpp"

namespace barecuda::detail {
namespace {

class ReportedSlips : public Slot {
 public:
  /// `kind` must outlive this.
  bool is_new(std::string_view kind) {
    const std::scoped_lock lock(mutex_);
    return kinds_.insert(kind).second;
  }

 private:
  std::mutex mutex_;
  std::set<std::string_view> kinds_;
};

/// The extents that are not 1, since only those decide where an element lies, followed by zeros.
std::array<std::int64_t, max_rank> significant_extents(std::span<const std::int64_t> extents) {
  std::array<std::int64_t, max_rank> kept{};
  std::ranges::remove_copy(extents, kept.begin(), 1);
  return kept;
}

}  // namespace

void warn_if_axes_differ(const Gpu& gpu, const Form& form, const AnyView& view) {
  if (form.strided || view.empty() || !view.contiguous()) return;
  const auto given = significant_extents(view.shape().extents());
  const auto wanted = significant_extents(form.extents);
  if (given == wanted || !std::ranges::is_permutation(given, wanted)) return;
  if (!state_of(gpu).slot<ReportedSlips>().is_new(form.name)) return;
  log(cat(form.name, " has shape ", view.shape(), " but is read as the spec's ", layout_text(form, false),
          "; check the spec's transposes or layouts, or reshape the view if this is meant"));
}

void warn_of_unread_residual(const Gpu& gpu) {
  if (state_of(gpu).slot<ReportedSlips>().is_new("unread residual"))
    log("a residual was passed but is not added, because the spec's beta is 0; set beta to 1, or pass none");
}

}  // namespace barecuda::detail
