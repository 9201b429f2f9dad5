/* Two galaxies pass each other and draw out tails. It sketches the result in the terminal, and
 * checks that energy and angular momentum were kept.
 *
 *   nbody [BODIES [PICTURE.png]] */
#include "../example.h"
#include "../save_png.h"
#include "gravity.h"
#include "nbody.kernel.h"

enum { STEPS = 250, COLUMNS = 80, LINES = 40 };
static const float step_seconds = 0.04f, view = 11, disc_mass = 0.05f;

/* Bodies 0 and 1 are the cores. The others circle them in turn, in the sense of the cores' orbit.
 */
static void make_galaxies(size_t n, float4 *bodies, float3 *velocities) {
  for (size_t i = 0; i < n; i++) {
    const float side = i % 2 ? -1 : 1;
    bodies[i] = (float4){-2.5f * side, -1.5f * side, 0, i < 2 ? 1 : 2 * disc_mass / (float)n};
    velocities[i] = (float3){0.36f * side, -0.05f * side, 0};
    if (i < 2) continue;
    const float radius = 0.7f + 0.55f * noise(), angle = (float)M_PI * noise(),
                speed = radius * powf(radius * radius + SOFTENING * SOFTENING, -0.75f);
    bodies[i].x += radius * cosf(angle), velocities[i].x -= speed * sinf(angle);
    bodies[i].y += radius * sinf(angle), velocities[i].y += speed * cosf(angle);
    bodies[i].z = 0.02f * noise();
  }
}

typedef struct totals {
  double energy, angular_momentum;
} totals;

static totals add_up(size_t n, const float4 *bodies, const float3 *velocities) {
  totals sum = {0};
  for (size_t i = 0; i < n; i++) {
    progress("energy of body", i, n);
    const float4 a = bodies[i];
    const float3 v = velocities[i];
    sum.energy += a.w * (v.x * v.x + v.y * v.y + v.z * v.z) / 2;
    sum.angular_momentum += a.w * (a.x * v.y - a.y * v.x);
    for (size_t j = 0; j < i; j++) {
      const double x = bodies[j].x - a.x, y = bodies[j].y - a.y, z = bodies[j].z - a.z;
      sum.energy -= a.w * bodies[j].w / sqrt(x * x + y * y + z * z + SOFTENING * SOFTENING);
    }
  }
  return sum;
}

/* By leapfrog, which keeps the energy from drifting. */
static void simulate(ccu_stream stream, ccu_slice_float4 bodies, ccu_slice_float3 velocities) {
  const size_t n = bodies.len;
  const ccu_launch launch = {{(n + BLOCK - 1) / BLOCK}, {BLOCK}};
  for (size_t step = 0; step < STEPS; step++) {
    must(drift_launch(stream, launch, n, step_seconds / 2, bodies, velocities) ||
         kick_launch(stream, launch, n, step_seconds, bodies, velocities) ||
         drift_launch(stream, launch, n, step_seconds / 2, bodies, velocities) ||
         ccu_stream_sync(stream)); /* so that progress counts what is done, not what is queued */
    progress("step", step + 1, STEPS);
  }
}

static void sketch(const uchar4 *pixels) {
  static int sums[LINES][COLUMNS];
  for (int i = 0; i < PIXELS * PIXELS; i++)
    sums[i / PIXELS * LINES / PIXELS][i % PIXELS * COLUMNS / PIXELS] += pixels[i].y;
  for (int line = 0; line < LINES; line++) {
    char text[COLUMNS + 1] = {0};
    const double white = 255.0 * (PIXELS * PIXELS) / (LINES * COLUMNS);
    for (int x = 0; x < COLUMNS; x++) text[x] = " .:+*#@@"[(int)(7 * sqrt(sums[line][x] / white))];
    if (strspn(text, " ") < COLUMNS) puts(text);
  }
}

static void draw(ccu_stream stream, ccu_slice_float4 bodies, const char *path) {
  static uchar4 pixels[PIXELS * PIXELS];
  const size_t count = PIXELS * PIXELS;
  ccu_slice_float2 light;
  ccu_slice_uchar4 picture;
  must(
      ccu_alloc(stream, &light, count) || ccu_alloc_uninit(stream, &picture, count) ||
      shine_launch(stream, ccu_launch_for(bodies.len), bodies.len, view, bodies, light) ||
      expose_launch(stream, ccu_launch_for(count), 64 / sqrtf((float)bodies.len), light, picture) ||
      ccu_download(stream, pixels, picture, count));
  sketch(pixels);
  if (path) save_png(path, pixels, PIXELS, PIXELS);
}

int main(int argc, char **argv) {
  if (argc > 3) fail("usage: nbody [BODIES [PICTURE.png]]");
  const size_t n = argc > 1 ? parse_count("BODIES", argv[1], 2, 100000) : 640;
  const char *path = argc > 2 ? argv[2] : NULL;
  if (path) check_png_path(path);
  float4 *host_bodies = zeroed(n, sizeof *host_bodies);
  float3 *host_velocities = zeroed(n, sizeof *host_velocities);
  make_galaxies(n, host_bodies, host_velocities);
  const totals before = add_up(n, host_bodies, host_velocities);

  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  ccu_slice_float4 bodies;
  ccu_slice_float3 velocities;
  must(ccu_alloc_from(stream, &bodies, host_bodies, n) ||
       ccu_alloc_from(stream, &velocities, host_velocities, n));
  simulate(stream, bodies, velocities);
  draw(stream, bodies, path);
  must(ccu_download(stream, host_bodies, bodies, n) ||
       ccu_download(stream, host_velocities, velocities, n));

  const totals after = add_up(n, host_bodies, host_velocities);
  expect("the cores have passed each other", host_bodies[0].x > host_bodies[1].x);
  expect_near("energy", after.energy, before.energy, 2e-4);
  expect_near("angular momentum", after.angular_momentum, before.angular_momentum, 1e-4);
  free(host_bodies), free(host_velocities);
  return finish(&device);
}
