barecuda_test(math GPU)
set_source_files_properties(oracle.cpp operand.cpp PROPERTIES COMPILE_OPTIONS -O2)
