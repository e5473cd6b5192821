barecuda_test(nccl GPU)
if(BARECUDA_GPU_TESTS)
  set_tests_properties(nccl.gpu PROPERTIES TIMEOUT 45)  # NCCL's way of failing is to hang.
endif()
