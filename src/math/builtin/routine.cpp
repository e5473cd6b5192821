#include "math/builtin/routine.hpp"

#include <barecuda/embedded/gemm.hpp>
#include <barecuda/runtime.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "kernels/value_kernel.hpp"
#include "math/builtin/steps.hpp"

namespace barecuda::builtin {
namespace {

using detail::cat;
using detail::LaunchUses;
using detail::Operands;
using detail::ValueKernel;
using MapBytes = raw::TensorMapBytes;

template <class Signature>
Kernel<Signature> find_kernel(const Gpu& gpu, std::string_view area, std::string_view entry) {
  return detail::load(gpu, embedded_area(area)).kernel<Signature>(entry);
}

Launch launch_of(const Step& step) {
  return {
      .grid = step.blocks, .block = step.threads, .shared_bytes = step.shared_bytes, .cluster = step.cluster};
}

AnyView scratch_of(const Stream& stream, int64_t bytes) {
  return AnyView::uninitialized(stream, DType::f32, {bytes / 4});
}

PlanInfo describe(const Product& product, const Option& option, const Steps& steps, std::string reason) {
  PlanInfo info{.config = to_string(option.choice),
                .reason = std::move(reason),
                .workspace_bytes = static_cast<std::size_t>(option.workspace_bytes),
                .alignment = gemm::kVectorBytes};
  if (steps.input_copy.vectors != 0) info.notes.emplace_back("copies the input to an aligned layout first");
  if (steps.weights_copy.vectors != 0)
    info.notes.emplace_back("repacks the weights first, unless they are prepared");
  if (steps.reduction) info.notes.emplace_back("adds up the parts of k in a second kernel");
  if (steps.product.area == kDirectArea && (product.mode == Mode::tf32 || product.mode == Mode::tf32x3)) {
    info.notes.emplace_back("multiplies in full FP32, which costs nothing at this shape");
  }
  return info;
}

class BuiltinRoutine final : public detail::Routine {
 public:
  BuiltinRoutine(const Gpu& gpu, Steps steps, Steps scaled, int element_bytes, PlanInfo info)
      : Routine(std::move(info)), steps_(std::move(steps)), scaled_(std::move(scaled)) {
    if (steps_.input_copy.vectors != 0 || steps_.weights_copy.vectors != 0) {
      repack_ = find_kernel<void(gemm::Repacks)>(gpu, kDirectArea, cat("repack_", element_bytes));
    }
    const Step& product = steps_.product;
    if (steps_.hopper) {
      hopper_ = find_kernel<HopperSignature>(gpu, product.area, product.entry);
    } else {
      product_ = find_kernel<void(gemm::Problem)>(gpu, product.area, product.entry);
    }
    if (const auto& step = steps_.reduction)
      reduce_ = find_kernel<void(gemm::Problem)>(gpu, step->area, step->entry);
  }

  void run(const Stream& stream, const Operands& operands) const override {
    AnyView input = operands.input;
    AnyView weights = operands.weights;
    repack(stream, &input, operands.prepared ? nullptr : &weights);
    const Steps& steps = operands.alpha == 1 ? steps_ : scaled_;
    gemm::Problem problem = steps.product.problem;
    problem.a.data = input.data();
    problem.b.data = weights.data();
    if (!steps_.reduction) {
      multiply(stream, steps, with_output(problem, operands), output_uses(operands, input, weights));
      return;
    }
    const AnyView partials = scratch_of(stream, steps_.partial_bytes);
    problem.epilogue.d = partials.data();
    multiply(stream, steps, problem, {reads(input), reads(weights), writes(partials)});
    gemm::Problem reduction = with_output(steps_.reduction->problem, operands);
    reduction.a.data = partials.data();
    reduce_->launch(stream, launch_of(*steps_.reduction), output_uses(operands, partials), reduction);
  }

  [[nodiscard]] std::string weights_layout() const override {
    const gemm::Repack& copy = steps_.weights_copy;
    if (copy.vectors == 0) return {};
    return cat("dense ", copy.middle.padded.value, 'x', copy.row.padded.value, 'x',
               copy.element.padded.value);
  }

  [[nodiscard]] AnyView prepare(const Stream& stream, const AnyView& weights) const override {
    AnyView prepared = weights;
    repack(stream, nullptr, &prepared);
    return prepared;
  }

 private:
  using HopperSignature = void(MapBytes, MapBytes, MapBytes, gemm::Problem, gemm::Pipeline);

  static gemm::Problem with_output(gemm::Problem problem, const Operands& operands) {
    gemm::Epilogue& e = problem.epilogue;
    e.d = operands.out.data();
    e.c = operands.residual.empty() ? nullptr : operands.residual.data();
    e.bias = operands.bias.empty() ? nullptr : operands.bias.data();
    e.alpha = operands.alpha;
    e.beta = operands.beta;
    e.negative_slope = operands.negative_slope;
    return problem;
  }

  template <class... Views>
  static LaunchUses output_uses(const Operands& operands, const Views&... inputs) {
    return {reads(inputs)..., reads(operands.bias), reads(operands.residual), writes(operands.out)};
  }

  /// Replaces each given operand that needs a copy by that copy, all in one launch.
  void repack(const Stream& stream, AnyView* input, AnyView* weights) const {
    gemm::Repacks jobs;
    LaunchUses uses;
    std::array<AnyView, 2> originals;
    std::size_t count = 0;
    const auto add = [&](AnyView* operand, const gemm::Repack& copy) {
      if (operand == nullptr || copy.vectors == 0) return;
      const AnyView& original = originals.at(count) =
          std::exchange(*operand, scratch_of(stream, bytes_of(copy)));
      gemm::Repack& job = (count == 0 ? jobs.first : jobs.second) = copy;
      job.from = original.data();
      job.to = operand->data();
      uses.at(2 * count) = reads(original);
      uses.at(2 * count + 1) = writes(*operand);
      ++count;
    };
    add(input, steps_.input_copy);
    add(weights, steps_.weights_copy);
    if (count == 0) return;
    const int64_t blocks =
        ceil_div(std::max(jobs.first.vectors, jobs.second.vectors), gemm::kElementwiseThreads);
    repack_->launch(stream, {.grid = {blocks, count}, .block = gemm::kElementwiseThreads}, uses, jobs);
  }

  void multiply(const Stream& stream, const Steps& steps, const gemm::Problem& problem,
                const LaunchUses& uses) const {
    const Launch launch = launch_of(steps.product);
    if (!steps.hopper) {
      product_->launch(stream, launch, uses, problem);
      return;
    }
    const auto map = [&](detail::TensorMapLayout layout, const void* data) {
      layout.data = data;
      return detail::encode(stream, layout);
    };
    const HopperExtras& extras = *steps.hopper;
    hopper_->launch(stream, launch, uses, map(extras.a, problem.a.data), map(extras.b, problem.b.data),
                    extras.pipeline.slabs == 0 ? MapBytes{} : map(extras.d, problem.epilogue.d), problem,
                    extras.pipeline);
  }

  Steps steps_;
  Steps scaled_;  ///< The same kernels, for runs whose alpha is not 1.
  std::optional<ValueKernel<void(gemm::Repacks)>> repack_;
  std::optional<ValueKernel<void(gemm::Problem)>> product_;
  std::optional<ValueKernel<HopperSignature>> hopper_;
  std::optional<ValueKernel<void(gemm::Problem)>> reduce_;
};

}  // namespace

const detail::EmbeddedArea& embedded_area(std::string_view name) {
  return detail::area_named(detail::KernelSet<detail::GemmKernels>::areas(), name);
}

Target target_for(const Gpu& gpu, Mode mode) {
  const Tier tier = detail::resolve(gpu, embedded_area(kDirectArea)).tier;
  if (tier == Tier::sm75 && mode != Mode::fp32 && mode != Mode::fp16) {
    detail::fail(ErrorKind::unsupported, to_string(mode), " needs the kernels of tier sm80 or higher, but ",
                 gpu.info().name, " (compute capability ", gpu.info().capability, ") is running those of ",
                 tier, "; use fp32 or fp16, or lift the tier limit or widen BARECUDA_TIERS if either is set");
  }
  // A mode that was left out is refused at every shape, even those that the direct kernels could serve.
  detail::resolve(gpu, embedded_area(to_string(mode)));
  const Generation below_hopper = tier == Tier::sm75 ? Generation::sm75 : Generation::sm80;
  return {.generation = tier == Tier::sm90a ? Generation::sm90a : below_hopper,
          .sm_count = gpu.info().sm_count,
          .shared_per_block = static_cast<int>(gpu.info().shared_bytes_per_block)};
}

detail::RoutinePtr make_routine(const Gpu& gpu, const Product& product, const Option& option,
                                const Target& target, std::string reason) {
  Steps steps = steps_for(product, option.choice, target);
  PlanInfo info = describe(product, option, steps, std::move(reason));
  Steps scaled = steps;
  if (steps.hopper && steps.hopper->pipeline.slabs != 0) {
    // Sums that start from the bias cannot be scaled. The general epilogue can, given the whole SM's memory.
    Product general = product;
    general.problem.epilogue.alpha = 2;
    Choice alone = option.choice;
    alone.residents = 1;
    scaled = steps_for(general, alone, target);
  }
  return std::make_shared<BuiltinRoutine>(gpu, std::move(steps), std::move(scaled), product.element_bytes(),
                                          std::move(info));
}

}  // namespace barecuda::builtin
