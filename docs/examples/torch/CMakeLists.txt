cmake_minimum_required(VERSION 3.22)
project(layers LANGUAGES CXX)

if(NOT TARGET barecuda::barecuda)
  find_package(barecuda REQUIRED)
endif()

add_library(layers MODULE layers.cpp)
target_link_libraries(layers PRIVATE barecuda::barecuda)
set_target_properties(layers PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

find_package(Python3 COMPONENTS Interpreter QUIET)
if(Python3_FOUND AND NOT PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME torch_example
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_simulated.py $<TARGET_FILE:layers>)
  set_tests_properties(torch_example PROPERTIES ENVIRONMENT BARECUDA_DRIVER=$<TARGET_FILE:barecuda_sim_driver>)
endif()
