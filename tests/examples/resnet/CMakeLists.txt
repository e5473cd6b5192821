barecuda_test(resnet GPU)
add_dependencies(test_resnet resnet)
