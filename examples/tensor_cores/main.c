/* One product on tensor cores in six ways: WMMA in f16, bf16, tf32 and int8, and mma.sync in f16
 * and fp8. Every type holds the inputs exactly, so all must give the same. It needs sm_80. */
#include <ccuda/half.h>

#include "../example.h"
#include "../host_product.h"
#include "products.kernel.h"
#include "shape.h"

typedef struct operand {
  float values[K * N]; /* room for either */
  ccu_slice_f32 f32;
  ccu_slice_f16 f16;
  ccu_slice_bf16 bf16;
  ccu_slice_i8 i8;
} operand;

static void make_operand(ccu_stream stream, operand *x, size_t count) {
  ccu_f16 f16[K * N];
  ccu_bf16 bf16[K * N];
  int8_t i8[K * N];
  for (size_t i = 0; i < count; i++) {
    x->values[i] = i8[i] = (int8_t)(5 * noise());
    f16[i] = __float2half(x->values[i]);
    bf16[i] = __float2bfloat16(x->values[i]);
  }
  must(ccu_alloc_from(stream, &x->f32, x->values, count) ||
       ccu_alloc_from(stream, &x->f16, f16, count) ||
       ccu_alloc_from(stream, &x->bf16, bf16, count) || ccu_alloc_from(stream, &x->i8, i8, count));
}

/* Then spoils c, so that the next kernel cannot pass by leaving it alone. */
static void check(const char *name, ccu_stream stream, ccu_slice_f32 c, const float *want) {
  expect_slice(name, stream, c, want, 0);
  must(ccu_fill(stream, c, NAN));
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  static operand a, b;
  float want[M * N];
  make_operand(stream, &a, M * K);
  make_operand(stream, &b, K * N);
  host_product(want, a.values, b.values, M, N, K);

  const ccu_launch wmma = {{N / 16, M / 16}, {32}}, mma = {{N / 8, M / 16}, {32}};
  ccu_slice_f32 c;
  must(ccu_alloc(stream, &c, M * N) || wmma_f16_launch(stream, wmma, a.f16, b.f16, c));
  check("WMMA in f16", stream, c, want);
  must(wmma_bf16_launch(stream, wmma, a.bf16, b.bf16, c));
  check("WMMA in bf16", stream, c, want);
  must(wmma_tf32_launch(stream, wmma, a.f32, b.f32, c));
  check("WMMA in tf32", stream, c, want);

  ccu_slice_i32 whole;
  int got[M * N], wrong = 0;
  must(ccu_alloc(stream, &whole, M * N) || wmma_int8_launch(stream, wmma, a.i8, b.i8, whole) ||
       ccu_download(stream, got, whole, M * N));
  for (int i = 0; i < M * N; i++) wrong += got[i] != (int)want[i];
  expect("WMMA in int8", !wrong);

  must(mma_f16_launch(stream, mma, a.f32, b.f32, c));
  check("mma.sync in f16", stream, c, want);
  must(mma_fp8_launch(stream, mma, a.f32, b.f32, c));
  if (info_of(device).sm >= 89) check("mma.sync in fp8", stream, c, want);
  else puts("skipped: fp8 needs sm_89");
  return finish(&device);
}
