# One program a folder. Each runs on the simulator, or with --gpu on the real driver.
option(BARECUDA_GPU_TESTS "Also register the tests that run on a GPU, and fail without one" OFF)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(barecuda_test_support STATIC ${sources})
barecuda_own_target(barecuda_test_support)
barecuda_use_internals(barecuda_test_support)
target_include_directories(barecuda_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(barecuda_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "BARECUDA_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BARECUDA_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
target_link_libraries(barecuda_test_support PUBLIC barecuda barecuda_doctest $<TARGET_NAME_IF_EXISTS:barecuda::testing>)

# A few small kernels for the tests of the host stack.
add_library(barecuda_test_basic STATIC)
barecuda_own_target(barecuda_test_basic)
barecuda_add_kernels(barecuda_test_basic PROJECT support/kernels ENUM TestKernels)
target_link_libraries(barecuda_test_basic PUBLIC barecuda_test_support)
target_include_directories(barecuda_test_basic INTERFACE $<TARGET_PROPERTY:barecuda_test_basic,INCLUDE_DIRECTORIES>)

# ctest sees only whole programs, so they note their skipped cases in this folder, which it lists at its end.
set(skip_logs ${CMAKE_CURRENT_BINARY_DIR}/skipped)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/CTestCustom.cmake @ONLY CONTENT [=[
set(CTEST_CUSTOM_PRE_TEST [["@CMAKE_COMMAND@" -E rm -rf "@skip_logs@"]])
set(CTEST_CUSTOM_POST_TEST [["@CMAKE_COMMAND@" "-DFOLDER=@skip_logs@" -P "@CMAKE_CURRENT_SOURCE_DIR@/support/list_skips.cmake"]])
]=])

# barecuda_skipped_test(NAME REASON) stands in for a test that this build cannot make.
function(barecuda_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

# barecuda_test(NAME [GPU]) builds test_NAME from the current folder. GPU says that it has cases for a GPU.
function(barecuda_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  barecuda_own_target(test_${name})
  barecuda_use_internals(test_${name})
  target_link_libraries(test_${name} PRIVATE barecuda_test_support)
  # Test bodies gain nothing from optimisation, and take three times as long to compile with it.
  target_compile_options(test_${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND test_${name} --skip-log=${skip_logs}/${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  if("GPU" IN_LIST ARGN AND BARECUDA_GPU_TESTS)
    add_test(NAME ${name}.gpu COMMAND test_${name} --gpu --skip-log=${skip_logs}/${name}.gpu)
    set_tests_properties(${name}.gpu PROPERTIES LABELS gpu RESOURCE_LOCK gpu SKIP_RETURN_CODE 77)
  elseif("GPU" IN_LIST ARGN)
    barecuda_skipped_test(${name}.gpu "it needs a GPU and tools/test --gpu")
  endif()
endfunction()

# These use ELF's tools or NVIDIA's compilers, or are frozen at a release that had no Windows.
set(linux_suites compat loader/abi system/footprint system/fuzz tools/toolchain)
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt tools/cli/*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${folder})
  if(WIN32 AND name IN_LIST linux_suites)
    barecuda_skipped_test(${name} "it needs Linux")
  else()
    add_subdirectory(${folder})
  endif()
endforeach()
