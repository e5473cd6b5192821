#include <barecuda/dynamic_kernel.hpp>

#include <algorithm>
#include <vector>

#include "c/handles.hpp"

namespace barecuda::c {

BARECUDA_BEHIND(barecuda_module, Module);
BARECUDA_BEHIND(barecuda_kernel, DynamicKernel);

namespace {

Launch launch_of(const barecuda_geometry& given) {
  const auto blocks = [&](int axis) { return given.cluster[axis] == 0 ? 1 : given.cluster[axis]; };
  return {.grid = {given.grid[0], given.grid[1], given.grid[2]},
          .block = {given.block[0], given.block[1], given.block[2]},
          .shared_bytes = given.shared_bytes,
          .cluster = {blocks(0), blocks(1), blocks(2)},
          .cooperative = given.cooperative != 0};
}

DynamicKernel::Argument argument_of(const barecuda_argument& given) {
  if (given.value == nullptr) return if_given(given.tensor, "an argument's tensor");
  if (given.tensor != nullptr) refuse("an argument has both a tensor and a value; give one");
  return bytes_of(given.value, given.bytes, "an argument's value");
}

}  // namespace

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_module_from_file(const barecuda_gpu* gpu, const char* file,
                                          barecuda_module** module) {
  return create(__func__, module, [&] { return Module::from_file(gpu_of(gpu), path_of(file, "file")); });
}

barecuda_status barecuda_module_from_bytes(const barecuda_gpu* gpu, const void* image, size_t bytes,
                                           barecuda_module** module) {
  return create(__func__, module,
                [&] { return Module::from_bytes(gpu_of(gpu), bytes_of(image, bytes, "image")); });
}

barecuda_status barecuda_module_global(const barecuda_module* module, const char* name,
                                       barecuda_tensor** view) {
  return create(__func__, view,
                [&] { return AnyView(held(module, "module").global<std::uint8_t>(text_of(name, "name"))); });
}

barecuda_status barecuda_module_kernel(const barecuda_module* module, const char* name,
                                       const barecuda_parameter* parameters, size_t count,
                                       barecuda_kernel** kernel) {
  return create(__func__, kernel, [&] {
    using Parameter = DynamicKernel::Parameter;
    std::vector<Parameter> declared;
    for (const auto& [kind, dtype, bytes] : array_of(parameters, count, "parameters"))
      declared.push_back({enumerator(kind, Parameter::Kind::writes, "kind"), dtype_from(dtype), bytes});
    return DynamicKernel(held(module, "module"), text_of(name, "name"), std::move(declared));
  });
}

barecuda_status barecuda_launch(const barecuda_stream* stream, const barecuda_kernel* kernel,
                                const barecuda_geometry* geometry, const barecuda_argument* arguments,
                                size_t count) {
  return guarded(__func__, [&] {
    std::vector<DynamicKernel::Argument> converted;
    for (const barecuda_argument& argument : array_of(arguments, count, "arguments"))
      converted.push_back(argument_of(argument));
    held(kernel, "kernel")
        .launch(stream_of(stream), launch_of(options_of(&required(geometry, "geometry"), "geometry")),
                converted);
  });
}
