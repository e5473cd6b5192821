barecuda_test(graph_cache GPU)
