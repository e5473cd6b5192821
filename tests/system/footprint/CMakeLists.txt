barecuda_test(footprint)
target_link_libraries(test_footprint PRIVATE barecuda_commands)

foreach(use module matmul softmax)
  add_executable(uses_${use} programs/user.cpp)
  barecuda_own_target(uses_${use})
  target_compile_definitions(uses_${use} PRIVATE USES_${use})
  target_link_libraries(uses_${use} PRIVATE barecuda)
  add_dependencies(test_footprint uses_${use})
endforeach()

# The test program has its own choice of the products' kernels, as a user of an installed barecuda would.
set(BARECUDA_TIERS "sm75;sm90")
set(BARECUDA_MATH_MODES "fp16;tf32")
barecuda_choose_math_modes(test_footprint)
