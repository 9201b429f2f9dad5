/* A stand-in for libcuda.so.1. Its memory is the heap and its kernels do nothing. It counts calls
 * and objects, and fails where it is told to. */
#ifndef FAKE_DRIVER_H
#define FAKE_DRIVER_H

#include "backend/cuda/abi.h"

#include <stdatomic.h>
#include <stdbool.h>

extern struct fake_driver {
  /* What a test sets. */
  CUresult init_result, load_result;
  const char *refused_images; /* those whose first word is in this text are too new */
  int device_count, sm, version;
  bool lacks_pools, lacks_peers, lacks_paging;
  bool is_busy, is_capturing; /* what queries say of every stream */
  bool needs_context;         /* even for calls that name a stream, as older drivers may */
  size_t fail_at;             /* the call with this number fails; they count from 1 */
  CUresult lasting_failure;   /* if set, that call and all after it give this */
  bool is_forbidden;          /* any call ends the process */
  bool packs_pool;            /* its allocations lie end to end, in FAKE_PACKED_BYTES */
  int sized_registers;        /* of a form for few or many blocks, which spills if this is 0 */
  int apart_local_bytes;      /* what an apart form spills */

  /* What a test reads. */
  _Atomic size_t calls;
  _Atomic ptrdiff_t live_objects;
  _Atomic size_t null_stream_calls, early_launches, sleeping_waits;
  _Atomic size_t last_pool_bytes, packed_bytes;
  _Atomic bool chose_apart_form, chose_sized_form; /* in the last launch, or update of one */
  _Atomic unsigned grid_x;
  const char *failed_call;
  char last_image[16]; /* its start */
} fake;

enum { FAKE_APART_REGISTERS = 128, FAKE_APART_THREADS = 512, FAKE_PACKED_BYTES = 1 << 16 };

/* Back to one working sm_90 GPU, with no calls counted. */
void fake_reset(void);
/* How many calls had a name with this part in it. */
size_t fake_count(const char *part);

/* The calling thread's context, and a way to set it as another library would. */
CUcontext fake_current_context(void);
void fake_push_context(CUcontext context);

/* The rest is for the fake's own files. */

enum { FAKE_UNKNOWN = 999 };

bool fake_has_own_context(void);

/* Counts a call, and gives the failure that it is to report. */
CUresult fake_enter(const char *name, bool needs_context);

#define FAKE_CALL(needs_context)                                  \
  do {                                                            \
    const CUresult refusal = fake_enter(__func__, needs_context); \
    if (refusal) return refusal;                                  \
  } while (0)

#endif
