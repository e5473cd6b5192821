#include "math/plan.hpp"

#include <barecuda/hot_section.hpp>

#include <optional>

#include "base/fail.hpp"
#include "base/labels.hpp"
#include "core/core.hpp"
#include "math/slips.hpp"

namespace barecuda::detail {
namespace {

bool overlap(const Form& a_form, const AnyView& a, const Form& b_form, const AnyView& b) {
  // The views may be longer than the operands in them, so a first "yes" is looked at more closely.
  return may_overlap(a, b) && b_form.span() != 0 && may_overlap(a_form.within(a), b_form.within(b));
}

void refuse_overlap(const Form& out_form, const AnyView& out, const Form& form, const AnyView& view) {
  if (!overlap(out_form, out, form, view)) return;
  fail(ErrorKind::invalid_argument, "the output overlaps ", form.name, "; write to another tensor");
}

bool misaligned(const AnyView& view, std::size_t alignment) {
  return address_of(view.data()) % alignment != 0;
}

/// An operand as a routine can take it: the caller's own view, or a copy.
class Readable {
 public:
  Readable(const Stream& stream, const Form& form, const AnyView& view, std::size_t alignment) : view_(view) {
    if (view.empty() || form.span() == 0) return;
    if (form.rows_overlap()) {
      const AnyView rows = form.within(view);
      copy_.emplace(AnyView::uninitialized(stream, form.type, rows.shape())).copy_from(stream, rows);
    } else if (misaligned(view, alignment)) {
      const AnyView all = Form::dense(form.name, form.type, {1, 1, 1, form.span()}).within(view);
      copy_.emplace(AnyView::uninitialized(stream, form.type, all.shape())).copy_from(stream, all);
    }
  }
  explicit Readable(const AnyView& view) : view_(view) {}
  [[nodiscard]] const AnyView& get() const noexcept { return copy_ ? *copy_ : view_; }

 private:
  const AnyView& view_;
  std::optional<AnyView> copy_;
};

}  // namespace

PlannedRoutine::PlannedRoutine(RoutinePtr chosen, Engine engine, PlanSource source, std::string reason)
    : routine(std::move(chosen)), info(routine->info()), weights_layout(routine->weights_layout()) {
  info.engine = engine;
  info.source = source;
  if (!reason.empty()) info.reason = std::move(reason);
  if (!weights_layout.empty()) weights_layout = cat(engine, ' ', weights_layout);
}

Plan::Plan(const Gpu& gpu, const Forms& forms, std::shared_ptr<const PlannedRoutine> choice)
    : gpu_(gpu), forms_(forms), choice_(std::move(choice)) {
  for (const Form* factor : {&forms_.input, &forms_.weights}) {
    if (!factor->rows_overlap()) continue;
    auto noted = std::make_shared<PlannedRoutine>(*choice_);
    noted->info.notes.push_back(cat("a copy gathers the overlapping rows of ", factor->name));
    choice_ = std::move(noted);
  }
}

void Plan::check_stream(const Stream& stream) const {
  const GpuState& ours = state_of(gpu_);
  const GpuState& theirs = state_of(stream);
  if (ours.device == theirs.device) return;
  fail(ErrorKind::invalid_argument, "a plan for GPU ", ours.context.info.ordinal,
       " was given a stream of GPU ", theirs.context.info.ordinal, "; plan on each GPU");
}

void Plan::check_operand(const Form& form, const AnyView& view) const {
  form.check(view);
  warn_if_axes_differ(gpu_, form, view);
}

PreparedWeights Plan::prepare(const Stream& stream, const AnyView& weights) const {
  check_stream(stream);
  check_operand(forms_.weights, weights);
  const HotSection lifted(nullptr);
  const Readable readable(stream, forms_.weights, weights, info().alignment);
  return {choice_->routine->prepare(stream, readable.get()), shared_from_this()};
}

bool Plan::accepts(const PreparedWeights& weights) const noexcept {
  const Plan& origin = *weights.origin_;
  const Form& theirs = origin.forms_.weights;
  const Form& ours = forms_.weights;
  return state_of(origin.gpu_).device == state_of(gpu_).device &&
         origin.choice_->weights_layout == choice_->weights_layout && theirs.type == ours.type &&
         theirs.extents == ours.extents && theirs.strides == ours.strides &&
         theirs.transposed == ours.transposed && !misaligned(weights.data_, info().alignment);
}

void Plan::run(const Stream& stream, const AnyView& input, const AnyView& weights, const AnyView& out,
               const Addends& addends) const {
  check_operand(forms_.weights, weights);
  submit(stream, input, weights, false, out, addends);
}

void Plan::run(const Stream& stream, const AnyView& input, const PreparedWeights& weights, const AnyView& out,
               const Addends& addends) const {
  if (forms_.out.span() != 0 && !accepts(weights)) {
    fail(
        ErrorKind::invalid_argument, forms_.weights.name,
        " was prepared by a plan with other sizes, another GPU or another layout; prepare it with this plan");
  }
  submit(stream, input, weights.data_, true, out, addends);
}

bool Plan::check_residual(const AnyView& out, const AnyView& residual) const {
  if (!forms_.has_residual) {
    if (residual.empty()) return false;
    if (!forms_.residual_optional)
      fail(ErrorKind::invalid_argument,
           "a residual was passed but the spec has none; set its residual field");
    // BLAS callers pass C and vary beta, so the output itself is no slip.
    if (residual.data() != out.data()) warn_of_unread_residual(gpu_);
    return false;
  }
  if (residual.empty() && forms_.residual_optional) return true;
  Form form = forms_.out;
  form.name = "the residual";
  check_operand(form, residual);
  if (residual.data() == out.data()) return true;
  if (overlap(forms_.out, out, form, residual)) {
    fail(ErrorKind::invalid_argument,
         "the residual partly overlaps the output; pass the output itself, or a ", "separate tensor");
  }
  return false;
}

void Plan::submit(const Stream& stream, const AnyView& input, const AnyView& weights, bool prepared,
                  const AnyView& out, const Addends& addends) const {
  check_stream(stream);
  check_operand(forms_.input, input);
  check_operand(forms_.out, out);
  if (forms_.has_bias) {
    forms_.bias.check(addends.bias);
  } else if (!addends.bias.empty()) {
    fail(ErrorKind::invalid_argument, "a bias was passed but the spec has none; set its bias field");
  }
  if (forms_.out.span() == 0) return;
  if (!out.writable())
    fail(ErrorKind::invalid_argument, "the output is a read-only view; pass a writable one");
  const bool in_place = check_residual(out, addends.residual);
  refuse_overlap(forms_.out, out, forms_.input, input);
  refuse_overlap(forms_.out, out, forms_.bias, addends.bias);
  if (!prepared || choice_->weights_layout.empty()) refuse_overlap(forms_.out, out, forms_.weights, weights);

  // Whether a run needs working memory depends on the GPU, so that is not an allocation which a section bars.
  const HotSection lifted(nullptr);
  const OperationScope labelled(forms_.operation, forms_);
  const std::size_t alignment = info().alignment;
  const AnyView none;
  const Readable a(stream, forms_.input, input, alignment);
  const Readable b = prepared ? Readable(weights) : Readable(stream, forms_.weights, weights, alignment);
  const Readable bias(stream, forms_.bias, addends.bias, alignment);
  const Readable c(stream, forms_.out, forms_.has_residual && !in_place ? addends.residual : none, alignment);
  const auto run_into = [&](const AnyView& target) {
    choice_->routine->run(stream, {a.get(), b.get(), target, bias.get(), in_place ? target : c.get(),
                                   prepared, forms_.alpha, forms_.beta, forms_.negative_slope});
  };
  if (!misaligned(out, alignment)) return run_into(out);

  // Only the output's own elements are copied, because the gaps between its rows may belong to others.
  const AnyView staged = AnyView::uninitialized(stream, forms_.out.type, {forms_.out.span()});
  if (in_place) forms_.out.within(staged).copy_from(stream, forms_.out.within(out));
  run_into(staged);
  forms_.out.within(out).copy_from(stream, forms_.out.within(staged));
}

}  // namespace barecuda::detail
