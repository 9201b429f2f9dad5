/* The few spellings of CUDA that no C macro can give their meaning. Lines never move. */
#ifndef CCU_COMPILER_REWRITE_H
#define CCU_COMPILER_REWRITE_H

#include "compiler/tokens.h"

/* A list for ccu_token_is_one_of: __shared__, and the macros that stand for just that. */
const char *ccu_shared_spellings(ccu_build *build, const ccu_tokens *files, size_t file_count);

/* extern "C", extern __shared__, static __global__, and the size of a character literal. */
void ccu_rewrite_cuda_spellings(ccu_build *build, ccu_tokens *tokens, const char *shared);

/* Turns inline PTX into a marker, since the CPU's compiler would reject its constraints. */
void ccu_rewrite_inline_ptx(ccu_tokens *tokens);

/* C++ takes a `const int` for a constant and C does not. On the lines that `complaints` mention,
 * this makes clang fold array sizes and unroll counts. */
void ccu_rewrite_constant_sizes(ccu_build *build, ccu_tokens *tokens, const char *complaints);

/* Logs a note if a line that `complaints` mention holds C++. */
void ccu_note_cplusplus(ccu_build *build, const ccu_tokens *tokens, const char *complaints);

#endif
