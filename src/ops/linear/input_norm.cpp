#include "ops/linear/input_norm.hpp"

#include <barecuda/ops/norm.hpp>

namespace barecuda::frame {

NormOperands NormOperands::declare(Call& call, const ops::InputNorm& norm) {
  return {norm.kind, norm.epsilon, &call.optional_input("norm.weight", norm.weight, floats),
          &call.optional_input("norm.bias", norm.bias, floats)};
}

void NormOperands::check(const Call& call, const Operand& x) const {
  call.require_enumerator("norm.kind", kind, ops::Norm::rms);
  call.require_between("norm.epsilon", epsilon, 0);
  for (const Operand* each : {weight, bias}) {
    if (each->given() && !given())
      call.refuse(each->name(), " is given but norm.kind is none; set it to Norm::layer or Norm::rms");
    call.require_shape(*each, {x.last_extent()}, x);
  }
}

void NormOperands::apply(Call& call, const Operand& x) const {
  if (!given()) return;
  const AnyView& out = call.scratch(x.type(), x.shape());
  if (kind == ops::Norm::layer) {
    ops::layer_norm(call.stream(), x.view(), weight->view(), bias->view(), out, {.epsilon = epsilon});
  } else {
    ops::rms_norm(call.stream(), x.view(), weight->view(), out, {.epsilon = epsilon, .bias = bias->view()});
  }
  call.replace(x, out);
}

}  // namespace barecuda::frame
