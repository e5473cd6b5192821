barecuda_test(texture GPU)
barecuda_add_kernels(test_texture PROJECT kernels ENUM TextureKernels)
