ccuda_add_test(solver test dense device)
ccuda_add_test(solver_failures test dense device)
