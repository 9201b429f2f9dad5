/* Blurs a picture as a lens that is out of focus does, by spreading each pixel over a disc. It does
 * so directly and by FFT, times both and checks that they agree.
 *
 *   image_filter [INPUT OUTPUT.png [RADIUS]]    INPUT is a PNG or a JPEG; by default, a pattern */
#include <ccuda/fft.h>

#include "../example.h"
#include "../save_png.h"
#include "blur.kernel.h"
#include "picture.h"

enum { ALPHA = 3, CHANNELS = 4, TAPS_PER_LAUNCH = 1 << 30 };

typedef struct filter {
  ccu_stream stream;
  int2 size;
  int radius;
  size_t width, height, pixels, pitch; /* the pitch is a plane's */
  ccu_slice_f32 taps, plane;
  ccu_slice_c32 taps_spectrum, spectrum;
  ccu_fft plan;
  ccu_event start, middle, end;
  double direct_milliseconds, fft_milliseconds;
} filter;

static picture make_pattern(void) {
  const picture p = {150, 100, zeroed(150 * 100, sizeof(uchar4))};
  for (int i = 0; i < 150 * 100; i++) {
    const int x = i % 150, y = i / 150;
    p.pixels[i] = (uchar4){(x / 25 + y / 25) % 2 ? 255 : 0, (uint8_t)x, (uint8_t)(2 * y), 255};
  }
  return p;
}

/* A disc with a soft rim, whose weights add up to 1. */
static ccu_slice_f32 make_taps(ccu_stream stream, int radius) {
  const int side = 2 * radius + 1;
  const size_t count = (size_t)side * (size_t)side;
  float *taps = zeroed(count, sizeof *taps);
  double sum = 0;
  for (int y = -radius, i = 0; y <= radius; y++)
    for (int x = -radius; x <= radius; x++)
      sum += taps[i++] = (float)fmin(fmax(radius + 0.5 - hypot(x, y), 0), 1);
  for (size_t i = 0; i < count; i++) taps[i] = (float)(taps[i] / sum);
  ccu_slice_f32 slice;
  must(ccu_alloc_from(stream, &slice, taps, count));
  free(taps);
  return slice;
}

/* Transforms are fastest at lengths that have only small factors. */
static size_t smooth_length(size_t least) {
  for (size_t length = least;; length++) {
    size_t rest = length;
    for (size_t factor = 2; factor <= 7; factor++)
      while (rest % factor == 0) rest /= factor;
    if (rest == 1) return length;
  }
}

static filter make_filter(ccu_device device, picture p, size_t radius) {
  filter f = {ccu_device_stream(device),
              {p.width, p.height},
              (int)radius,
              (size_t)p.width,
              (size_t)p.height};
  f.pixels = f.width * f.height, f.pitch = smooth_length(f.width + 2 * radius);
  f.taps = make_taps(f.stream, f.radius);
  const size_t rows = smooth_length(f.height + 2 * radius), side = 2 * radius + 1,
               bins = rows * (f.pitch / 2 + 1);
  must(ccu_fft_create(f.stream, &f.plan, &(ccu_fft_desc){CCU_FFT_F32, {rows, f.pitch}}) ||
       ccu_alloc(f.stream, &f.plane, rows * f.pitch) || ccu_alloc(f.stream, &f.spectrum, bins) ||
       ccu_alloc(f.stream, &f.taps_spectrum, bins) ||
       ccu_copy_2d(f.stream, f.plane, f.taps, &(ccu_rows){side, side, .dst_pitch = f.pitch}) ||
       ccu_fft_forward(f.stream, f.plan, f.taps_spectrum, f.plane) ||
       ccu_event_create(device, &f.start, NULL) || ccu_event_create(device, &f.middle, NULL) ||
       ccu_event_create(device, &f.end, NULL));
  return f;
}

/* Its time grows with the disc's area, so it goes in parts and shows progress. */
static void blur_directly(const filter *f, ccu_slice_f32 blurred, const char *channel) {
  const size_t part = TAPS_PER_LAUNCH / f->taps.len;
  for (size_t first = 0; first < f->pixels; first += part) {
    const size_t count = f->pixels - first < part ? f->pixels - first : part;
    if (first) must(ccu_stream_sync(f->stream));
    progress(channel, first, f->pixels);
    must(convolve_launch(f->stream, ccu_launch_for(count), f->size, f->radius, f->pitch, first,
                         count, f->taps, f->plane, blurred));
  }
}

/* In place. The sums that wrap round end up to the right of the picture and below it. */
static void blur_by_fft(const filter *f) {
  const size_t bins = f->spectrum.len;
  must(ccu_fft_forward(f->stream, f->plan, f->spectrum, f->plane) ||
       multiply_spectra_launch(f->stream, ccu_launch_for(bins), bins, f->spectrum,
                               f->taps_spectrum) ||
       ccu_fft_inverse(f->stream, f->plan, f->plane, f->spectrum));
}

static void blur_both_ways(filter *f, ccu_slice_f32 blurred, const char *channel) {
  must(ccu_event_record(f->stream, f->start));
  blur_directly(f, blurred, channel);
  must(ccu_event_record(f->stream, f->middle));
  blur_by_fft(f);
  must(ccu_event_record(f->stream, f->end) ||
       ccu_event_elapsed(f->start, f->middle, &f->direct_milliseconds) ||
       ccu_event_elapsed(f->middle, f->end, &f->fft_milliseconds));
}

static void blur(filter *f, uchar4 *pixels) {
  const char *names[CHANNELS] = {"red pixels", "green pixels", "blue pixels", "alpha pixels"};
  const ccu_stream stream = f->stream;
  float *by_fft = zeroed(f->pixels, sizeof *by_fft);
  ccu_slice_uchar4 sharp, result;
  ccu_slice_f32 colour, alpha;
  must(ccu_alloc_from(stream, &sharp, pixels, f->pixels) || ccu_alloc(stream, &result, f->pixels) ||
       ccu_alloc(stream, &colour, f->pixels) || ccu_alloc(stream, &alpha, f->pixels));

  for (int channel = ALPHA; channel >= 0; channel--) { /* the colours need the blurred alpha */
    const ccu_slice_f32 blurred = channel == ALPHA ? alpha : colour;
    must(extract_launch(stream, ccu_launch_for(f->plane.len), f->size, f->radius, f->pitch, channel,
                        sharp, f->plane));
    blur_both_ways(f, blurred, names[channel]);
    must(insert_launch(stream, ccu_launch_for(f->pixels), f->pixels, channel, blurred, alpha,
                       result) ||
         ccu_download_2d(stream, by_fft, f->plane,
                         &(ccu_rows){f->width, f->height, .src_pitch = f->pitch}));
    expect_slice(names[channel], stream, blurred, by_fft, 0.02);
  }
  must(ccu_download(stream, pixels, result, f->pixels));
  free(by_fft);
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

int main(int argc, char **argv) {
  if (argc == 2 || argc > 4) fail("usage: image_filter [INPUT OUTPUT.png [RADIUS]]");
  const size_t radius = argc > 3 ? parse_count("RADIUS", argv[3], 0, 200) : 6;
  const char *output = argc > 2 ? argv[2] : NULL;
  if (output && is_same_file(argv[1], output)) fail("cannot write %s: it is the input", output);
  if (output) check_png_path(output);
  const picture p = output ? read_picture(argv[1]) : make_pattern();

  ccu_device device = open_device();
  filter f = make_filter(device, p, radius);
  printf("%d x %d pixels and a radius of %zu, directly and by FFT\n", p.width, p.height, radius);
  blur(&f, p.pixels);
  printf("a channel took %.3f ms directly, and %.3f ms by FFT\n", f.direct_milliseconds,
         f.fft_milliseconds);
  if (output && !wrong_results) save_png(output, p.pixels, p.width, p.height);
  free(p.pixels);
  return finish(&device);
}
