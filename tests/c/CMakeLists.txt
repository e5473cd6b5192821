barecuda_test(c GPU)
target_link_libraries(test_c PRIVATE barecuda_c_objects)
target_compile_definitions(test_c PRIVATE C_LIBRARY="$<TARGET_FILE:barecuda_c>")
add_dependencies(test_c barecuda_c)
