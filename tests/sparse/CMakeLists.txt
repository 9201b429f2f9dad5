ccuda_add_test(sparse test dense device)
ccuda_add_test(sparse_refusals test dense device)
