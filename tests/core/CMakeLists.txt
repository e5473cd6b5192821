barecuda_test(core GPU)
target_link_libraries(test_core PRIVATE barecuda_test_basic)
