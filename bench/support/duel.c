#include "support/duel.h"

#include <stdio.h>

CUstream native_stream;

void open_duels(const char *title) {
  open_gpu(title);
  void *context;
  must(ccu_device_native(device, &context));
  must(ccu_stream_native(stream, (void **)&native_stream));
  must_vendor(cuCtxSetCurrent(context));
  printf("%-44s %13s %13s\n", "", "ccuda", "direct");
}

typedef struct side {
  contestant *call;
  int calls;
  void (*reset)(void);
  bool waits, direct;
} side;

static double microseconds_per_call(void *context) {
  const side *side = context;
  if (side->reset) side->reset();
  must(ccu_stream_sync(stream));
  const double start = seconds_now();
  for (int i = 0; i < side->calls; i++) side->call(side->direct);
  if (side->waits) must_vendor(cuStreamSynchronize(native_stream));
  return (seconds_now() - start) * 1e6 / side->calls;
}

static comparison duel(side ours, size_t rounds) {
  side theirs = ours;
  theirs.direct = true;
  return compare((rival){microseconds_per_call, &ours}, (rival){microseconds_per_call, &theirs},
                 rounds);
}

void duel_large(const char *name, contestant *call, int calls, void (*reset)(void)) {
  const comparison times = duel((side){call, calls, reset, true}, 7);
  printf("%-44s %10.1f us %10.1f us %7.3fx\n", name, times.ours, times.theirs, times.ratio);
}

void duel_small(const char *name, contestant *call) {
  const comparison times = duel((side){call, 100}, 41);
  printf("%-44s %10.2f us %10.2f us %+7.2f us\n", name, times.ours, times.theirs,
         times.theirs * (times.ratio - 1));
}
