/* What becomes of the libraries that a CUDA program's link names. */
#include "cli/cli.h"

#include "loader/toolkit.h"

#include <string.h>

bool is_part_of_runtime(const char *flag) {
  return is_one_of(flag, "-lcudart -lcudart_static -lcudadevrt -lculibos -lnvToolsExt -lcublas "
                         "-lcublas_static -lcufft -lcufft_static -lcurand -lcurand_static");
}

static bool is_nvidias(const char *flag) {
  static const char *const starts[] = {"-lcublasLt", "-lcusparse", "-lcusolver", "-lcudnn",
                                       "-lcutensor", "-lnccl",     "-lnpp",      "-lnvjpeg",
                                       "-lnvrtc",    "-lnvJitLink"};
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
    if (starts_with(flag, starts[i])) return true;
  return strcmp(flag, "-lcuda") == 0;
}

static bool take_path(const char *path, void *taken) {
  *(const char **)taken = format("%s", path);
  return true;
}

/* The shared library in a folder that -L names, or else in the toolkit, or NULL. The driver is
 * linked by way of its stub. */
static const char *find_library(const word_list *flags, const char *name) {
  static const char *const folders[] = {"lib64",       "lib",       "lib/*-linux-gnu",
                                        "lib64/stubs", "lib/stubs", "lib/*-linux-gnu/stubs"};
  const char *file = format("lib%s.so", name), *path = NULL;
  for (size_t i = 0; i < flags->count && !path; i++)
    if (starts_with(flags->items[i], "-L"))
      ccu_visit_matches(flags->items[i] + strlen("-L"), file, take_path, (void *)&path);
  char headers[PATH_MAX];
  if (!ccu_toolkit_find_headers(headers)) return path;
  for (size_t i = 0; i < sizeof folders / sizeof *folders && !path; i++)
    ccu_visit_matches(headers, format("../%s/%s", folders[i], file), take_path, (void *)&path);
  return path;
}

/* Only if it is called, so that a program that names it by habit still runs on the CPU. */
static void add_if_called(word_list *command, const char *library) {
  if (library) ADD(command, "-Wl,--push-state,--as-needed", library, "-Wl,--pop-state");
}

/* NVIDIA's static libraries need NVIDIA's runtime, so the shared ones take their place. */
static const char *shared_name(const char *flag) {
  const size_t suffix = ends_with(flag, "_static") ? strlen("_static") : 0;
  return format("%.*s", (int)(strlen(flag) - strlen("-l") - suffix), flag + strlen("-l"));
}

/* Whether the program may give a handle of cuBLAS to a call that has no stand-in. */
static bool needs_nvidias_cublas(const word_list *inputs) {
  const word_list calls = split("cublasXtCreate cublasLtMatmulAlgoGetIds cublasLtMatmulAlgoInit "
                                "cublasLtMatmulAlgoCheck cublasLtMatrixTransform",
                                " ");
  for (size_t i = 0; i < calls.count; i++)
    if (any_object_names(inputs, calls.items[i])) return true;
  return false;
}

/* The stand-ins come ahead of each of NVIDIA's libraries, which then gets only the other calls. */
void add_link_flags(word_list *command, const word_list *flags, const word_list *inputs,
                    bool check) {
  const char *stand_ins = installed(CCU_LIB_FROM_BIN "/libccuda_stand_ins.a");
  if (check) add_word(command, "-Wl,-u,ccu_check_from_the_start");
  if (needs_nvidias_cublas(inputs)) add_if_called(command, find_library(flags, "cublas"));
  for (size_t i = 0; i < flags->count; i++) {
    const char *flag = flags->items[i];
    if (is_part_of_runtime(flag)) continue;
    const char *name = is_nvidias(flag) ? shared_name(flag) : NULL,
               *library = name ? find_library(flags, name) : NULL;
    if (name) add_word(command, stand_ins);
    if (library) add_if_called(command, library);
    else if (!name || !is_one_of(name, "cuda nvrtc cublasLt cusolver cusparse"))
      add_word(command, flag);
  }
  add_word(command, stand_ins);
  if (any_object_names(inputs, "cublasLt")) add_if_called(command, find_library(flags, "cublasLt"));
}
