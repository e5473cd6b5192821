cmake_minimum_required(VERSION 3.22)
project(decode LANGUAGES CXX)

if(NOT TARGET barecuda::barecuda)
  find_package(barecuda REQUIRED)
endif()

add_executable(decode main.cpp)
target_link_libraries(decode PRIVATE barecuda::barecuda barecuda::utf8)
if(NOT PROJECT_IS_TOP_LEVEL)  # By itself it takes CLI11 from the system's headers.
  target_link_libraries(decode PRIVATE barecuda_cli11)
  barecuda_own_target(decode)
endif()
