cmake_minimum_required(VERSION 3.22)
project(fft LANGUAGES CXX)

if(NOT TARGET barecuda::barecuda)
  find_package(barecuda REQUIRED)
endif()

add_executable(fft main.cpp)
target_link_libraries(fft PRIVATE barecuda::barecuda)
