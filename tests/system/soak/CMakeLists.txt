barecuda_test(soak GPU)
target_link_libraries(test_soak PRIVATE barecuda_test_basic)
