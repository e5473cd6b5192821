barecuda_test(loader)

# Libraries with NVIDIA's SONAMEs and next to nothing inside, which the tests copy into made-up installs.
foreach(source empty required curand)
  set(objects stand_in_${source})
  add_library(${objects} OBJECT stand_ins/${source}.cpp)
  barecuda_own_target(${objects})
  target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/include)
endforeach()

function(stand_in name major objects)
  set(target stand_in_${name}_${major})
  add_library(${target} SHARED $<TARGET_OBJECTS:${objects}>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major} SKIP_BUILD_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-ins)
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${target} PRIVATE ${ARGN})
  add_dependencies(test_loader ${target})
endfunction()

stand_in(cuda 1 stand_in_required)
stand_in(curand 10 stand_in_curand)
foreach(major 12 13)
  stand_in(cublasLt ${major} stand_in_empty)
  stand_in(cublas ${major} stand_in_empty stand_in_cublasLt_${major})
endforeach()
foreach(part "" _graph _ops _cnn _engines_precompiled _engines_runtime_compiled _heuristic _future)
  stand_in(cudnn${part} 9 stand_in_empty)
endforeach()
