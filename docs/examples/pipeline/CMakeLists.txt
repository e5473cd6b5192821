add_library(pipeline_kernels STATIC)
barecuda_own_target(pipeline_kernels)
barecuda_add_kernels(pipeline_kernels PROJECT kernels ENUM PipelineKernels)
target_include_directories(pipeline_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(pipeline_kernels PUBLIC barecuda::barecuda)

add_executable(pipeline main.cpp)
barecuda_own_target(pipeline)
target_link_libraries(pipeline PRIVATE pipeline_kernels)
