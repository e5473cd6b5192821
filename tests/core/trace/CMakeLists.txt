barecuda_test(trace GPU)
target_link_libraries(test_trace PRIVATE barecuda_test_basic)
