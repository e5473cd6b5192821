#pragma once

#include <memory>
#include <string>

#include "math/engine.hpp"
#include "math/form.hpp"

namespace barecuda::detail {

/// What a planner caches: a routine, and how it came to be chosen.
struct PlannedRoutine {
  /// An empty `reason` keeps the routine's own.
  PlannedRoutine(RoutinePtr chosen, Engine engine, PlanSource source, std::string reason = {});

  RoutinePtr routine;
  PlanInfo info;
  std::string weights_layout;
};

/// A choice bound to one spec's operands. It stands between the caller's views and the routine.
class Plan : public std::enable_shared_from_this<Plan> {
 public:
  Plan(const Gpu& gpu, const Forms& forms, std::shared_ptr<const PlannedRoutine> choice);

  void run(const Stream& stream, const AnyView& input, const AnyView& weights, const AnyView& out,
           const Addends& addends) const;
  void run(const Stream& stream, const AnyView& input, const PreparedWeights& weights, const AnyView& out,
           const Addends& addends) const;
  [[nodiscard]] PreparedWeights prepare(const Stream& stream, const AnyView& weights) const;
  [[nodiscard]] bool accepts(const PreparedWeights& weights) const noexcept;
  [[nodiscard]] const PlanInfo& info() const noexcept { return choice_->info; }

 private:
  void check_stream(const Stream& stream) const;
  void check_operand(const Form& form, const AnyView& view) const;
  /// Returns whether what is added is the output itself.
  [[nodiscard]] bool check_residual(const AnyView& out, const AnyView& residual) const;
  void submit(const Stream& stream, const AnyView& input, const AnyView& weights, bool prepared,
              const AnyView& out, const Addends& addends) const;

  Gpu gpu_;
  Forms forms_;
  std::shared_ptr<const PlannedRoutine> choice_;
};

}  // namespace barecuda::detail
