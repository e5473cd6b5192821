barecuda_test(tuner GPU)
target_link_libraries(test_tuner PRIVATE barecuda_commands)
add_dependencies(test_tuner barecuda_cli)

# Not a test, since it measures time. tools/gpu-steps/tune runs it.
add_executable(tune_check gpu_check/main.cpp)
barecuda_own_target(tune_check)
barecuda_use_internals(tune_check)
target_link_libraries(tune_check PRIVATE barecuda_commands)
