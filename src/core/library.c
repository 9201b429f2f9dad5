#include "core/library.h"

#include "core/error.h"
#include "system/system.h"
#include "system/toolkit.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How a library tells its version. */
typedef enum version_call {
  BY_PROPERTY, /* f(0, &major), f(1, &minor) */
  BY_PAIR,     /* f(&major, &minor) */
  AS_DRIVER,   /* f(&version): 1000 * major + 10 * minor */
  AS_NCCL,     /* f(&version): 10000 * major + 100 * minor + patch */
} version_call;

static const struct library {
  const char *name;
  const char *sonames[2]; /* for CUDA 13, then for CUDA 12 if that differs */
  const char *version_symbol;
  version_call version_call;
} libraries[CCU_LIBRARY_COUNT] = {
    [CCU_LIBRARY_DRIVER] = {"driver", {"libcuda.so.1"}, "cuDriverGetVersion", AS_DRIVER},
    [CCU_LIBRARY_NVRTC] = {"NVRTC", {"libnvrtc.so.13", "libnvrtc.so.12"}, "nvrtcVersion", BY_PAIR},
    [CCU_LIBRARY_CUBLAS] = {"cuBLAS",
                            {"libcublas.so.13", "libcublas.so.12"},
                            "cublasGetProperty",
                            BY_PROPERTY},
    [CCU_LIBRARY_CUBLASLT] = {"cuBLASLt",
                              {"libcublasLt.so.13", "libcublasLt.so.12"},
                              "cublasLtGetProperty",
                              BY_PROPERTY},
    [CCU_LIBRARY_CUSOLVER] = {"cuSOLVER",
                              {"libcusolver.so.12", "libcusolver.so.11"},
                              "cusolverGetProperty",
                              BY_PROPERTY},
    [CCU_LIBRARY_CUSPARSE] = {"cuSPARSE",
                              {"libcusparse.so.12"},
                              "cusparseGetProperty",
                              BY_PROPERTY},
    [CCU_LIBRARY_CUFFT] = {"cuFFT",
                           {"libcufft.so.12", "libcufft.so.11"},
                           "cufftGetProperty",
                           BY_PROPERTY},
    [CCU_LIBRARY_CURAND] = {"cuRAND", {"libcurand.so.10"}, "curandGetProperty", BY_PROPERTY},
    [CCU_LIBRARY_CUDNN] = {"cuDNN", {"libcudnn.so.9"}, "cudnnGetProperty", BY_PROPERTY},
    [CCU_LIBRARY_NCCL] = {"NCCL", {"libnccl.so.2"}, "ncclGetVersion", AS_NCCL},
};

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static void *handles[CCU_LIBRARY_COUNT];
static char paths[CCU_LIBRARY_COUNT][PATH_MAX];

typedef struct search {
  const struct library *library;
  void *handle;
  char tried[CCU_MESSAGE_BYTES / 2];
} search;

static bool try_folder(search *search, const char *root, const char *folder) {
  for (size_t i = 0; i < CCU_COUNT(search->library->sonames) && search->library->sonames[i]; i++) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s%s", root, folder, search->library->sonames[i]) >=
        PATH_MAX)
      continue;
    search->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (search->handle) return true;
  }
  return false;
}

static bool try_toolkit(const char *root, void *context) {
  search *search = context;
  size_t used = strlen(search->tried);
  snprintf(search->tried + used, sizeof search->tried - used, "%s%s", used ? ", " : "", root);
  return try_folder(search, root, "/lib64/") || try_folder(search, root, "/lib/");
}

static ccu_status find(ccu_library library) {
  search search = {.library = &libraries[library]};
  const char *root = getenv("CCUDA_CUDA_ROOT");
  /* The driver belongs to the system, never to a toolkit, which holds only a stub of it. */
  const bool is_driver = library == CCU_LIBRARY_DRIVER;
  const bool may_use_system = is_driver || !root || !*root;
  if (!is_driver) ccu_toolkit_search(try_toolkit, &search);
  if (!search.handle && may_use_system) try_folder(&search, "", "");
  if (!search.handle && is_driver)
    return ccu_fail(CCU_ERROR_UNSUPPORTED, "no NVIDIA driver was found (%s)", dlerror());
  if (!search.handle)
    return ccu_fail(
        CCU_ERROR_UNSUPPORTED,
        "%s (%s) was not found in %s%s; install it, or set CCUDA_CUDA_ROOT to where it is",
        search.library->name, search.library->sonames[0], search.tried,
        may_use_system ? " or the system's folders" : "");
  handles[library] = search.handle;
  ccu_system_library_path(search.handle, paths[library]);
  return CCU_OK;
}

ccu_status ccu_library_open(ccu_library library, void **handle) {
  pthread_mutex_lock(&opening);
  ccu_status status = handles[library] ? CCU_OK : find(library);
  *handle = handles[library];
  pthread_mutex_unlock(&opening);
  return status;
}

static void read_version(void *function, version_call call, ccu_library_info *info) {
  int version = 0;
  if (call == BY_PROPERTY) {
    ((int (*)(int, int *))function)(0, &info->major);
    ((int (*)(int, int *))function)(1, &info->minor);
  } else if (call == BY_PAIR) {
    ((int (*)(int *, int *))function)(&info->major, &info->minor);
  } else {
    ((int (*)(int *))function)(&version);
    const int scale = call == AS_DRIVER ? 10 : 100;
    info->major = version / scale / 100;
    info->minor = version / scale % 100;
  }
}

ccu_status ccu_library_get_info(ccu_library library, ccu_library_info *info) {
  CCU_TRY(ccu_enter("ccu_library_get_info"));
  if (!info) return ccu_fail_null("info");
  if ((unsigned)library >= CCU_LIBRARY_COUNT)
    return ccu_fail(CCU_ERROR_ARGUMENT, "library is %d, which is no ccu_library", (int)library);
  *info = (ccu_library_info){.name = libraries[library].name, .path = paths[library]};
  void *handle;
  CCU_TRY(ccu_library_open(library, &handle));
  void *function = dlsym(handle, libraries[library].version_symbol);
  if (!function)
    return ccu_fail(CCU_ERROR_UNSUPPORTED, "%s lacks %s", info->path,
                    libraries[library].version_symbol);
  read_version(function, libraries[library].version_call, info);
  return CCU_OK;
}
