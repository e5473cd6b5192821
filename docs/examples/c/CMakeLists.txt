cmake_minimum_required(VERSION 3.22)
project(classify LANGUAGES C)

if(NOT TARGET barecuda::c)
  find_package(barecuda REQUIRED)
endif()
add_executable(classify classify.c)
target_link_libraries(classify PRIVATE barecuda::c)

if(NOT PROJECT_IS_TOP_LEVEL)
  # No struct of the header may have padding, where a later field could otherwise land.
  target_compile_options(classify PRIVATE -std=c99 -pedantic -Wall -Wextra -Wpadded $<$<BOOL:${BARECUDA_WERROR}>:-Werror>)
  add_test(NAME c_example COMMAND classify)
  set_tests_properties(c_example PROPERTIES
    ENVIRONMENT BARECUDA_DRIVER=$<TARGET_FILE:barecuda_sim_driver> PASS_REGULAR_EXPRESSION "0.090 0.245 0.665")
endif()
