#include "matrix_market.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#include "../example.h"

enum { MAX_WORDS = 5 };

typedef struct reader {
  const char *path;
  FILE *file;
  char *line, *words[MAX_WORDS];
  size_t room, number, word_count;
  bool is_array, is_pattern, is_symmetric;
} reader;

#define REFUSE(in, format, ...) fail("%s:%zu: " format, (in)->path, (in)->number, ##__VA_ARGS__)

static void *resized(void *array, size_t bytes) {
  void *grown = realloc(array, bytes);
  if (!grown) fail("there is no room for the matrix");
  return grown;
}

void add_entry(triplets *a, int row, int column, double value) {
  if (a->count == a->room) {
    a->room = 2 * a->room + 1024;
    a->rows = resized(a->rows, a->room * sizeof *a->rows);
    a->columns = resized(a->columns, a->room * sizeof *a->columns);
    a->values = resized(a->values, a->room * sizeof *a->values);
  }
  a->rows[a->count] = row, a->columns[a->count] = column, a->values[a->count++] = value;
}

void free_triplets(triplets *a) { free(a->rows), free(a->columns), free(a->values); }

/* Splits the next line that is not blank into words. Gives false at the end of the file. */
static bool next_line(reader *in) {
  for (in->word_count = 0; !in->word_count;) {
    char *text = in->line;
    size_t room = in->room;
    const ssize_t length = getline(&text, &room, in->file);
    in->line = text, in->room = room;
    if (length < 0 && !feof(in->file)) fail("cannot read %s: %s", in->path, strerror(errno));
    if (length < 0) return false;
    if (++in->number == 1 && !strncmp(text, "\xef\xbb\xbf", 3)) text += 3;
    if (memchr(in->line, 0, (size_t)length))
      REFUSE(in, "this is not plain text; unpack it if it is compressed, or save it as UTF-8");
    const char *cr = strchr(text, '\r');
    if (cr && cr[strspn(cr, "\r\n")]) REFUSE(in, "lines must end in LF or CRLF, not in CR alone");
    for (char *word = strtok(text, " \t\r\n"); word; word = strtok(NULL, " \t\r\n"))
      if (in->word_count++ < MAX_WORDS) in->words[in->word_count - 1] = word;
  }
  return true;
}

static bool next_numbers(reader *in, size_t count, const char *meaning) {
  do
    if (!next_line(in)) return false;
  while (in->words[0][0] == '%');
  if (in->word_count != count)
    REFUSE(in, "expected %s, but found %zu words", meaning, in->word_count);
  return true;
}

static double number(const reader *in, int word) {
  char *rest;
  double value = strtod(in->words[word], &rest);
  if (rest > in->words[word] && (*rest == 'D' || *rest == 'd')) { /* Fortran's exponent */
    *rest = 'E';
    value = strtod(in->words[word], &rest);
  }
  if (*rest || !isfinite(value)) REFUSE(in, "\"%.40s\" is not a finite number", in->words[word]);
  return value;
}

static size_t whole(const reader *in, int word, const char *name, size_t least, size_t most) {
  const double value = number(in, word);
  if (value != floor(value) || value < (double)least || value > (double)most)
    REFUSE(in, "%s is %.40s, but must be a whole number from %zu to %zu", name, in->words[word],
           least, most);
  return (size_t)value;
}

static bool says(const reader *in, int word, const char *text) {
  return !strcasecmp(in->words[word], text);
}

static void read_banner(reader *in) {
  if (!next_line(in)) fail("%s is empty", in->path);
  if (in->word_count != 5 || !(says(in, 0, "%%MatrixMarket") || says(in, 0, "%MatrixMarket")) ||
      !says(in, 1, "matrix"))
    REFUSE(in, "expected a banner such as \"%%%%MatrixMarket matrix coordinate real general\"");
  in->is_array = says(in, 2, "array");
  in->is_pattern = says(in, 3, "pattern") && !in->is_array;
  in->is_symmetric = says(in, 4, "symmetric");
  if (!in->is_array && !says(in, 2, "coordinate"))
    REFUSE(in, "the format is %.40s, but must be coordinate or array", in->words[2]);
  if (!in->is_pattern && !says(in, 3, "real") && !says(in, 3, "double") && !says(in, 3, "integer"))
    REFUSE(in, "the entries are %.40s, but must be real, integer or a coordinate pattern",
           in->words[3]);
  if (!in->is_symmetric && !says(in, 4, "general"))
    REFUSE(in, "the matrix is %.40s, but must be symmetric or general", in->words[4]);
}

/* Gives the number of entries that follow. */
static size_t read_size(reader *in, size_t *n) {
  if (!(in->is_array ? next_numbers(in, 2, "the rows and columns")
                     : next_numbers(in, 3, "the rows, columns and entries")))
    fail("%s ends before the line with its size", in->path);
  *n = whole(in, 0, "the number of rows", 1, INT_MAX);
  const size_t columns = whole(in, 1, "the number of columns", 1, INT_MAX);
  if (columns != *n) REFUSE(in, "the matrix is %zu x %zu, but must be square", *n, columns);
  if (in->is_array) return in->is_symmetric ? *n * (*n + 1) / 2 : *n * *n;
  return whole(in, 2, "the number of entries", 0, INT_MAX / 2);
}

static bool next_entry(reader *in) {
  if (in->is_array) return next_numbers(in, 1, "a value");
  if (in->is_pattern) return next_numbers(in, 2, "a row and a column");
  return next_numbers(in, 3, "a row, a column and a value");
}

triplets read_matrix_market(const char *path) {
  reader in = {path, fopen(path, "rb")};
  if (!in.file) fail("cannot read %s: %s", path, strerror(errno));
  triplets a = {0};
  read_banner(&in);
  const size_t count = read_size(&in, &a.n);

  bool has_upper = false, has_lower = false;
  for (size_t i = 0, row = 0, column = 0; i < count; i++) {
    if (!next_entry(&in)) fail("%s ends after %zu of its %zu entries", path, i, count);
    if (!in.is_array)
      row = whole(&in, 0, "the row", 1, a.n) - 1, column = whole(&in, 1, "the column", 1, a.n) - 1;
    const double value = in.is_pattern ? 1 : number(&in, in.is_array ? 0 : 2);
    has_upper |= row<column, has_lower |= row> column;
    if (in.is_symmetric && has_upper && has_lower)
      REFUSE(&in, "a symmetric file lists one triangle; if this one lists both, call it general");
    if (value != 0) add_entry(&a, (int)row, (int)column, value);
    if (value != 0 && in.is_symmetric && row != column) add_entry(&a, (int)column, (int)row, value);
    if (in.is_array && ++row == a.n) column++, row = in.is_symmetric ? column : 0;
    if (i % 65536 == 0) progress("entry", i, count);
  }
  if (next_entry(&in)) REFUSE(&in, "there are more entries than the %zu that it declares", count);
  fclose(in.file);
  free(in.line);
  return a;
}
