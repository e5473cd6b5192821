barecuda_test(examples GPU)
target_link_libraries(test_examples PRIVATE pipeline_kernels)

# Where there is a Python, the example registers this test itself.
find_package(Python3 COMPONENTS Interpreter QUIET)
if(NOT Python3_FOUND OR CMAKE_CROSSCOMPILING)
  barecuda_skipped_test(torch_example "Python was not found for this system")
endif()
