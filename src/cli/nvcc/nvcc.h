/* ccuda-nvcc, which takes nvcc's command lines.
 *
 * How to read it. options.c turns the words into a request, and targets.c names ccuda's targets for
 * nvcc's. steps.c carries the request out: each source becomes an object in the build folder, and
 * whatever is asked for is then copied to its place by outputs.c. */
#ifndef CCU_CLI_NVCC_NVCC_H
#define CCU_CLI_NVCC_NVCC_H

#include "cli/cli.h"

/* Where to stop. Of two that are asked for, the later one here wins. */
typedef enum phase {
  PHASE_LINK,
  PHASE_RUN,
  PHASE_ARCHIVE,
  PHASE_DEVICE_LINK,
  PHASE_COMPILE,
  PHASE_PTX,
  PHASE_PREPROCESS,
  PHASE_DEPENDENCIES,
} phase;

typedef struct request {
  phase phase;
  word_list files;
  word_list inputs; /* those, and the headers that have been read */
  const char *output, *output_folder, *language, *host_compiler, *standard, *optimization;
  const char *image;            /* "cubin" or "fatbin", if the PTX is to become one */
  word_list preprocessor_flags; /* for every pass, each one word */
  word_list host_flags;         /* for host code, and for the link */
  word_list link_flags;
  word_list architectures, generated, codes; /* from -arch, -gencode and -code */
  word_list run_arguments;
  ccu_arithmetic arithmetic;
  int max_registers;
  bool device_debug, check, explain, relocatable, shared, static_runtime, verbose;
  bool wants_depfile, skips_system_headers, phony_headers;
  const char *depfile, *depfile_target;
} request;

/* options.c. Exits after --help and --version. */
request parse_request(char *const *argv);

/* targets.c. Such as "sm_80,sm_90a". */
const char *targets_of(const request *request);

/* images.c. Makes a "ptx", "cubin" or "fatbin" of a plug-in's compilation. */
void make_image(const char *kind, const ccu_compilation *compiled, const char *path);

#endif
