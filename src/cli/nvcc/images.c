/* The files that a program loads with the driver API. Their formats are NVIDIA's secret, so the
 * toolkit's own tools write them. Without those the file holds PTX, which the driver loads by any
 * name. The CPU's form follows in each. */
#include "cli/nvcc/nvcc.h"

#include "core/module/cpu_note.h"
#include "loader/toolkit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Replaces the tool's name with its path. */
static bool has_tool(const char *root, void *context) {
  const char **tool = context, *path = format("%s/bin/%s", root, *tool);
  if (access(path, X_OK) != 0) return false;
  *tool = path;
  return true;
}

/* Such as "90a". */
static const char *architecture_of(const ccu_output *ptx) {
  static const char mark[] = "\n.target sm_";
  const char *found = memmem(ptx->data, ptx->size, mark, strlen(mark));
  if (!found) die(EXIT_FAILURE, "the PTX names no target");
  found += strlen(mark);
  return format("%.*s", (int)strcspn(found, ", \n"), found);
}

static void run_nvidias_tool(const char *tool, bool is_cubin, const ccu_compilation *compiled,
                             const char *path) {
  word_list command = {0};
  add_word(&command, tool);
  for (size_t i = 0; i + 1 < compiled->output_count; i++) {
    const ccu_output *ptx = &compiled->outputs[i];
    const char *file = format("%s.%zu.ptx", path, i), *architecture = architecture_of(ptx),
               *marked = format("%s\n.visible .global .b8 " CCU_CPU_NOTE_MARK ";\n", ptx->data);
    write_scratch(file, marked, strlen(marked));
    if (is_cubin) ADD(&command, format("-arch=sm_%s", architecture), "-o", path, file);
    else add_word(&command, format("--image3=kind=ptx,sm=%s,file=%s", architecture, file));
  }
  if (!is_cubin) ADD(&command, "--compress=false", format("--create=%s", path));
  if (!run_tool(&command)) exit(EXIT_FAILURE);
}

void make_image(const char *kind, const ccu_compilation *compiled, const char *path) {
  const bool is_ptx = strcmp(kind, "ptx") == 0, is_cubin = strcmp(kind, "cubin") == 0;
  const char *tool = is_cubin ? "ptxas" : "fatbinary", *plain = format("%s.%s", path, kind);
  const ccu_output *first = compiled->outputs, *plugin = first + compiled->output_count - 1;
  if (!is_ptx && ccu_toolkit_search(has_tool, (void *)&tool))
    run_nvidias_tool(tool, is_cubin, compiled, plain);
  else if (compiled->output_count == 2) write_scratch(plain, first->data, first->size);
  else
    die(EXIT_FAILURE,
        "-fatbin of several architectures needs the CUDA toolkit's fatbinary, which was not found");
  ccu_bytes image = read_or_die(plain);
  ccu_cpu_note_add(&image, (ccu_section){plugin->data, plugin->size});
  if (image.failed) die(EXIT_FAILURE, "out of memory");
  /* Programs do not end what they take for a binary file with a zero. */
  write_scratch(path, image.data, image.size + !is_ptx);
  ccu_bytes_free(&image);
}
