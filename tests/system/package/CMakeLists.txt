barecuda_test(package GPU)
set(minimal ${PROJECT_SOURCE_DIR}/docs/examples/minimal)

# Each plugin has its own copy of barecuda, and kernels under the same enum.
foreach(profile driver_only strict)
  add_library(plugin_${profile} MODULE programs/plugin.cpp)
  barecuda_own_target(plugin_${profile})
  barecuda_add_kernels(plugin_${profile} PROJECT ${minimal}/kernels ENUM MyKernels)
  target_include_directories(plugin_${profile} PRIVATE ${minimal})
  target_link_libraries(plugin_${profile} PRIVATE barecuda)
  target_compile_definitions(plugin_${profile} PRIVATE PLUGIN_PROFILE=${profile})
  target_compile_definitions(test_package PRIVATE PLUGIN_${profile}="$<TARGET_FILE:plugin_${profile}>")
  add_dependencies(test_package plugin_${profile})
endforeach()

# A plugin that can really be unloaded, since it exports none of g++'s unique symbols, and a host without barecuda.
add_library(plugin_unloaded MODULE unload/model.cpp)
add_executable(plugin_host unload/host.cpp)
barecuda_own_target(plugin_unloaded)
barecuda_own_target(plugin_host)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: run_model; local: *; };")
target_link_options(plugin_unloaded PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
target_link_libraries(plugin_unloaded PRIVATE barecuda)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(test_package PRIVATE
  PLUGIN_unloaded="$<TARGET_FILE:plugin_unloaded>" PLUGIN_HOST="$<TARGET_FILE:plugin_host>")
add_dependencies(test_package plugin_unloaded plugin_host)

# For tools/gpu-steps/package.
foreach(program bare_driver triton_cubin)
  add_executable(${program} programs/${program}.cpp)
  barecuda_own_target(${program})
endforeach()
target_link_libraries(bare_driver PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(triton_cubin PRIVATE barecuda::barecuda)
