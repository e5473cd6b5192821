# The conformance test is a library, for the operations that have test programs of their own.
add_library(barecuda_test_ops STATIC harness/conformance.cpp)
barecuda_own_target(barecuda_test_ops)
barecuda_use_internals(barecuda_test_ops)
target_link_libraries(barecuda_test_ops PUBLIC barecuda_test_support barecuda_trials)
target_compile_options(barecuda_test_ops PRIVATE -O1)

barecuda_test(ops GPU)
target_link_libraries(test_ops PRIVATE barecuda_test_ops)
add_dependencies(test_ops barecuda_cli)
