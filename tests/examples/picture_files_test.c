/* image_filter, on pictures as people save them. */
#include <glob.h>
#include <signal.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/workspace.h"

enum { WIDTH = 32, HEIGHT = 16, PIXELS = WIDTH * HEIGHT };

static unsigned char result[PIXELS][4], file[8192];
static int result_width;
static size_t file_size;

static void append(__attribute__((unused)) void *context, void *data, int size) {
  assert_true(file_size + (size_t)size <= sizeof file);
  memcpy(file + file_size, data, (size_t)size);
  file_size += (size_t)size;
}

static void save(const char *path) {
  FILE *out = fopen(path, "wb");
  assert_true(out && file_size <= sizeof file);
  assert_int_equal(fwrite(file, 1, file_size, out), file_size);
  fclose(out);
}

static void make_png(int channels, const void *pixels) {
  file_size = 0;
  assert_true(stbi_write_png_to_func(append, NULL, WIDTH, HEIGHT, channels, pixels, 0));
}

/* Grey, with a level of its own in each quarter. */
static void make_jpeg(void) {
  unsigned char grey[PIXELS];
  for (int i = 0; i < PIXELS; i++)
    grey[i] = (unsigned char)(60 * (i % WIDTH >= WIDTH / 2) + 120 * (i >= PIXELS / 2));
  file_size = 0;
  assert_true(stbi_write_jpg_to_func(append, NULL, WIDTH, HEIGHT, 1, grey, 100));
}

static void blur(const char *radius) {
  ccu_library_info info;
  if (ccu_library_get_info(CCU_LIBRARY_FFTWF, &info)) skip_because(ccu_last_error()->message);
  save("my phöto %s.JPG"); /* the content counts, not the name */
  assert_succeeds(run(EXAMPLE, "my phöto %s.JPG", "blurred %s.PNG", radius));
  int height, channels;
  unsigned char *pixels = stbi_load("blurred %s.PNG", &result_width, &height, &channels, 4);
  assert_non_null(pixels);
  assert_int_equal(result_width * height, PIXELS);
  memcpy(result, pixels, sizeof result);
  stbi_image_free(pixels);
}

TEST(a_point_becomes_a_disc_in_any_kind_of_png) {
  /* With a radius of 1, the weights are 1, 1/2 beside that, and 1.5 - sqrt(2) at the corners. */
  unsigned char want[PIXELS][4];
  const int middle = 5 * WIDTH + 9, levels[] = {76, 38, 7};
  for (int i = 0; i < PIXELS; i++) {
    const int x = abs(i % WIDTH - 9), y = abs(i / WIDTH - 5);
    memset(want[i], x < 2 && y < 2 ? levels[x + y] : 0, 3);
    want[i][3] = 255;
  }
  for (int channels = 1; channels <= 4; channels++) {
    unsigned char pixels[4 * PIXELS];
    for (int i = 0; i < channels * PIXELS; i++) {
      const bool is_alpha = channels % 2 == 0 && i % channels == channels - 1;
      pixels[i] = is_alpha || i / channels == middle ? 255 : 0;
    }
    make_png(channels, pixels);
    blur("1");
    assert_memory_equal(result, want, sizeof want);
  }

  /* Grey of 16 bits has the bytes of grey and alpha. The decoder reads no checksums. */
  uint16_t deep[PIXELS] = {0};
  deep[middle] = 65535;
  make_png(2, deep);
  file[24] = 16, file[25] = 0;
  blur("1");
  assert_memory_equal(result, want, sizeof want);
}

TEST(hidden_colours_do_not_bleed) {
  unsigned char pixels[PIXELS][4];
  for (int i = 0; i < PIXELS; i++)
    memcpy(pixels[i], i % WIDTH < WIDTH / 2 ? "\xc8\0\0\xff" : "\0\xff\0\0", 4);
  make_png(4, pixels);
  blur("40"); /* wider than the picture */
  for (int i = 0; i < PIXELS; i++) {
    assert_memory_equal(result[i], "\xc8\0\0", 3);
    assert_in_range(result[i][3], 50, 205);
  }
}

TEST(a_jpeg_is_turned_upright) {
  /* The stored quarters that end up at the top left and the top right. */
  const int corners[9][2] = {{0, 1}, {0, 1}, {1, 0}, {3, 2}, {2, 3},
                             {0, 2}, {2, 0}, {3, 1}, {1, 3}};
  for (int orientation = 0; orientation <= 8; orientation++) {
    unsigned char big[] = "\xff\xe1\0\x22"
                          "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0?\0\0\0\0\0",
                  little[] = "\xff\xe1\0\x22"
                             "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0?\0\0\0\0\0\0";
    big[29] = little[28] = (unsigned char)orientation;
    const size_t after_jfif = 20;
    make_jpeg();
    memmove(file + after_jfif + sizeof big, file + after_jfif, file_size - after_jfif);
    memcpy(file + after_jfif, orientation % 2 ? big : little, sizeof big);
    file_size += sizeof big;
    blur("0");
    assert_int_equal(result_width, orientation < 5 ? WIDTH : HEIGHT);
    assert_int_equal((result[0][0] + 30) / 60, corners[orientation][0]);
    assert_int_equal((result[result_width - 1][0] + 30) / 60, corners[orientation][1]);
  }
}

static void assert_only_the_old_output(void) {
  glob_t found;
  assert_string_equal(read_file("out.png"), "old");
  assert_int_equal(glob(".partial*", 0, NULL, &found), GLOB_NOMATCH);
  globfree(&found);
}

TEST(a_wrong_input_names_its_cause) {
  write_file("out.png", "old");
  write_file("empty.png", "");
  write_file("page.png", "<html>");
  assert_fails(run(EXAMPLE, "absent.png", "out.png"), "absent.png", "No such file");
  assert_fails(run(EXAMPLE, ".", "out.png"), "Is a directory");
  assert_fails(run(EXAMPLE, "empty.png", "out.png"), "empty.png is empty");
  assert_fails(run(EXAMPLE, "page.png", "out.png"), "neither a PNG nor a JPEG");
  assert_fails(run(EXAMPLE, "page.png", "out.png", "-1"), "RADIUS", "from 0 to 200");

  make_jpeg();
  file_size -= 12;
  save("cut.jpg");
  assert_fails(run(EXAMPLE, "cut.jpg", "out.png"), "cut.jpg is cut short");
  make_png(4, result);
  file_size -= 20;
  save("cut.png");
  assert_fails(run(EXAMPLE, "cut.png", "out.png"), "cut.png is cut short");
  file[18] = file[22] = 0x30;
  save("huge.png");
  assert_fails(run(EXAMPLE, "huge.png", "out.png"), "12320 x 12304 pixels", "limit");
  assert_only_the_old_output();
}

TEST(a_wrong_output_spoils_nothing) {
  make_png(4, result);
  save("in.png");
  assert_int_equal(symlink("in.png", "link.png"), 0);
  write_file("folder.png/file", "");
  assert_fails(run(EXAMPLE, "in.png", "./in.png"), "it is the input");
  assert_fails(run(EXAMPLE, "link.png", "in.png"), "it is the input");
  assert_fails(run(EXAMPLE, "in.png", "out.jpg"), "must end in .png");
  assert_fails(run(EXAMPLE, "in.png", "folder.png"), "not a file");
  assert_fails(run(EXAMPLE, "in.png", "absent/out.png"), "absent/out.png", "No such file");
}

TEST(a_full_disk_leaves_the_old_output) {
  unsigned char speckles[4 * PIXELS];
  for (size_t i = 0; i < sizeof speckles; i++) speckles[i] = (unsigned char)(i * i * i / 7 >> 3);
  make_png(4, speckles);
  blur("0");
  write_file("out.png", "old");

  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
  const int status = run(EXAMPLE, "my phöto %s.JPG", "out.png", "0");
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_fails(status, "cannot write out.png", "too large");
  assert_only_the_old_output();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(a_point_becomes_a_disc_in_any_kind_of_png),
      workspace_test(hidden_colours_do_not_bleed),
      workspace_test(a_jpeg_is_turned_upright),
      workspace_test(a_wrong_input_names_its_cause),
      workspace_test(a_wrong_output_spoils_nothing),
      workspace_test(a_full_disk_leaves_the_old_output),
  };
  setenv("CCUDA_BACKEND", "cpu", 1);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
