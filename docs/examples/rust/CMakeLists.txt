cmake_minimum_required(VERSION 3.22)
project(nearest LANGUAGES C)

if(NOT TARGET barecuda::c)
  find_package(barecuda REQUIRED)
endif()
find_program(RUSTC rustc)
# rustup puts a rustc on the path even when it has no toolchain to run.
execute_process(COMMAND ${RUSTC} --version RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
if(NOT status EQUAL 0 OR CMAKE_CROSSCOMPILING)
  message(STATUS "The Rust example is left out, since there is no working rustc for this system")
  return()
endif()

set(folder $<TARGET_LINKER_FILE_DIR:barecuda::c>)
add_custom_command(OUTPUT nearest DEPENDS nearest.rs barecuda::c VERBATIM
  COMMAND ${RUSTC} --edition 2021 ${CMAKE_CURRENT_SOURCE_DIR}/nearest.rs -L ${folder} -C link-arg=-Wl,-rpath,${folder})
add_custom_target(rust_example ALL DEPENDS nearest)

if(NOT PROJECT_IS_TOP_LEVEL)
  add_test(NAME rust_example COMMAND ${CMAKE_CURRENT_BINARY_DIR}/nearest)
  set_tests_properties(rust_example PROPERTIES ENVIRONMENT BARECUDA_DRIVER=$<TARGET_FILE:barecuda_sim_driver>
    PASS_REGULAR_EXPRESSION "nearest rows: .2, 0.\nrefused: barecuda_linear: .*weights has shape")
endif()
