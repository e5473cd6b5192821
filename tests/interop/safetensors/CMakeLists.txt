barecuda_test(safetensors GPU)
