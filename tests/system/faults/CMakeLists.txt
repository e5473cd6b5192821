barecuda_test(faults)
target_link_libraries(test_faults PRIVATE barecuda_test_basic barecuda_c_objects)
# Wrapping reaches the library and the tests, but leaves the simulator's own allocations alone.
target_link_options(test_faults PRIVATE LINKER:--wrap=_Znw$<IF:$<BOOL:${WIN32}>,y,m>)
