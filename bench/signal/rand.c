#include <curand.h>

#include "support/duel.h"

#include <ccuda/rand.h>
#include <stdio.h>

enum { POOL_WORDS = 64 << 20 };

static ccu_slice_u32 pool;
static ccu_rand generator;
static curandGenerator_t native;
static size_t count;

#define AS(type) ((ccu_slice_##type){{pool.device_ptr, count, pool.view.buffer}})
#define CONTESTANT(name, theirs, ours) \
  static void name(bool direct) {      \
    if (direct) must_vendor(theirs);   \
    else must(ours);                   \
  }
CONTESTANT(uniform, curandGenerateUniform(native, AS(f32).device_ptr, count),
           ccu_rand_uniform(stream, generator, AS(f32)))
CONTESTANT(normal, curandGenerateNormal(native, AS(f32).device_ptr, count, 0, 1),
           ccu_rand_normal(stream, generator, AS(f32), 0, 1))
CONTESTANT(wide_uniform, curandGenerateUniformDouble(native, AS(f64).device_ptr, count),
           ccu_rand_uniform(stream, generator, AS(f64)))
CONTESTANT(wide_normal, curandGenerateNormalDouble(native, AS(f64).device_ptr, count, 0, 1),
           ccu_rand_normal(stream, generator, AS(f64), 0, 1))
CONTESTANT(poisson, curandGeneratePoisson(native, pool.device_ptr, count, 30),
           ccu_rand_poisson(stream, generator, AS(u32), 30))
CONTESTANT(large_poisson, curandGeneratePoisson(native, pool.device_ptr, count, 400000),
           ccu_rand_poisson(stream, generator, AS(u32), 400000))

static const struct {
  const char *name;
  contestant *call;
  size_t count;
} fills[] = {{"uniform f32, 1024", uniform, 1024},
             {"uniform f32, 2^26", uniform, POOL_WORDS},
             {"normal f32, 2^26", normal, POOL_WORDS},
             {"uniform f64, 2^25", wide_uniform, POOL_WORDS / 2},
             {"normal f64, 2^25", wide_normal, POOL_WORDS / 2},
             {"Poisson of 30, 2^26", poisson, POOL_WORDS},
             {"Poisson of 400,000, 2^26", large_poisson, POOL_WORDS}};

static void run_kind(const char *name, ccu_rand_kind kind, curandRngType_t type) {
  must(ccu_rand_create(stream, &generator, &(ccu_rand_desc){kind}));
  must_vendor(curandCreateGenerator(&native, type));
  must_vendor(curandSetStream(native, native_stream));
  for (size_t i = 0; i < COUNT(fills); i++) {
    char title[64];
    snprintf(title, sizeof title, "%s, %s", name, fills[i].name);
    count = fills[i].count;
    if (i) duel_large(title, fills[i].call, 5, NULL);
    else duel_small(title, fills[i].call);
  }
  must(ccu_rand_destroy(&generator));
  must_vendor(curandDestroyGenerator(native));
}

int main(void) {
  open_duels("Random numbers against cuRAND; the default generator's peer is cuRAND's Philox");
  must(ccu_alloc(stream, &pool, POOL_WORDS));
  run_kind("default", CCU_RAND_PHILOX, CURAND_RNG_PSEUDO_PHILOX4_32_10);
  run_kind("XORWOW", CCU_RAND_XORWOW, CURAND_RNG_PSEUDO_XORWOW);
  run_kind("Sobol64", CCU_RAND_SOBOL64, CURAND_RNG_QUASI_SOBOL64);
  return ccu_device_close(&device) != CCU_OK;
}
