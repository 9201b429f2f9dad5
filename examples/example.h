/* What the examples share: stopping at an error, checking results, and showing progress. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <ccuda/ccuda.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noreturn, format(printf, 1, 2))) static inline void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fflush(stdout);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  exit(EXIT_FAILURE);
}

__attribute__((noreturn)) static inline void fail_with_last_error(void) {
  const ccu_error *error = ccu_last_error();
  fail("%s%s%s", error->message, *error->log ? "\n" : "", error->log);
}

/* Takes a call, or several joined by ||, and ends the program at the first that fails. */
#define must(...) ((__VA_ARGS__) ? fail_with_last_error() : (void)0)

/* The GPU, or the CPU where there is none. CCUDA_BACKEND overrides that. */
static inline ccu_device open_device(void) {
  ccu_device device;
  must(ccu_device_open(&device, NULL));
  return device;
}

static inline ccu_device_info info_of(ccu_device device) {
  ccu_device_info info;
  must(ccu_device_get_info(device, &info));
  return info;
}

static inline void *zeroed(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) fail("there is no room for %zu elements of %zu bytes", count, size);
  return memory;
}

/* Sample data from -1 to 1, the same in every run. */
static inline float noise(void) {
  static uint64_t state;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (float)(state >> 40) / (1 << 23) - 1;
}

/* Fills the host's array with noise, and gives a copy of it on the device. */
static inline ccu_slice_f32 upload_noise(ccu_stream stream, float *host, size_t count) {
  for (size_t i = 0; i < count; i++) host[i] = noise();
  ccu_slice_f32 slice;
  must(ccu_alloc_from(stream, &slice, host, count));
  return slice;
}

static inline size_t parse_count(const char *name, const char *text, size_t least, size_t most) {
  char *rest;
  errno = 0;
  const long long value = strtoll(text, &rest, 10);
  if (errno || rest == text || *rest || value < (long long)least || value > (long long)most)
    fail("%s must be a whole number from %zu to %zu, but is \"%s\"", name, least, most, text);
  return (size_t)value;
}

/* Prints about once a second, so a short run stays quiet. */
static inline void progress(const char *what, size_t done, size_t total) {
  static time_t due;
  const time_t now = time(NULL);
  if (!due) due = now + 2;
  if (now < due) return;
  fprintf(stderr, "%s %zu of %zu\n", what, done, total);
  due = now + 1;
}

static int wrong_results;

static inline void expect(const char *what, bool holds) {
  printf("%-5s  %s\n", holds ? "right" : "WRONG", what);
  wrong_results += !holds;
}

/* A NaN is near nothing. */
static inline bool is_near(double got, double want, double tolerance) {
  return fabs(got - want) <= tolerance;
}

static inline void expect_near(const char *what, double got, double want, double tolerance) {
  char line[200];
  snprintf(line, sizeof line, "%s: %.7g, expected %.7g within %.2g", what, got, want, tolerance);
  expect(line, is_near(got, want, tolerance));
}

/* Downloads the slice and compares each element. */
static inline void expect_slice(const char *what, ccu_stream stream, ccu_slice_f32 slice,
                                const float *want, double tolerance) {
  float *got = zeroed(slice.len, sizeof *got);
  must(ccu_download(stream, got, slice, slice.len));
  size_t i = 0;
  /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it cannot know a slice's length. */
  while (i < slice.len && is_near(got[i], want[i], tolerance)) i++;
  expect(what, i == slice.len);
  if (i < slice.len) printf("       element %zu is %g, not %g\n", i, got[i], want[i]);
  free(got);
}

/* Closes the device, which releases all that it owns, and gives the program's exit status. */
static inline int finish(ccu_device *device) {
  must(ccu_device_close(device));
  return wrong_results ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
