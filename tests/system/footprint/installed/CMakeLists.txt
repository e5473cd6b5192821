# .ci/package builds this against an install, with BARECUDA_TIERS and BARECUDA_MATH_MODES set.
cmake_minimum_required(VERSION 3.22)
project(installed LANGUAGES CXX)
find_package(barecuda 0.1 REQUIRED)  # A project that asks for the first release gets the present one.

# The choice must reach a program through a static library.
add_library(model STATIC ../programs/user.cpp)
target_compile_definitions(model PRIVATE USES_matmul)
target_link_libraries(model PRIVATE barecuda::barecuda)
file(WRITE ${PROJECT_BINARY_DIR}/empty.cpp "")
add_executable(uses_matmul ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(uses_matmul PRIVATE model)
