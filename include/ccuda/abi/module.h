/* How a compiled kernel object describes itself to the library. Only generated code uses this. */
#ifndef CCUDA_ABI_MODULE_H
#define CCUDA_ABI_MODULE_H

#include <ccuda/abi/check.h>
#include <ccuda/launch.h>

CCU_BEGIN_DECLS

enum {
  CCU_ABI_VERSION = 3, /* of this file and cpu.h; an object of another version is refused */
  CCU_MAX_PARAM_BYTES = 32764,
  CCU_SMALL_PARAM_BYTES = 4096, /* the limit before sm_70 or CUDA 12.1, and with any ccu_use */
  CCU_MAX_PARAMS = 256,
  CCU_MAX_VARIABLES = 256,
  CCU_MAX_CLUSTER_BLOCKS = 8, /* what every GPU with clusters can schedule */
};

/* A slice's argument points to its ccu_view, whose first `size` bytes are what the kernel takes. */
typedef struct ccu_param_info {
  const char *name;
  uint32_t offset, size;
  size_t element_size, element_align; /* 0 unless it is a slice */
  ccu_access access;
  const char *type;            /* of the value or the element, as in the name of its slice: "f32" */
  const uint32_t *use_offsets; /* of the ccu_use members of a struct */
  size_t use_count;
  bool is_single; /* the slice must have exactly one element */
} ccu_param_info;

typedef struct ccu_kernel_info {
  const char *name;
  const char *call; /* the launcher's name, for errors */
  const ccu_param_info *params;
  const uint16_t *variables; /* those of the module's that it reaches */
  uint32_t param_count, variable_count;
  uint32_t max_threads;      /* from __launch_bounds__, or 0 */
  uint32_t shared_bytes;     /* static */
  uint32_t cpu_shared_bytes; /* the same, as laid out in the CPU's arena */
  ccu_cpu_entry *cpu_entry;
  bool cpu_waits;                     /* its threads may wait for each other */
  bool cpu_polls;                     /* and for other blocks, by atomic or volatile accesses */
  ccu_cpu_warp_entry *cpu_warp_entry; /* NULL if it has no vector form */
  bool cpu_takes_turns;               /* in that form */
  bool cpu_lanes_meet;                /* they shuffle or the like, so that form needs whole rows */
  uint8_t cpu_row_lanes;              /* 32 or 16; see ccu_cpu_row */
  const char *cpu_obstacle;           /* why it cannot run there, or NULL */
  const char *gpu_obstacle;
  ccu_dim3 cluster;            /* from __cluster_dims__, or zero */
  const ccu_check_info *check; /* if it was compiled with --check */
  const char *symbol;          /* in the PTX, where C++ has mangled the name */
} ccu_kernel_info;

/* A __constant__ or __device__ variable that can change. */
typedef struct ccu_variable_info {
  const char *name; /* NULL where the host cannot reach it */
  const char *call; /* its accessor's name, for errors */
  size_t bytes;
  ccu_access kernel_access;
  const char *type; /* of its element, like a parameter's */
  const char *symbol;
  bool is_managed;
} ccu_variable_info;

/* The PTX has such a comment for each kernel with an apart form. It goes on with the kernel's
 * symbol, the form's, and a letter for each parameter: r for a pointer that is only read, w for any
 * other pointer, and - for the rest. */
#define CCU_APART_NOTE "// ccuda.apart "
/* And such a one for each with a form for few or for many blocks. After the two symbols come how
 * many blocks the form merges into one, and 1 if it is a copy of the apart form or else 0. One that
 * merges any takes the x of the whole grid as a last parameter. */
#define CCU_SIZED_NOTE "// ccuda.sized "
enum { CCU_MAX_APART_PARAMS = 64, CCU_APART_ALIGNMENT = 16 };

typedef struct ccu_image_info {
  int sm;
  char variant; /* 'a' or 0 */
  const char *ptx;
  const void *cubin; /* machine code of that PTX for just that `sm`, or NULL */
} ccu_image_info;

/* The library's own notes on a module, zero at first. */
typedef struct ccu_module_state {
  size_t number;
  bool cpu_saved;
} ccu_module_state;

typedef struct ccu_module_info {
  int abi_version;
  const char *source;
  ccu_module_state *state;
  const ccu_image_info *images;
  const ccu_kernel_info *kernels;
  const ccu_variable_info *variables;
  size_t image_count, kernel_count, variable_count;
  void *const *cpu_variables;        /* their addresses in the CPU form */
  unsigned char *cpu_initial_values; /* room for a copy of them all */
} ccu_module_info;

/* The section that a kernel object lists its ccu_launcher entries in. */
#define CCU_LAUNCHER_SECTION "ccu_launchers"
/* A module that is compiled at run time has no launchers, and exports this pointer to its info. */
#define CCU_PLUGIN_SYMBOL "ccu_plugin_module"

/* An object that was compiled with --check calls this before main. */
CCU_API void ccu_module_start_checking(void);
/* Each object calls these when it is loaded and unloaded, so that a GPU can load it ahead of use.
 */
CCU_API void ccu_module_register(const ccu_module_info *module);
CCU_API void ccu_module_unregister(const ccu_module_info *module);

/* What a generated launcher calls. `args` points to each argument, and is read during the call. */
CCU_API ccu_status ccu_module_launch(ccu_stream stream, const ccu_launch *launch,
                                     const ccu_module_info *module, size_t kernel, void **args);
/* What a generated NAME_symbol calls. The view is not to be freed. */
CCU_API ccu_status ccu_module_variable(ccu_device device, const ccu_module_info *module,
                                       size_t variable, ccu_view *view, size_t element_size);

CCU_END_DECLS

#endif
