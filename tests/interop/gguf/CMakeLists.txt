barecuda_test(gguf GPU)
