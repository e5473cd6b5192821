barecuda_test(cli GPU)
add_dependencies(test_cli barecuda_cli)
