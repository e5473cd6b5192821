add_library(decode_kernels STATIC)
barecuda_own_target(decode_kernels)
barecuda_add_kernels(decode_kernels PROJECT kernels ENUM DecodeKernels)
target_include_directories(decode_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(decode_kernels PUBLIC barecuda::barecuda)

add_executable(decode main.cpp)
barecuda_own_target(decode)
target_link_libraries(decode PRIVATE decode_kernels)
