#include <barecuda/dynamic_kernel.hpp>

#include <algorithm>
#include <cstdint>

#include "base/fail.hpp"

namespace barecuda {
namespace {

using DynamicKind = DynamicKernel::Parameter::Kind;

std::size_t value_bytes(const DynamicKernel::Parameter& parameter) {
  return parameter.type == DType::opaque ? parameter.bytes : size_of(parameter.type);
}

std::vector<detail::Parameter> declared_as(std::span<const DynamicKernel::Parameter> parameters) {
  using enum detail::Parameter::Kind;
  std::vector<detail::Parameter> declared;
  for (const DynamicKernel::Parameter& parameter : parameters) {
    const DType type = parameter.type;
    if (parameter.kind != DynamicKind::value) {
      declared.push_back({pointer, sizeof(void*), parameter.kind == DynamicKind::reads});
      continue;
    }
    const bool integral = type >= DType::i8 && type <= DType::boolean;
    const bool real = type == DType::f32 || type == DType::f64;
    const auto size = static_cast<std::uint32_t>(std::min<std::size_t>(value_bytes(parameter), UINT32_MAX));
    declared.push_back({real ? floating : integral ? integer : bytes, size});
  }
  return declared;
}

}  // namespace

DynamicKernel::DynamicKernel(const Module& module, std::string_view name, std::vector<Parameter> parameters)
    : AnyKernel(module.find(name, declared_as(parameters))), parameters_(std::move(parameters)) {}

void DynamicKernel::launch(const Stream& stream, const Launch& config,
                           std::span<const Argument> arguments) const {
  const auto refuse = [&](const auto&... parts) {
    detail::fail(ErrorKind::invalid_argument, "kernel '", info().name, "': ", parts...);
  };
  const std::size_t count = parameters_.size();
  if (arguments.size() != count)
    refuse("it has ", count, " parameters, but got ", arguments.size(), " arguments");

  std::vector<void*> pointers(count), addresses(count + 1);
  std::vector<Use> uses(count + 1);
  for (std::size_t i = 0; i < count; ++i) {
    const Parameter& parameter = parameters_[i];
    if (parameter.kind == DynamicKind::value) {
      const auto* value = std::get_if<std::span<const std::byte>>(&arguments[i]);
      if (value == nullptr || value->size() != value_bytes(parameter))
        refuse("argument ", i + 1, " must be a value of ", value_bytes(parameter), " bytes");
      addresses[i] = const_cast<std::byte*>(std::get<1>(arguments[i]).data());
      continue;
    }
    if (!std::holds_alternative<AnyView>(arguments[i])) refuse("argument ", i + 1, " must be a tensor");
    const auto& view = std::get<AnyView>(arguments[i]);
    if (!view.contiguous())
      refuse("argument ", i + 1, " is not contiguous; copy it, or pass a flat view of its span");
    if (parameter.type != DType::opaque)
      detail::check_element({state(), i}, view,
                            {parameter.type, static_cast<std::uint32_t>(size_of(parameter.type))});
    uses[i] = parameter.kind == DynamicKind::reads ? reads(view) : writes(view);
    pointers[i] = view.data();
    addresses[i] = static_cast<void*>(&pointers[i]);
  }
  submit(stream, config, addresses.data(), uses);
}

}  // namespace barecuda
