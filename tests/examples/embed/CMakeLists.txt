barecuda_test(embed GPU)
add_dependencies(test_embed embed)
