barecuda_test(tensor_map GPU)
barecuda_add_kernels(test_tensor_map PROJECT kernels ENUM MapKernels)
