barecuda_test(toolchain)
target_link_libraries(test_toolchain PRIVATE barecuda_commands)
add_dependencies(test_toolchain barecuda_cli)
target_compile_definitions(test_toolchain PRIVATE
  BARECUDA_CMAKE="${CMAKE_COMMAND}" BARECUDA_GENERATOR="${CMAKE_GENERATOR}" BARECUDA_CXX="${CMAKE_CXX_COMPILER}")

set(_barecuda_embed_arrays ON)  # As for MSVC. Every other test embeds by the assembler.
barecuda_add_kernels(test_toolchain PROJECT fixtures/sample ENUM SampleKernels NAMESPACE barecuda::test)
unset(_barecuda_embed_arrays)
set(FEWER_KERNELS_TIERS "SM_90a")
barecuda_add_kernels(test_toolchain PROJECT fixtures/sample/kernels.json ENUM FewerKernels HEADER fewer.hpp)
barecuda_add_kernels(test_toolchain PROJECT fixtures/sample ENUM HollowKernels NO_IMAGES)

add_library(audited_kernels STATIC)
target_link_libraries(audited_kernels PUBLIC barecuda)
barecuda_add_kernels(audited_kernels PROJECT fixtures/sample ENUM AuditedKernels)
add_executable(audited fixtures/audited.cpp)
target_link_libraries(audited PRIVATE audited_kernels)
target_link_options(audited PRIVATE -s LINKER:--gc-sections LINKER:--build-id)
target_compile_definitions(test_toolchain PRIVATE AUDITED_PROGRAM="$<TARGET_FILE:audited>")
add_dependencies(test_toolchain audited)
