/* Compiling at run time: what the two languages, the key and the cache share. */
#ifndef CCU_JIT_JIT_H
#define CCU_JIT_JIT_H

#include "cache/cache.h"

#include <ccuda/compile.h>
#include <ccuda/device.h>

typedef struct ccu_request {
  const ccu_source *source;
  const char *name; /* its path, or one that is made up */
  const char *text;
  /* Where the source names no target: the device, or NULL for sm_80. */
  const ccu_device_info *device;
  bool is_raw; /* for ccu_raw_compile */
} ccu_request;

/* All that a compilation's result depends on. */
typedef struct ccu_key {
  ccu_bytes bytes;
  bool is_unknowable; /* as with an #include of a macro */
  ccu_bytes folders;  /* where headers are looked for */
  /* Those of the compiler's own large headers, which are not read, and whether one is asked for. */
  ccu_bytes own_folders;
  bool uses_own_headers;
  ccu_bytes names;         /* hashes of those that were sought in the folders */
  ccu_bytes seen;          /* the files that it already covers, and when each last changed */
  ccu_footprint footprint; /* of libraries' headers that it lacks, and that were read */
} ccu_key;

/* Adds a folder. One that lies in the compiler's own counts among those. */
void ccu_key_add_folder(ccu_key *key, const char *folder, size_t length);
/* Adds a file's path, size and times, which stand for a large one that only an update changes. */
void ccu_key_add_identity(ccu_key *key, const char *path);
/* Adds every file that the text might include, from the folders so far and the one of `name`. */
void ccu_key_add_includes(ccu_key *key, const char *text, const char *name);
/* Adds the request, with the folders and the files that its options name. */
void ccu_key_add_request(ccu_key *key, const ccu_request *request);
bool ccu_key_covers(const ccu_key *key, const char *path);
void ccu_key_free(ccu_key *key);
/* Whether it may be a macro that asks for a file or the time, or a precompiled header. */
bool ccu_option_is_unknowable(const char *option);

typedef struct ccu_toolchain {
  /* Checks the request and makes its key. */
  ccu_status (*describe)(const ccu_request *request, ccu_key *key);
  /* Adds the sections of the result. The key is unknowable if that read a file which it lacks. */
  ccu_status (*compile)(const ccu_request *request, ccu_key *key, ccu_bytes *bundle);
} ccu_toolchain;

extern const ccu_toolchain ccu_c_toolchain, ccu_nvrtc_toolchain;

/* Adds clang, libdevice and the file that holds ccuda's compiler. */
ccu_status ccu_key_add_c_tools(ccu_key *key);

/* Fails as a compilation does, with the first error of the log in the message. */
ccu_status ccu_fail_to_compile(const ccu_request *request, int vendor_code, const char *log);

#endif
