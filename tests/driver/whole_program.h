/* A program that uses every part of the host API, for tests that make each of its steps fail. */
#ifndef WHOLE_PROGRAM_H
#define WHOLE_PROGRAM_H

#include <ccuda/ccuda.h>

typedef struct outcome {
  ccu_status status; /* of the first call that failed */
  char message[256];
  bool context_changed; /* after some call, the thread had another one */
  float result;         /* WHOLE_PROGRAM_RESULT, where kernels run and nothing failed */
} outcome;

#define WHOLE_PROGRAM_RESULT 63.0f

/* Compiles what it loads. Call it once, with nothing set to fail. */
ccu_status prepare_whole_program(void);

/* Stops at the first failure, and closes its devices whatever happens. */
outcome run_whole_program(ccu_backend backend);

#endif
