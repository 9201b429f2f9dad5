/* Compiling kernels at run time. Results are kept in a cache on disk, private to the user. */
#ifndef CCUDA_COMPILE_H
#define CCUDA_COMPILE_H

#include <ccuda/error.h>

CCU_BEGIN_DECLS

typedef enum ccu_language {
  CCU_LANGUAGE_C,    /* ccuda's kernel language: needs clang, and runs on both back ends */
  CCU_LANGUAGE_CUDA, /* CUDA C++: needs NVRTC, and runs on the GPU */
} ccu_language;

/* A header that is in memory. */
typedef struct ccu_header {
  const char *name; /* as #include spells it */
  const char *text;
} ccu_header;

typedef struct ccu_source {
  ccu_language language;
  const char *text; /* either the source itself, */
  const char *path; /* or its file */
  const ccu_header *headers;
  size_t header_count;
  const char *const *options; /* a word each. C: -I, -D, -U, -W, -O and -g; C++: all of NVRTC's */
  size_t option_count;
  const char *const *names; /* C++ kernels and variables to find later, such as "fill<float>" */
  size_t name_count;
  const char *target; /* such as "sm_90a"; by default the device's own, or sm_80 without one */
  bool ptx_only;      /* C++: leave making machine code to the driver */
  bool no_cache;
} ccu_source;

typedef struct ccu_code {
  const void *data; /* all of it, for ccu_module_load or for a file */
  size_t size;
  const char *ptx;
  const void *cubin; /* NULL for C, and with `ptx_only` */
  size_t cubin_size;
  const char *log; /* the compiler's warnings */
  bool from_cache;
} ccu_code;

/* Compiles without a device. The caller frees the code. A failure carries the compiler's log. */
CCU_API CCU_MUST_CHECK ccu_status ccu_code_compile(ccu_code *code, const ccu_source *source);

/* Frees the code and zeroes it. Accepts a zero one. */
CCU_API void ccu_code_free(ccu_code *code);

/* Compiles for the device and loads the result, as ccu_module_load does. */
CCU_API CCU_MUST_CHECK ccu_status ccu_module_compile(ccu_device device, ccu_module *module,
                                                     const ccu_source *source);

CCU_END_DECLS

#endif
