/* save_code SOURCE OUTPUT: compiles C kernels as a program would at run time, and saves the code.
 */
#include <ccuda/ccuda.h>

#include <stdio.h>

int main(int argc, char **argv) {
  ccu_code code;
  if (argc != 3) return 2;
  if (ccu_code_compile(&code, &(ccu_source){.path = argv[1], .no_cache = true})) {
    fprintf(stderr, "%s\n%s", ccu_last_error()->message, ccu_last_error()->log);
    return 1;
  }
  FILE *file = fopen(argv[2], "we");
  const bool written = file && fwrite(code.data, code.size, 1, file) == 1;
  ccu_code_free(&code);
  return !file || fclose(file) != 0 || !written;
}
