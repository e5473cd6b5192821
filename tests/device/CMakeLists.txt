barecuda_test(device GPU)
barecuda_add_kernels(test_device PROJECT kernels ENUM DeviceKernels)
