barecuda_test(store)
