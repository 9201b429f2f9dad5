/* Square real matrices, from Matrix Market files. */
#ifndef MATRIX_MARKET_H
#define MATRIX_MARKET_H

#include <stddef.h>

/* Entries in any order, counted from 0. Those at one place add up. */
typedef struct triplets {
  size_t n, count, room;
  int *rows, *columns;
  double *values;
} triplets;

void add_entry(triplets *a, int row, int column, double value);
void free_triplets(triplets *a);

/* Gives both triangles of a symmetric file. Ends the program with a message if the file is wrong.
 */
triplets read_matrix_market(const char *path);

#endif
