#ifndef RACES_H
#define RACES_H

enum { BLOCKS = 2, THREADS = 96, BYTES = 16, STEPS = 10 };
enum { READ, WRITE, ADD, SYNC_WARP, SYNC_BLOCK };

/* One thread of the grid makes an access, or all meet. */
typedef struct step {
  unsigned action, thread, offset, size;
} step;

#endif
