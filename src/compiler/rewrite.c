#include "compiler/rewrite.h"

#include <string.h>

static void blank(ccu_build *build, ccu_token *token) {
  token->replacement = ccu_format(build, "%*s", (int)token->length, "");
}

/* The token that closes the bracket `open`, or NULL. */
static ccu_token *closing(ccu_token *open, const char *opener, const char *closer) {
  int depth = 0;
  for (ccu_token *token = open; token->length; token++) {
    depth += ccu_token_is(token, opener) - ccu_token_is(token, closer);
    if (!depth) return token;
  }
  return NULL;
}

static void drop_linkage(ccu_build *build, ccu_token *keyword) {
  blank(build, keyword + 1);
  if (!ccu_token_is(keyword + 2, "{")) return;
  ccu_token *close = closing(keyword + 2, "{", "}");
  if (!close) return;
  blank(build, keyword);
  blank(build, keyword + 2);
  blank(build, close);
}

const char *ccu_shared_spellings(ccu_build *build, const ccu_tokens *files, size_t file_count) {
  ccu_text words = {.build = build};
  ccu_text_add(&words, " __shared__ ");
  CCU_EACH (file, files, file_count) {
    CCU_EACH (token, file->items, file->count) {
      if (ccu_token_is(token, "define") && ccu_token_is(token + 2, "__shared__") &&
          !token[2].starts_line && token[3].starts_line)
        ccu_text_printf(&words, "%.*s ", (int)token[1].length, token[1].text);
    }
  }
  return words.data;
}

static bool is_character(const ccu_token *token) {
  return *token->text == '\'' && token->length > 2 &&
         (token->length == 3 || token->text[1] == '\\');
}

void ccu_rewrite_cuda_spellings(ccu_build *build, ccu_tokens *tokens, const char *shared) {
  ccu_token *storage = NULL; /* the `extern` or `static` of the declaration so far */
  bool in_directive = false;
  CCU_EACH (token, tokens->items, tokens->count) {
    if ((token->starts_line && in_directive) || ccu_token_is_one_of(token, " ; { } "))
      storage = NULL;
    if (token->starts_line) in_directive = ccu_token_is(token, "#");
    if (ccu_token_is_one_of(token, " extern static ")) storage = token;
    else if (ccu_token_is_one_of(token + 1, " extern static ") && !token[1].starts_line)
      storage = token + 1;

    if (ccu_token_is(token, "extern") && ccu_token_is(token + 1, "\"C\""))
      drop_linkage(build, token);
    if (storage && ccu_token_is(storage, "extern") && ccu_token_is_one_of(token, shared))
      token->replacement = "__dshared_";
    if (storage && ccu_token_is(storage, "static") && ccu_token_is(token, "__global__"))
      blank(build, storage);
    if (ccu_token_is(token, "sizeof") && ccu_token_is(token + 1, "(") && is_character(token + 2) &&
        ccu_token_is(token + 3, ")"))
      token[2].replacement = "char";
  }
}

void ccu_rewrite_inline_ptx(ccu_tokens *tokens) {
  static const char qualifiers[] = " volatile __volatile__ __volatile inline goto ";
  CCU_EACH (token, tokens->items, tokens->count) {
    if (!ccu_token_is_one_of(token, " asm __asm __asm__ ")) continue;
    ccu_token *open = token + 1;
    while (ccu_token_is_one_of(open, qualifiers)) open++;
    if (!ccu_token_is(open, "(")) continue;
    const bool is_empty = ccu_token_is(open + 1, "\"\"") && ccu_token_is_one_of(open + 2, " : ) ");
    token->replacement = is_empty ? "CCU_EMPTY_ASM" : "CCU_INLINE_PTX";
    for (ccu_token *qualifier = token + 1; qualifier < open; qualifier++)
      qualifier->replacement = "";
  }
}

static bool is_mentioned(ccu_build *build, const ccu_token *token, const char *complaints) {
  return strstr(complaints, ccu_format(build, "%s:%u:", token->where.file, token->where.line)) !=
         NULL;
}

static void fold_brackets(ccu_token *open) {
  ccu_token *close = closing(open, "[", "]");
  if (!close || close == open + 1 ||
      ccu_token_is_one_of(open + 1, " [ * static const restrict __restrict__ "))
    return;
  open->replacement = "[CCU_FOLD(";
  close->replacement = ")]";
}

static void fold_rest_of_line(ccu_build *build, ccu_token *keyword) {
  ccu_token *last = keyword;
  while (!last[1].starts_line) last++;
  if (last == keyword) return;
  keyword->replacement = "unroll CCU_FOLD(";
  last->replacement = ccu_format(build, "%.*s)", (int)last->length, last->text);
}

void ccu_rewrite_constant_sizes(ccu_build *build, ccu_tokens *tokens, const char *complaints) {
  if (!*complaints) return;
  CCU_EACH (token, tokens->items, tokens->count) {
    ccu_token *next = token + 1;
    const bool follows_name = ccu_token_is_word(token) || ccu_token_is_one_of(token, " ] ) ");
    if (follows_name && ccu_token_is(next, "[") && is_mentioned(build, next, complaints))
      fold_brackets(next);
    if (ccu_token_is(token, "pragma") && ccu_token_is(next, "unroll") &&
        is_mentioned(build, next, complaints))
      fold_rest_of_line(build, next);
  }
}

/* What makes the token C++, or NULL. */
static const char *cplusplus_feature(ccu_build *build, const ccu_token *token) {
  if (ccu_token_is_one_of(token, " template namespace class using operator new delete typename "
                                 "static_cast reinterpret_cast const_cast decltype "))
    return ccu_format(build, "'%.*s'", (int)token->length, token->text);
  if (ccu_starts_with(token->text, "<<<")) return "a launch with <<< >>>";
  if (ccu_token_is_word(token) && ccu_starts_with(token[1].text, "::") &&
      ccu_token_is_word(token + 3))
    return "'::'";
  if (ccu_token_is_one_of(token, " char short int long unsigned float double auto ") &&
      ccu_token_is(token + 1, "&"))
    return "a reference";
  return NULL;
}

void ccu_note_cplusplus(ccu_build *build, const ccu_tokens *tokens, const char *complaints) {
  CCU_EACH (token, tokens->items, tokens->count) {
    const char *feature = cplusplus_feature(build, token);
    if (!feature || !is_mentioned(build, token, complaints)) continue;
    ccu_build_say(build, token->where, "note",
                  "%s is C++; kernels are written in the C subset of CUDA", feature);
    return;
  }
}
