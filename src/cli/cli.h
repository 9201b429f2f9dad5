/* The ccuda command, and what ccuda-nvcc shares. Unlike the library, they print and exit. */
#ifndef CCU_CLI_CLI_H
#define CCU_CLI_CLI_H

#include "compiler/compiler.h"
#include "core/bytes.h"
#include "system/system.h"

enum { EXIT_USAGE = 2 };

typedef struct word_list {
  const char **items; /* ends in NULL once it has any */
  size_t count;
} word_list;

typedef struct arguments {
  word_list files;
  word_list inputs;               /* those, and the headers that have been read */
  word_list compiler_flags;       /* -I, -D, -U, -W */
  word_list host_flags;           /* -std= for C, -pthread, -l, -L */
  char *const *program_arguments; /* after --, or NULL */
  const char *output, *targets;
  const char *cplusplus; /* -std= for C++ */
  char optimization;
  bool debug, check, explain, ptx_only, openmp, relocatable, machine_code, module_per_kernel;
  /* With the first, a file that lacks a definition fails quietly, and sets the second. */
  bool may_link, wants_relocatable;
  bool is_remembered; /* the program is for the cache */
  bool wants_depfile, phony_headers;
  const char *depfile, *depfile_target;
} arguments;

/* arguments.c. `allowed` lists the command's options, with a space before and after each. */
arguments parse_arguments(const char *command, char *const *argv, const char *allowed);

/* Each gives the exit status. */
int compile_command(char *const *argv);
int run_command(char *const *argv);
int info_command(char *const *argv);
int clangd_command(char *const *argv);

/* kernel_files.c */
bool is_kernel_source(const char *path);
/* The file's name without its folder and its .kernel.c or .cu. */
const char *kernel_stem(const char *path);
/* Exits if two kernel files would write the same outputs. */
void require_distinct_stems(const word_list *files);
/* Exits if a host file would find another header for `source` than the one in `folder`. */
void refuse_stale_headers(const word_list *files, const char *source, const char *folder);
/* Says so if a host file includes the header of a kernel file that is not among the files. */
void advise_on_missing_kernels(const word_list *files);

/* compile.c. Compiles one kernel file into `folder`, all or nothing, and prints the log. Adds
 * the headers that it read to the inputs. */
bool compile_kernel(arguments *arguments, const char *source, const char *folder, bool cpu_only);
/* Runs the compiler with this installation's headers, and adds what it read to `inputs`. */
ccu_compilation *compile_source(ccu_compile_options options, word_list *inputs);
/* Gives an object in the build folder, or NULL if these objects and archives leave nothing to link.
 * `name` is for messages. Exits on failure. */
const char *link_device_code(const word_list *objects, const char *name);
const char *spelled_for_make(const char *path);
/* Says that `target`, which is spelled for make, depends on all that was read. */
const char *rule_for_make(const char *target, const ccu_compilation *compiled, bool phony_headers);

/* outputs.c */
typedef enum output_kind {
  OUTPUT_HEADER,
  OUTPUT_OBJECT,
  OUTPUT_PTX,
  OUTPUT_DEPFILE,
  OUTPUT_PROGRAM,
  /* These may be another compiler's. */
  OUTPUT_ANY_OBJECT,
  OUTPUT_ANY_PTX,
  OUTPUT_IMAGE,
  OUTPUT_RULES,
  OUTPUT_PREPROCESSED,
  OUTPUT_ARCHIVE,
  OUTPUT_LIBRARY,
} output_kind;

typedef struct output {
  output_kind kind;
  const char *path;
  const char *data;
  size_t size;
  int file; /* a program that was written stays open, since another run may replace its path */
} output;

/* Both say why not. The second writes all of them or none. */
bool may_write(const output *output, const word_list *inputs);
bool write_outputs(output *outputs, size_t count, const word_list *inputs);

/* host.c */
extern ccu_temporary build_folder;
/* It goes when the command exits. `variable` is the one that chooses its parent. */
void make_build_folder(const char *parent, const char *variable);
void remove_build_folder(void);
/* Makes a file in it, or exits. */
void write_scratch(const char *path, const char *data, size_t size);

typedef struct found_clang {
  const char *path;
  int major;
} found_clang;
found_clang require_clang(void);
/* The targets of the GPUs that a program will see, or NULL if it will see none. */
const char *targets_present(void);

/* Starts a command line. `chosen` may be NULL, and may hold options too, as CC does for make. */
word_list host_compiler(const char *chosen);
bool run_tool(const word_list *command);
typedef struct tool_output {
  bool succeeded;
  const char *output, *errors;
} tool_output;
/* The same, but it prints nothing. */
tool_output run_quietly(const word_list *command);
bool is_cplusplus_source(const char *path);
/* The headers and libraries of the CUDA runtime API. */
void add_runtime_headers(word_list *command);
void add_runtime_libraries(word_list *command, bool is_static);
/* Whether a flag such as -lcublas names a library that those stand in for. */
bool is_part_of_runtime(const char *flag);
/* Adds the other flags of a link of `inputs`, with NVIDIA's libraries taken from the toolkit. */
void add_link_flags(word_list *command, const word_list *flags, const word_list *inputs,
                    bool check);
bool any_object_names(const word_list *inputs, const char *symbol);
/* Adds the flags, with any folder of the CUDA toolkit's headers searched last. */
void add_with_toolkit_last(word_list *command, const word_list *flags);
/* clang compiles a .cu file's host code, and its OpenMP needs LLVM's library. */
void add_openmp_library(word_list *command, const word_list *inputs);
/* Writes a file of the build folder as `kept`, or exits. Gives a program's file, open. */
int keep_file(const char *made, output kept, const word_list *inputs);
/* The program takes over this process, so its status and its signals are its own. */
_Noreturn void become(int program, const char *name, const char *const *program_arguments);

/* reuse.c. Gives the program of an earlier run with the same outcome, open, and repeats its
 * warnings; or gives -1, and the build can begin. Unless there are targets, it sets this machine's.
 */
int find_earlier_program(char *const *argv, arguments *arguments);
/* These tell it what the build has read: files, and the folders that a compiler lists under -v. */
void note_sources(const word_list *paths);
void note_depfile(const char *path);
void note_header_folders(const char *listing);
void note_host_compiler(const word_list *compiler, const char *language);
/* `trace` is what the linker printed under --trace. */
void note_link(const word_list *command, const char *trace);
void remember_program(const char *path);

/* support.c. Strings and lists last until the command exits. */
_Noreturn __attribute__((format(printf, 2, 3))) void die(int status, const char *format, ...);
__attribute__((format(printf, 1, 2))) char *format(const char *format, ...);
/* Prints a compiler's messages, all of which the second gives. */
void report(const char *messages);
const char *all_reports(void);
bool wants_color(void);
/* From here on, a signal that would end the command does so only after its clean-up. */
void defer_interrupts(void);
void add_word(word_list *list, const char *word);
void add_words(word_list *list, const word_list *more);
#define ADD(list, ...)                                        \
  add_words(list, &(word_list){(const char *[]){__VA_ARGS__}, \
                               sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})
/* Leaves out empty words. */
word_list split(const char *text, const char *separators);
/* Spaces separate the `words`. */
bool is_one_of(const char *word, const char *words);
bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
/* A file's name without its folder and its extension. */
const char *stem_of(const char *path);
/* Spelled so that a compiler does not take it for a file of options. */
const char *as_operand(const char *path);
/* The caller frees it. */
ccu_bytes read_or_die(const char *path);
/* Empty for a file that cannot be read. */
const char *text_of(const char *path);
/* Without links or dots. It need not exist. */
const char *real_path(const char *path);
/* A path in the installation, given relative to the command's own folder. */
const char *installed(const char *relative);
/* The real folder that holds ccuda/, which a build tree only links to. */
const char *include_folder(void);

#endif
