cmake_minimum_required(VERSION 3.22)
project(porting LANGUAGES CXX)

if(NOT TARGET barecuda::barecuda)
  find_package(barecuda REQUIRED)
endif()

add_library(porting_preprocess STATIC after.cpp)
target_link_libraries(porting_preprocess PUBLIC barecuda::barecuda)
barecuda_add_kernels(porting_preprocess PROJECT kernels ENUM VisionKernels)

add_executable(porting main.cpp)
target_link_libraries(porting PRIVATE porting_preprocess)
if(NOT PROJECT_IS_TOP_LEVEL)
  barecuda_own_target(porting_preprocess)
  barecuda_own_target(porting)
endif()

enable_testing()
if(TARGET barecuda_sim_driver)  # Otherwise the installed package has said where the simulator is.
  set(barecuda_SIMULATOR $<TARGET_FILE:barecuda_sim_driver>)
endif()
add_test(NAME porting COMMAND porting)
set_tests_properties(porting PROPERTIES ENVIRONMENT "BARECUDA_DRIVER=${barecuda_SIMULATOR}")
if(BARECUDA_GPU_TESTS)
  add_test(NAME porting.gpu COMMAND porting)
  set_tests_properties(porting.gpu PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
endif()
