# All dependencies are headers. tools/deps installs them, or downloads them into build/deps.
find_package(Threads REQUIRED)

function(barecuda_header_library name header package)
  find_path(BARECUDA_${name}_INCLUDE_DIR ${header} PATHS ${PROJECT_SOURCE_DIR}/build/deps NO_CMAKE_FIND_ROOT_PATH)
  if(NOT BARECUDA_${name}_INCLUDE_DIR)
    message(FATAL_ERROR "${header} was not found; install ${package}, or set BARECUDA_${name}_INCLUDE_DIR")
  endif()
  add_library(barecuda_${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(barecuda_${name} INTERFACE ${BARECUDA_${name}_INCLUDE_DIR})
endfunction()

barecuda_header_library(json nlohmann/json.hpp nlohmann-json3-dev)
if(BARECUDA_BUILD_CLI OR BARECUDA_BUILD_TESTS)
  barecuda_header_library(cli11 CLI/CLI.hpp libcli11-dev)
endif()
if(BARECUDA_BUILD_TESTS)
  barecuda_header_library(doctest doctest/doctest.h doctest-dev)
endif()
