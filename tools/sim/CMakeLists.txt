# barecuda_sim_library(TARGET NAME SOURCES...) builds libbarecuda-sim-NAME.so, or .dll, beside the others.
function(barecuda_sim_library target name)
  add_library(${target} SHARED ${ARGN})
  barecuda_own_target(${target})
  barecuda_use_internals(${target})
  target_include_directories(${target} PRIVATE ${barecuda_SOURCE_DIR}/include)
  # They compute on the CPU, which is too slow for tests without optimisation.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Dev,Debug>:-O1>)
  target_link_options(${target} PRIVATE $<$<NOT:$<BOOL:${WIN32}>>:LINKER:--exclude-libs,ALL> ${barecuda_drop_unused})
  set_target_properties(${target} PROPERTIES
    PREFIX lib
    OUTPUT_NAME barecuda-sim-${name}
    RUNTIME_OUTPUT_DIRECTORY ${barecuda_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/barecuda
    LIBRARY_OUTPUT_DIRECTORY ${barecuda_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/barecuda
    BUILD_RPATH_USE_ORIGIN ON
    INSTALL_RPATH $ORIGIN)
endfunction()

# The PTX interpreter. Its loops over lanes must be vectorised in every build type, and must not fuse what PTX
# keeps apart.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ptx/*.cpp)
add_library(barecuda_sim_ptx STATIC EXCLUDE_FROM_ALL ${sources})
barecuda_own_target(barecuda_sim_ptx)
barecuda_use_internals(barecuda_sim_ptx)
target_include_directories(barecuda_sim_ptx PRIVATE ${barecuda_SOURCE_DIR}/include)
target_link_libraries(barecuda_sim_ptx PRIVATE barecuda)
target_compile_options(barecuda_sim_ptx PRIVATE
  -O2 -ftree-vectorize -U_GLIBCXX_ASSERTIONS -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # On Windows g++ spills AVX registers as if the stack were aligned for them (GCC bug 54412).
  target_compile_options(barecuda_sim_ptx PRIVATE -Wa,-muse-unaligned-vector-move)
endif()
option(BARECUDA_SANITIZE_INTERPRETER "Let a sanitizer build instrument the PTX interpreter" ON)
mark_as_advanced(BARECUDA_SANITIZE_INTERPRETER)
if(NOT BARECUDA_SANITIZE_INTERPRETER)
  target_compile_options(barecuda_sim_ptx PRIVATE -fno-sanitize=all)
endif()

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp kernels/*.cpp)
barecuda_sim_library(barecuda_sim_driver driver ${sources})
target_link_libraries(barecuda_sim_driver PRIVATE barecuda_sim_ptx barecuda)

add_library(barecuda_testing STATIC testing/simulator.cpp)
add_library(barecuda::testing ALIAS barecuda_testing)
barecuda_own_target(barecuda_testing)
barecuda_use_internals(barecuda_testing)
target_link_libraries(barecuda_testing PUBLIC barecuda::barecuda)
target_compile_definitions(barecuda_testing INTERFACE
  "$<BUILD_INTERFACE:BARECUDA_SIMULATOR_PATH=\"$<TARGET_FILE:barecuda_sim_driver>\">")
add_dependencies(barecuda_testing barecuda_sim_driver)

foreach(name cublas cublaslt cudnn cupti curand nccl nvtx)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(sources)
    barecuda_sim_library(barecuda_sim_${name} ${name} ${sources})
    target_link_libraries(barecuda_sim_${name} PRIVATE barecuda_sim_driver)
    add_dependencies(barecuda_testing barecuda_sim_${name})
  endif()
endforeach()

if(BARECUDA_BUILD_TESTS)
  add_executable(sim_bench bench/main.cpp)
  barecuda_own_target(sim_bench)
  barecuda_use_internals(sim_bench)
  target_link_libraries(sim_bench PRIVATE barecuda::testing barecuda)
endif()
