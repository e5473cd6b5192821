cmake_minimum_required(VERSION 3.22)
project(barecuda VERSION 0.1.0 DESCRIPTION "A CUDA host stack that needs only the NVIDIA driver" LANGUAGES CXX)

option(BARECUDA_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(BARECUDA_BUILD_CLI "Build the barecuda command" ${PROJECT_IS_TOP_LEVEL})
option(BARECUDA_EMBED_KERNELS "Embed the built-in kernels; turn off to build a CLI that regenerates them" ON)
option(BARECUDA_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
# The build tree mirrors an install, so that the CLI finds the simulator in the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

include(tools/cmake/targets.cmake)
include(tools/cmake/dependencies.cmake)
include(tools/cmake/add_kernels.cmake)
include(tools/cmake/library.cmake)

add_subdirectory(kernels-embedded)
add_subdirectory(tools/sim)
if(BARECUDA_BUILD_CLI OR BARECUDA_BUILD_TESTS)
  add_subdirectory(tools/cli)
endif()
if(BARECUDA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  file(GLOB examples CONFIGURE_DEPENDS docs/examples/*/CMakeLists.txt)
  foreach(example IN LISTS examples)
    cmake_path(GET example PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endif()

include(tools/cmake/package.cmake)
