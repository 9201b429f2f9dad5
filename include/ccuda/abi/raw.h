/* What the CUDA runtime API needs of the library beyond its public calls. Only that uses this.
 *
 * Work on raw pointers takes the same path as all other work, but names no ranges, so only its
 * stream and events order it. */
#ifndef CCUDA_ABI_RAW_H
#define CCUDA_ABI_RAW_H

#include <ccuda/abi/module.h>
#include <ccuda/compile.h>
#include <ccuda/host_memory.h>
#include <ccuda/kernel_query.h>
#include <ccuda/texture.h>

CCU_BEGIN_DECLS

/* Called before main. From then on, allocations can be found by their addresses. */
CCU_API void ccu_raw_start(void);

/* Sets this thread's ccu_last_error. `cause` may point into the one before. */
CCU_API void ccu_raw_fail(const char *call, ccu_status status, int vendor_code, const char *cause);

/* Whether the program has kernels that were compiled with --check. */
CCU_API bool ccu_raw_is_checking(void);
/* Addresses in host code, from the innermost call outwards, and then NULLs. */
typedef struct ccu_raw_callers {
  const void *addresses[4];
} ccu_raw_callers;
/* From `first` on, which is one that this thread is to return to. */
CCU_API void ccu_raw_list_callers(const void *first, ccu_raw_callers *callers);
/* Gives the user a finding, with its line if the callers tell that, and has the program fail. */
CCU_API void ccu_raw_report(const ccu_raw_callers *callers, const char *finding);

/* Opens a device of the default back end. Its own stream is CUDA's legacy default stream: work
 * there follows all earlier work of the device's blocking streams, and theirs follows its. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_open(ccu_device *device, int index);
/* Waits for all work on the physical device, whichever handle or library it came from. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_sync(ccu_device device);

/* These three are for GPUs, once they have been counted. `attribute` has the driver's number. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_attribute(int index, int attribute, int *value);
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_driver_version(int *version);
/* Gives `caller` the driver's function of that name while the GPU's context is current, for a hint
 * that the core need not know of. It gives the function's result. */
typedef unsigned ccu_driver_caller(void (*function)(void), void *data);
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_call_driver(ccu_device device, const char *name,
                                                      ccu_driver_caller *caller, void *data);

typedef struct ccu_raw_stream {
  ccu_device device;
  int index; /* of the device */
  int priority;
  bool is_blocking;
  ccu_graph capture; /* or zero */
} ccu_raw_stream;

CCU_API CCU_MUST_CHECK ccu_status ccu_raw_stream_create(ccu_device device, ccu_stream *stream,
                                                        int priority, bool is_blocking);
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_stream_describe(ccu_stream stream, ccu_raw_stream *info);

typedef struct ccu_raw_allocation {
  ccu_view view; /* of all its bytes */
  size_t offset; /* of the pointer that was asked about */
  ccu_memory_kind kind;
  ccu_device device;
  int index;     /* of the device */
  bool is_freed; /* where nothing was found: one was there before */
} ccu_raw_allocation;

/* Finds the allocation or the variable, of any device, that holds the byte at `pointer`. */
CCU_API bool ccu_raw_find(const void *pointer, ccu_raw_allocation *found);
/* Whether a GPU can reach memory that another library made. */
CCU_API bool ccu_raw_reaches(ccu_device device, const void *pointer);
/* As ccu_view_alloc_host, but no page is touched that the GPU could be the first to need. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_alloc_host(ccu_device device, ccu_view *view,
                                                     size_t bytes, ccu_memory_kind kind);
/* Frees a whole allocation of the stream's device, after the stream's work so far. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_free(ccu_stream stream, ccu_view *view);

typedef struct ccu_raw_rows {
  void *dst;
  const void *src;
  size_t bytes, rows; /* of one row; neither is 0 */
  size_t dst_pitch, src_pitch;
} ccu_raw_rows;

/* One end of a copy of a box: memory, or else a place in an array. */
typedef struct ccu_raw_side {
  void *pointer;
  size_t pitch, slice_bytes;
  ccu_array array;
  size_t at[3];
} ccu_raw_side;

/* Along x, places and sizes count bytes. No size is 0. The arrays' bounds are checked. */
typedef struct ccu_raw_box {
  ccu_raw_side dst, src;
  size_t size[3];
} ccu_raw_box;

/* None of these four waits, so host memory must stay as it is until the stream has got there. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_copy(ccu_stream stream, const ccu_raw_rows *rows);
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_copy_box(ccu_stream stream, const ccu_raw_box *box);
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_fill(ccu_stream stream, void *dst, size_t bytes,
                                               const void *pattern, size_t pattern_bytes);
/* Each of `args` points to a parameter's own bytes, which for a slice are only its address. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_launch(ccu_stream stream, const ccu_launch *launch,
                                                 const ccu_kernel *kernel, void **args);

/* The bytes of PTX, a cubin or a fatbin, with the CPU's form if that follows. */
CCU_API size_t ccu_raw_image_size(const void *image);
/* It lasts as long as the module, and is NULL for one in NVIDIA's formats. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_module_info(ccu_module module,
                                                      const ccu_module_info **info);
/* Compiles the source's text as a .cu file into PTX that both back ends load. It takes the options
 * of C, and -std=c++20, --fmad=false and --ftz=true. The caller frees both strings. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_compile(char **ptx, char **log, const ccu_source *source);

/* A *recording* is a graph whose capture has ended but that is never built: a store of operations,
 * from which graphs are made. */

/* Ends the capture that began on `stream`, even if it fails. Tells how many nodes there are, and
 * whether the stream follows them all. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_end_recording(ccu_stream stream, size_t *count,
                                                        bool *is_joined);

typedef enum ccu_raw_node_kind {
  CCU_RAW_LAUNCH,
  CCU_RAW_COPY,
  CCU_RAW_FILL,
  CCU_RAW_CALLBACK,
  CCU_RAW_CALL, /* of a math library */
} ccu_raw_node_kind;

/* Its pointers last as long as the recording. */
typedef struct ccu_raw_node {
  ccu_raw_node_kind kind;
  const uint32_t *after; /* the nodes that it follows, by its stream and events */
  size_t after_count;
  const ccu_kernel_info *kernel; /* the rest is for a launch */
  dim3 grid, block;
  unsigned shared_bytes;
  void **args;
} ccu_raw_node;

CCU_API CCU_MUST_CHECK ccu_status ccu_raw_node_describe(ccu_node node, ccu_raw_node *info);
/* Whether two nodes of recordings are known to do the same. Launches and calls never are. */
CCU_API bool ccu_raw_nodes_match(ccu_node one, ccu_node other);
/* Adds a copy of a recording's node to the graph that the stream captures. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_node_add(ccu_stream stream, ccu_node node);
/* Puts a copy of a recording's launch in the place of one in a graph that has ended. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_node_replace(ccu_node place, ccu_node node);

CCU_END_DECLS

#endif
