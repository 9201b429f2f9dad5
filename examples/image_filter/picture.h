/* Pictures, from PNG and JPEG files. */
#ifndef PICTURE_H
#define PICTURE_H

#include <ccuda/types.h>

enum { MAX_PIXELS = 100000000 };

typedef struct picture {
  int width, height;
  uchar4 *pixels; /* red, green, blue and alpha, row by row; the caller frees them */
} picture;

/* Gives any depth and any channels as these, and turns a JPEG upright as its Exif data says. Ends
 * the program with a message if the file is wrong. */
picture read_picture(const char *path);

#endif
