# Every build compiles the targets; tools/fuzz links them with libFuzzer.
add_library(fuzz_targets OBJECT targets.cpp)
barecuda_own_target(fuzz_targets)
barecuda_use_internals(fuzz_targets)
target_link_libraries(fuzz_targets PUBLIC barecuda_commands)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
