/* The rotary embedding of one pair of elements, for kernels. */
#ifndef CCU_OPS_ATTENTION_TURN_H
#define CCU_OPS_ATTENTION_TURN_H

#include "ops/element.h"

typedef struct angle {
  float cosine, sine;
} angle;

/* The fast sine is good only near 0, so the whole turns are taken out first, in twice a float's
 * precision. */
static __forceinline__ angle angle_at(int position, float frequency) {
  const double per_radian = 0.5 / M_PI;
  const float high = (float)per_radian, low = (float)(per_radian - high);
  const float radians = (float)position * frequency;
  const float turns = fmaf(radians, low, fmaf(radians, high, -rintf(radians * high)));
  const float rest = turns * (float)(2 * M_PI);
  return (angle){__cosf(rest), __sinf(rest)};
}

/* Keeps NaN. */
static __forceinline__ float saturate(element type, float x) {
  const float most = type == F16 ? 0x1.ffcp15f : 0x1.fep127f;
  return fabsf(x) > most ? copysignf(most, x) : x;
}

static __forceinline__ void turn(element type, angle by, float *low, float *high) {
  const float x = *low, y = *high;
  *low = saturate(type, fmaf(x, by.cosine, -y * by.sine));
  *high = saturate(type, fmaf(y, by.cosine, x * by.sine));
}

static __forceinline__ void turn_elements(element type, angle by, uint16_t *low, uint16_t *high) {
  float x = unpack_pair(type, *low, 0), y = unpack_pair(type, *high, 0);
  turn(type, by, &x, &y);
  const uint32_t pair = pack_pair(type, x, y);
  *low = (uint16_t)pair, *high = (uint16_t)(pair >> 16);
}

#endif
