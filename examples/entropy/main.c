/* Counts the bytes of a file of any size, by default its own program, and prints their histogram
 * and entropy. */
#include <ccuda/ccuda.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "histogram.kernel.h"

enum { BINS = 256, CHUNK_BYTES = 64 << 20, BYTES_PER_BLOCK = 64 << 10, BARS = 8, BAR_WIDTH = 40 };

typedef struct tally {
  uint64_t counts[BINS], bytes, checksum;
  double kernel_milliseconds;
  int read_error;
} tally;

/* The host's own sum of the bytes, each plus 1, which the counts must give too. */
static uint64_t add_up(const unsigned char *bytes, size_t n) {
  uint64_t sum = n;
  for (size_t i = 0; i < n; i++) sum += bytes[i];
  return sum;
}

static int count_chunks(ccu_device device, FILE *file, unsigned char *chunk, tally *tally) {
  ccu_stream stream = ccu_device_stream(device);
  ccu_slice_u8 bytes;
  ccu_slice_u64 totals;
  ccu_event start, end;
  ccu_launch launch = {.block = {256}};
  /* The launch of no blocks loads the kernel, which keeps that out of the time. */
  if (ccu_alloc_uninit(stream, &bytes, CHUNK_BYTES) || ccu_alloc(stream, &totals, BINS) ||
      ccu_event_create(device, &start, NULL) || ccu_event_create(device, &end, NULL) ||
      histogram_launch(stream, launch, 0, bytes, totals))
    return 1;

  while (!feof(file) && !ferror(file)) {
    const size_t n = fread(chunk, 1, CHUNK_BYTES, file);
    if (ferror(file)) tally->read_error = errno;
    double milliseconds;
    launch.grid.x = n / BYTES_PER_BLOCK + 1;
    if (ccu_upload(stream, bytes, chunk, n) || ccu_event_record(stream, start) ||
        histogram_launch(stream, launch, n, bytes, totals) || ccu_event_record(stream, end) ||
        ccu_event_elapsed(start, end, &milliseconds))
      return 1;
    tally->bytes += n;
    tally->checksum += add_up(chunk, n);
    tally->kernel_milliseconds += milliseconds;
  }
  return ccu_download(stream, tally->counts, totals, BINS) != CCU_OK;
}

static double entropy(const tally *tally) {
  double bits = 0;
  for (int bin = 0; bin < BINS; bin++) {
    const double share = (double)tally->counts[bin] / (double)tally->bytes;
    if (tally->counts[bin]) bits -= share * log2(share);
  }
  return bits;
}

static void print_commonest(tally tally) {
  double longest = 0;
  for (int bar = 0; bar < BARS; bar++) {
    int top = 0;
    for (int bin = 0; bin < BINS; bin++)
      if (tally.counts[bin] > tally.counts[top]) top = bin;
    if (!tally.counts[top]) return;
    const double share = (double)tally.counts[top] / (double)tally.bytes;
    if (bar == 0) longest = share;
    printf("  0x%02x %c %6.2f%% ", top, top > ' ' && top <= '~' ? top : ' ', 100 * share);
    for (int i = 0; i < ceil((double)BAR_WIDTH * share / longest); i++) putchar('#');
    putchar('\n');
    tally.counts[top] = 0;
  }
}

/* Prints the result, or the error. */
static int report(const char *path, FILE *file, unsigned char *chunk) {
  ccu_device device;
  ccu_device_info info;
  tally tally = {0};
  const int failed = ccu_device_open(&device, NULL) || ccu_device_get_info(device, &info) ||
                     count_chunks(device, file, chunk, &tally);
  if (failed) fprintf(stderr, "%s\n", ccu_last_error()->message);
  ccu_device_close(&device);
  if (failed) return 1;
  if (tally.read_error)
    return fprintf(stderr, "cannot read %s: %s\n", path, strerror(tally.read_error)), 1;

  for (unsigned bin = 0; bin < BINS; bin++) tally.checksum -= (bin + 1) * tally.counts[bin];
  if (tally.checksum) return fprintf(stderr, "the counts disagree with the host's checksum\n"), 1;

  printf("%s: %llu bytes, entropy %.4f bits per byte\n", path, (unsigned long long)tally.bytes,
         entropy(&tally));
  print_commonest(tally);
  printf("device: %s (%s back end)\n", info.name,
         info.backend == CCU_BACKEND_CUDA ? "cuda" : "cpu");
  if (tally.bytes)
    printf("kernel: %.3f ms, %.3f GB/s\n", tally.kernel_milliseconds,
           (double)tally.bytes / tally.kernel_milliseconds / 1e6);
  return 0;
}

int main(int argc, char **argv) {
  if (argc > 2) return fprintf(stderr, "usage: %s [FILE]\n", argv[0]), 2;
  const char *path = argc == 2 ? argv[1] : "/proc/self/exe";
  FILE *file = fopen(path, "rb");
  unsigned char *chunk = malloc(CHUNK_BYTES);
  if (!file || !chunk) fprintf(stderr, "cannot read %s: %s\n", path, strerror(errno));
  const int failed = !file || !chunk || report(path, file, chunk);
  if (file) fclose(file);
  free(chunk);
  return failed;
}
