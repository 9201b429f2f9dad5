enum { M = 32, N = 48, K = 64 }; /* c is M x N, a is M x K and b is K x N, all row by row */
