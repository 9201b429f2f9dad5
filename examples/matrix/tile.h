enum { TILE = 16 }; /* a block has TILE x TILE threads */
