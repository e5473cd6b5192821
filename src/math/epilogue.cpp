#include "math/epilogue.hpp"

#include <barecuda/embedded/epilogue.hpp>
#include <barecuda/runtime.hpp>

#include "base/text.hpp"

namespace barecuda::detail {
namespace {

constexpr int epilogue_block = 256;

static_assert(static_cast<int>(epilogue::Type::f16) == static_cast<int>(DType::f16) &&
              static_cast<int>(epilogue::Type::bf16) == static_cast<int>(DType::bf16) &&
              static_cast<int>(epilogue::Function::relu) == static_cast<int>(Activation::relu) &&
              static_cast<int>(epilogue::Function::leaky_relu) == static_cast<int>(Activation::leaky_relu));

Module epilogue_module(const Gpu& gpu) { return load(gpu, AreasOf<EpilogueKernels>::epilogue); }

std::int64_t element_count(const epilogue::Layout& l) { return l.outer * l.inner * l.rows * l.columns; }

int lanes_for(const epilogue::Layout& l, DType type) {
  const auto lanes = static_cast<int>(vector_alignment / size_of(type));
  return (l.columns | l.row_stride | l.inner_stride | l.outer_stride) % lanes == 0 ? lanes : 1;
}

class EmptyRoutine final : public Routine {
 public:
  EmptyRoutine() : Routine({.config = "empty", .reason = "the output has no elements"}) {}
  void run(const Stream& /*stream*/, const Operands& /*operands*/) const override {}
};

class SumlessRoutine final : public Routine {
 public:
  explicit SumlessRoutine(const Finisher& finisher)
      : Routine({.config = "epilogue", .reason = "the sum has no terms", .alignment = vector_alignment}),
        finisher_(finisher) {}
  void run(const Stream& stream, const Operands& o) const override {
    finisher_.run(stream, {}, o.residual, o.beta, o.bias, o.out, o.negative_slope);
  }

 private:
  Finisher finisher_;
};

}  // namespace

epilogue::Layout epilogue_layout(const MatmulProblem& p) {
  return {p.outer, p.inner, p.m, p.n, p.out.outer, p.out.inner, p.out.row};
}

epilogue::Layout epilogue_layout(const ConvProblem& p) {
  const std::int64_t pixels = p.p * p.q;
  if (p.layout == Layout::nhwc) return {.rows = p.n * pixels, .columns = p.k, .row_stride = p.k};
  return {.inner = p.n,
          .rows = p.k,
          .columns = pixels,
          .inner_stride = p.k * pixels,
          .row_stride = pixels,
          .bias_by_row = 1};
}

Finisher::Finisher(const Gpu& gpu, const epilogue::Layout& layout, DType type, Activation activation)
    : kernel_(epilogue_module(gpu).kernel<epilogue::Finish>("barecuda_finish")),
      arguments_{layout, static_cast<epilogue::Type>(type), static_cast<epilogue::Function>(activation),
                 lanes_for(layout, type)},
      blocks_(blocks_for(element_count(layout) / arguments_.lanes, epilogue_block)) {}

void Finisher::run(const Stream& stream, const AnyView& sum, const AnyView& residual, float beta,
                   const AnyView& bias, const AnyView& out, float negative_slope) const {
  const auto input = [](const AnyView& view) { return view.empty() ? nullptr : view.data(); };
  epilogue::Arguments arguments = arguments_;
  arguments.beta = beta;
  arguments.negative_slope = negative_slope;
  kernel_.launch(stream, {.grid = blocks_, .block = epilogue_block},
                 {reads(sum), reads(residual), reads(bias), writes(out)}, input(sum), input(residual),
                 input(bias), out.data(), arguments);
}

Widener::Widener(const Gpu& gpu) : kernel_(epilogue_module(gpu).kernel<epilogue::Widen>("barecuda_widen")) {}

AnyView Widener::run(const Stream& stream, const AnyView& from) const {
  AnyView to = AnyView::uninitialized(stream, DType::f32, from.shape());
  kernel_.launch(stream, {.grid = blocks_for(from.size(), epilogue_block), .block = epilogue_block}, from, to,
                 from.size(), static_cast<epilogue::Type>(from.dtype()));
  return to;
}

std::string finisher_note(bool residual, bool bias, Activation activation) {
  std::vector<std::string_view> steps;
  if (residual) steps.emplace_back("the residual");
  if (bias) steps.emplace_back("the bias");
  if (activation != Activation::none) steps.push_back(to_string(activation));
  return cat("a second kernel applies ", join(steps, " and "));
}

RoutinePtr empty_routine() { return std::make_shared<EmptyRoutine>(); }

RoutinePtr sumless_routine(const Gpu& gpu, const epilogue::Layout& layout, const Arithmetic& arithmetic) {
  return std::make_shared<SumlessRoutine>(
      Finisher(gpu, layout, arithmetic.output_type, arithmetic.activation));
}

}  // namespace barecuda::detail
