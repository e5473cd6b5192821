barecuda_test(base)
