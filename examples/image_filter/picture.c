#include "picture.h"

#include <stb/stb_image.h>
#include <string.h>

#include "../example.h"

enum { MAX_FILE_BYTES = 1 << 30, EXIF_ORIENTATION = 0x112 };

typedef struct bytes {
  unsigned char *data;
  size_t size;
} bytes;

static bytes read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) fail("cannot read %s: %s", path, strerror(errno));
  bytes all = {0};
  for (size_t room = 1 << 16; !feof(file); room *= 2) {
    if (room > MAX_FILE_BYTES) fail("%s is too large: the limit is 1 GiB", path);
    unsigned char *grown = realloc(all.data, room);
    if (!grown) fail("there is no room for %s", path);
    all.data = grown;
    all.size += fread(all.data + all.size, 1, room - all.size, file);
    if (ferror(file)) fail("cannot read %s: %s", path, strerror(errno));
  }
  fclose(file);
  return all;
}

static bool has_at(bytes from, size_t at, const char *text, size_t length) {
  return at + length <= from.size && !memcmp(from.data + at, text, length);
}

/* Gives 0 past the end. */
static size_t number_at(bytes from, size_t at, size_t length, bool is_big_endian) {
  size_t value = 0;
  for (size_t i = 0; i < length && at + length <= from.size; i++)
    value = value << 8 | from.data[at + (is_big_endian ? i : length - 1 - i)];
  return value;
}

/* Cameras store pixels as the sensor lay, and note a number from 1 to 8 that says how that was. */
static size_t jpeg_orientation(bytes file) {
  size_t at = 2;
  while (!has_at(file, at, "\xff\xe1", 2) || !has_at(file, at + 4, "Exif\0", 6)) {
    if (!has_at(file, at, "\xff", 1) || has_at(file, at, "\xff\xda", 2)) return 1;
    at += has_at(file, at, "\xff\xff", 2) ? 1 : 2 + number_at(file, at + 2, 2, true);
  }
  const bytes tiff = {file.data + at + 10, file.size - at - 10};
  const bool big = has_at(tiff, 0, "MM", 2);
  const size_t table = number_at(tiff, 4, 4, big);
  for (size_t i = 0, tag = table + 2; i < number_at(tiff, table, 2, big); i++, tag += 12)
    if (number_at(tiff, tag, 2, big) == EXIF_ORIENTATION) return number_at(tiff, tag + 8, 2, big);
  return 1;
}

static picture upright(const uchar4 *stored, int width, int height, size_t orientation) {
  const bool swaps = orientation >= 5 && orientation <= 8,
             flips_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8,
             flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const picture p = {swaps ? height : width, swaps ? width : height,
                     zeroed((size_t)width * (size_t)height, sizeof(uchar4))};
  uchar4 *to = p.pixels;
  for (int row = 0; row < p.height; row++)
    for (int column = 0; column < p.width; column++) {
      const int x = swaps ? row : column, y = swaps ? column : row;
      memcpy(to++, &stored[(flips_y ? height - 1 - y : y) * width + (flips_x ? width - 1 - x : x)],
             sizeof *to);
    }
  return p;
}

picture read_picture(const char *path) {
  const bytes file = read_file(path);
  const bool is_jpeg = has_at(file, 0, "\xff\xd8", 2);
  if (!file.size) fail("%s is empty", path);
  if (!is_jpeg && !has_at(file, 0, "\x89PNG", 4)) fail("%s is neither a PNG nor a JPEG", path);

  int width, height, channels;
  if (stbi_info_from_memory(file.data, (int)file.size, &width, &height, &channels) &&
      (long long)width * height > MAX_PIXELS)
    fail("%s has %d x %d pixels, but the limit is %d in all", path, width, height, MAX_PIXELS);
  void *stored = stbi_load_from_memory(file.data, (int)file.size, &width, &height, &channels, 4);
  if (!stored)
    fail("%s is cut short, damaged, or a rare kind of %s; the decoder says \"%s\"", path,
         is_jpeg ? "JPEG" : "PNG", stbi_failure_reason());
  const picture p = upright(stored, width, height, is_jpeg ? jpeg_orientation(file) : 1);
  stbi_image_free(stored);
  free(file.data);
  return p;
}
