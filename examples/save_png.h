/* Writing a picture, so that a failure leaves whatever was there before. */
#ifndef SAVE_PNG_H
#define SAVE_PNG_H

#include <limits.h>
#include <stb/stb_image_write.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "example.h"

/* The file is written under this name, in the same folder, and renamed when it is whole. */
static inline FILE *create_partial(const char *path, char partial[PATH_MAX]) {
  const char *slash = strrchr(path, '/');
  const int folder = slash ? (int)(slash + 1 - path) : 0;
  if (snprintf(partial, PATH_MAX, "%.*s.partial-%d.png", folder, path, getpid()) >= PATH_MAX)
    fail("cannot write %s: its name is too long", path);
  FILE *file = fopen(partial, "wbx");
  if (!file) fail("cannot write %s: %s", path, strerror(errno));
  return file;
}

/* Call this before the work, so that a wrong name costs no time. */
static inline void check_png_path(const char *path) {
  const char *dot = strrchr(path, '.');
  struct stat old;
  if (!dot || strcasecmp(dot, ".png") != 0)
    fail("cannot write %s: its name must end in .png", path);
  if (!stat(path, &old) && !S_ISREG(old.st_mode)) fail("cannot write %s: it is not a file", path);
  char partial[PATH_MAX];
  fclose(create_partial(path, partial));
  remove(partial);
}

/* stb calls this once, with the whole file. */
static inline void write_whole(void *path, void *bytes, int size) {
  char partial[PATH_MAX];
  FILE *file = create_partial(path, partial);
  const bool is_written = fwrite(bytes, (size_t)size, 1, file) == 1;
  if (!fclose(file) && is_written && !rename(partial, path)) return;
  const int cause = errno;
  remove(partial);
  fail("cannot write %s: %s", (const char *)path, strerror(cause));
}

static inline void save_png(const char *path, const uchar4 *pixels, int width, int height) {
  if (!stbi_write_png_to_func(write_whole, (void *)path, width, height, 4, pixels, 0))
    fail("cannot write %s: there is no room to compress it", path);
  printf("wrote %s\n", path);
}

#endif
