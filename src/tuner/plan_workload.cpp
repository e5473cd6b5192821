#include "tuner/plan_workload.hpp"

namespace barecuda::detail {

std::vector<OperandSet> random_operand_sets(const Gpu& gpu, const Forms& forms) {
  const auto random = [&](const Form& form, unsigned seed) {
    return random_operand(gpu, form.type, form.span(), seed);
  };
  const AnyView out = AnyView::uninitialized(gpu, forms.out.type, {forms.out.span()});
  std::vector<OperandSet> sets{{random(forms.input, 1), random(forms.weights, 2), out, {}}};
  if (forms.has_bias) sets[0].addends.bias = random(forms.bias, 3);
  if (forms.has_residual) sets[0].addends.residual = random(forms.out, 4);

  const OperandSet first = sets[0];
  std::size_t bytes = 0;
  for (const AnyView& view : {first.input, first.weights, out}) bytes += view.size() * view.element_bytes();
  const std::size_t count = std::clamp<std::size_t>(4 * gpu.info().l2_bytes / bytes, 1, 16);
  while (sets.size() < count) {
    Addends addends = first.addends;
    if (forms.has_bias) addends.bias = copy_of(gpu, addends.bias);
    if (forms.has_residual) addends.residual = copy_of(gpu, addends.residual);
    sets.push_back({copy_of(gpu, first.input), copy_of(gpu, first.weights),
                    AnyView::uninitialized(gpu, out.dtype(), out.shape()), addends});
  }
  return sets;
}

double tolerance_for(const Arithmetic& arithmetic) {
  if (arithmetic.output_type == DType::bf16) return 3e-2;
  if (arithmetic.output_type == DType::f16 || arithmetic.math == Math::tf32) return 1e-2;
  return arithmetic.type == DType::f32 ? 2e-4 : 1e-3;
}

}  // namespace barecuda::detail
