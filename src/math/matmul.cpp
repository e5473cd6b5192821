#include <barecuda/matmul.hpp>

#include "math/planner.hpp"
#include "math/tuning.hpp"

namespace barecuda {
namespace detail {

template <>
struct Operation<Matmul> {
  static constexpr std::string_view name = "matmul";
  static constexpr Library library = Library::cublas_lt;

  static const MatmulEngine& engine(Engine which) {
    return which == Engine::vendor ? vendor_matmul() : builtin_matmul();
  }
  static std::string variant(Engine /*which*/, const MatmulProblem& /*problem*/) { return {}; }
  static Matmul widest(Matmul spec) {
    if (spec.pinned_rows) spec.m = spec.pinned_rows->max;
    return spec;
  }
  static std::pair<Extent, Extent> rows(const MatmulProblem& p) {
    return {p.max_rows != 0 ? p.min_rows : p.m, p.m};
  }
};

TuningKey tuning_key(const Gpu& gpu, const Matmul& spec) { return Planner<Matmul>::key_of(gpu, spec); }

}  // namespace detail

void MatmulPlan::run(const Stream& stream, const AnyView& a, const AnyView& b, const AnyView& out,
                     const Addends& addends) const {
  plan_->run(stream, a, b, out, addends);
}

void MatmulPlan::run(const Stream& stream, const AnyView& a, const PreparedWeights& b, const AnyView& out,
                     const Addends& addends) const {
  plan_->run(stream, a, b, out, addends);
}

PreparedWeights MatmulPlan::prepare(const Stream& stream, const AnyView& b) const {
  return plan_->prepare(stream, b);
}
bool MatmulPlan::accepts(const PreparedWeights& b) const noexcept { return plan_->accepts(b); }
const PlanInfo& MatmulPlan::info() const noexcept { return plan_->info(); }

MatmulPlanner::MatmulPlanner(const Gpu& gpu) : planner_(std::make_shared<detail::Planner<Matmul>>(gpu)) {}
MatmulPlanner::MatmulPlanner(const Gpu& gpu, const TuningStore& store)
    : planner_(std::make_shared<detail::Planner<Matmul>>(gpu, store)) {}

MatmulPlan MatmulPlanner::plan(const Matmul& spec) const { return MatmulPlan(planner_->plan(spec)); }
MatmulPlan MatmulPlanner::plan(const Matmul& spec, std::string_view config) const {
  return MatmulPlan(planner_->plan(spec, config));
}
std::vector<std::string> MatmulPlanner::candidates(const Matmul& spec) const {
  return planner_->candidates(spec);
}
std::vector<Matmul> MatmulPlanner::misses() const { return planner_->misses(); }

void matmul(const Stream& stream, const Matmul& spec, const AnyView& a, const AnyView& b, const AnyView& out,
            const Addends& addends) {
  detail::Planner<Matmul>::by_rule(stream.gpu(), spec).run(stream, a, b, out, addends);
}

namespace {

template <class Plain>
Matmul as_matmul(const Plain& spec) {
  return {.m = spec.m,
          .n = spec.n,
          .k = spec.k,
          .a_transposed = spec.a_transposed,
          .b_transposed = spec.b_transposed,
          .alpha = spec.alpha,
          .beta = spec.beta,
          .math = spec.math,
          .engine = spec.engine};
}

}  // namespace

void sgemm(const Stream& stream, const Sgemm& spec, const AnyView& a, const AnyView& b, const AnyView& c) {
  matmul(stream, as_matmul(spec), a, b, c);
}

void sgemm_batched(const Stream& stream, const SgemmBatched& spec, const AnyView& a, const AnyView& b,
                   const AnyView& c) {
  Matmul full = as_matmul(spec);
  full.batch.inner = spec.batch;
  full.a_strides.inner = spec.a_stride;
  full.b_strides.inner = spec.b_stride;
  full.out_strides.inner = spec.c_stride;
  matmul(stream, full, a, b, c);
}

}  // namespace barecuda
