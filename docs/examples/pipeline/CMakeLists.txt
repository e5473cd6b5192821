cmake_minimum_required(VERSION 3.22)
project(pipeline LANGUAGES CXX)

if(NOT TARGET barecuda::barecuda)
  find_package(barecuda REQUIRED)
endif()

add_library(pipeline_kernels STATIC)
barecuda_add_kernels(pipeline_kernels PROJECT kernels ENUM PipelineKernels)
target_include_directories(pipeline_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(pipeline_kernels PUBLIC barecuda::barecuda)

add_executable(pipeline main.cpp)
target_link_libraries(pipeline PRIVATE pipeline_kernels)
if(NOT PROJECT_IS_TOP_LEVEL)
  barecuda_own_target(pipeline_kernels)
  barecuda_own_target(pipeline)
endif()
