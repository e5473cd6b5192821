barecuda_test(math GPU)
target_link_libraries(test_math PRIVATE barecuda_trials)
set_source_files_properties(operand.cpp PROPERTIES COMPILE_OPTIONS -O2)
