/* tokenizer.json describes a pipeline, which is read here into a list of steps:
 *
 *   added tokens, normalizer, added tokens that are normalized, pre-tokenizer
 *
 * Each step rewrites a piece of text or splits it, and hands the results to the next. What comes
 * out of the last are words, which bpe.c turns into tokens. The file has three parts: running the
 * steps, reading them, and printing tokens. */
#include "tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "../example.h"

enum { MOST_STEPS = 32 };

typedef enum action {
  CUT_OUT_ADDED, /* added tokens, the leftmost and longest first */
  SPLIT,         /* into the matches of `regex`, and what lies between them */
  REPLACE,       /* `from` with `to` */
  PREPEND,       /* `to`, unless the piece starts with `from` */
  SPELL_BYTES,   /* each as a printable character */
} action;

typedef struct step {
  action action;
  const char *from, *to;
  pcre2_code *regex;
  bool normalized; /* which added tokens */
  bool only_first; /* whether to prepend only at the start of the input */
} step;

typedef struct added_token {
  char *content;
  int32_t id;
  bool normalized;
} added_token;

struct tokenizer {
  path file;
  json root;
  step steps[MOST_STEPS];
  size_t step_count;
  added_token *added;
  size_t added_count;
  bpe *words;
  token_list before, after; /* every text */

  const char **spellings; /* by id; NULL for a token that prints nothing */
  size_t id_count;
  bool byte_level, byte_fallback;
  step unescape; /* REPLACE, for Llama 2's spaces */
  char unfinished[4];
  size_t unfinished_size;
};

static bool starts_with(text piece, const char *start) {
  return piece.size && *piece.bytes == *start && piece.size >= strlen(start) &&
         !memcmp(piece.bytes, start, strlen(start));
}

/* The character that byte-level BPE writes for a byte: itself if it is printable in Latin-1, and
 * otherwise the next free one from U+0100. */
static unsigned spelling_of(unsigned char byte) {
  return byte <= 0x20                   ? 0x100u + byte
         : byte >= 0x7f && byte <= 0xa0 ? 0x121u + byte - 0x7f
         : byte == 0xad                 ? 0x143u
                                        : byte;
}

/* The result of a step that does not split. The caller frees it. */
static char *rewrite(const step *s, text piece, bool is_first, size_t *size) {
  char *result;
  FILE *out = open_memstream(&result, size);
  if (!out) fail("there is no room to rewrite the text");
  if (s->action == PREPEND && (is_first || !s->only_first) &&
      !(s->from && starts_with(piece, s->from)))
    fputs(s->to, out);
  for (size_t i = 0; i < piece.size; i++) {
    const unsigned spelling = spelling_of((unsigned char)piece.bytes[i]);
    if (s->action == REPLACE && starts_with(text_from(piece, i), s->from)) {
      fputs(s->to, out);
      i += strlen(s->from) - 1;
    } else if (s->action == SPELL_BYTES && spelling >= 0x80) {
      fprintf(out, "%c%c", 0xc0 | spelling >> 6, 0x80 | (spelling & 0x3f));
    } else {
      fputc(piece.bytes[i], out);
    }
  }
  if (fclose(out)) fail("there is no room to rewrite the text");
  return result;
}

static void run(const tokenizer *t, const step *s, text piece, bool is_first, token_list *out);

/* Hands the piece's bytes from `start` to `end` to the step after `s`. */
static void hand_on(const tokenizer *t, const step *s, text piece, size_t start, size_t end,
                    bool is_first, token_list *out) {
  run(t, s + 1, (text){piece.bytes + start, end - start}, is_first && !start, out);
}

static const added_token *longest_added(const tokenizer *t, text rest, bool normalized) {
  const added_token *best = NULL;
  for (const added_token *a = t->added; a < t->added + t->added_count; a++)
    if (a->normalized == normalized && starts_with(rest, a->content) &&
        (!best || strlen(a->content) > strlen(best->content)))
      best = a;
  return best;
}

static void cut_out_added(const tokenizer *t, const step *s, text piece, bool is_first,
                          token_list *out) {
  size_t done = 0;
  for (size_t at = 0; at < piece.size;) {
    const added_token *added = longest_added(t, text_from(piece, at), s->normalized);
    if (added) {
      hand_on(t, s, piece, done, at, is_first, out);
      append_token(out, added->id);
      done = at += strlen(added->content);
    } else {
      at++;
    }
  }
  hand_on(t, s, piece, done, piece.size, is_first, out);
}

static void split(const tokenizer *t, const step *s, text piece, bool is_first, token_list *out) {
  pcre2_match_data *match = pcre2_match_data_create(1, NULL);
  size_t done = 0;
  while (done < piece.size) {
    const int found = pcre2_match(s->regex, (PCRE2_SPTR)piece.bytes, piece.size, done,
                                  PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match, NULL);
    if (found == PCRE2_ERROR_NOMATCH) break;
    if (found < 0) fail("%s: a pattern fails on this text: PCRE2's error %d", t->file.text, found);
    const size_t *range = pcre2_get_ovector_pointer(match);
    hand_on(t, s, piece, done, range[0], is_first, out);
    hand_on(t, s, piece, range[0], range[1], is_first, out);
    done = range[1];
  }
  hand_on(t, s, piece, done, piece.size, is_first, out);
  pcre2_match_data_free(match);
}

static void run(const tokenizer *t, const step *s, text piece, bool is_first, token_list *out) {
  if (!piece.size) return;
  if (s == t->steps + t->step_count) {
    bpe_encode(t->words, piece, out);
  } else if (s->action == CUT_OUT_ADDED) {
    cut_out_added(t, s, piece, is_first, out);
  } else if (s->action == SPLIT) {
    split(t, s, piece, is_first, out);
  } else {
    size_t size;
    char *rewritten = rewrite(s, piece, is_first, &size);
    run(t, s + 1, (text){rewritten, size}, is_first, out);
    free(rewritten);
  }
}

token_list tokenize(const tokenizer *t, text input) {
  bool whole;
  for (size_t at = 0, size; at < input.size; at += size) {
    size = first_character(text_from(input, at), &whole);
    if (!whole) fail("the text is not UTF-8: byte %zu starts no character", at + 1);
  }
  token_list out = {0};
  for (size_t i = 0; i < t->before.count; i++) append_token(&out, t->before.ids[i]);
  run(t, t->steps, input, true, &out);
  for (size_t i = 0; i < t->after.count; i++) append_token(&out, t->after.ids[i]);
  return out;
}

/* ---- Reading the file ---- */

static void add_step(tokenizer *t, step s) {
  if (t->step_count == MOST_STEPS) fail("%s has over %d steps", t->file.text, MOST_STEPS);
  t->steps[t->step_count++] = s;
}

/* The patterns are written for Oniguruma. PCRE2's \s also takes U+180E, so it is spelled out.
 * Nested classes, && and {1,3}+ mean something else to PCRE2, so they are refused. */
static void add_split(tokenizer *t, const char *pattern) {
  static const char spaces[] = "\\t-\\r\\x{85}\\p{Z}";
  char *spelled = zeroed(strlen(pattern) + 1, sizeof spaces), *end = spelled;
  bool in_class = false;
  for (const char *c = pattern; *c; c++) {
    if (in_class ? *c == '[' || !strncmp(c, "&&", 2)
                 : *c == '{' && !strncmp(c + 1 + strspn(c + 1, "0123456789,"), "}+", 2))
      fail("%s: the pattern %s is not supported, from %s on", t->file.text, pattern, c);
    if (c[0] == '\\' && (c[1] == 's' || (c[1] == 'S' && !in_class))) {
      end += sprintf(end, in_class ? "%s" : c[1] == 's' ? "[%s]" : "[^%s]", spaces);
      c++;
    } else {
      if (*c == '[' || *c == ']') in_class = *c == '[';
      if (c[0] == '\\' && c[1]) *end++ = *c++;
      *end++ = *c;
    }
  }
  int error;
  size_t offset;
  pcre2_code *regex = pcre2_compile((PCRE2_SPTR)spelled, PCRE2_ZERO_TERMINATED,
                                    PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE, &error, &offset, NULL);
  free(spelled);
  if (!regex) {
    PCRE2_UCHAR why[200];
    pcre2_get_error_message(error, why, sizeof why);
    fail("%s: the pattern %s is not supported: %s", t->file.text, pattern, why);
  }
  add_step(t, (step){SPLIT, .regex = regex});
}

static const char *filled_text_of(json field) {
  if (!*text_of(field)) reject(field, "must not be empty");
  return text_of(field);
}

static step replacement_of(json part) {
  const json pattern = member(part, "pattern");
  require_off(member(pattern, "Regex"));
  return (step){REPLACE, filled_text_of(member(pattern, "String")),
                text_of(member(part, "content"))};
}

static bool is_a(json part, const char *type) { return text_is(member(part, "type"), type); }

/* Each of these reads one part of the pipeline, and says whether it knows its type. */
typedef bool part_reader(tokenizer *t, json part);

static bool read_normalizer(tokenizer *t, json part) {
  if (is_a(part, "Prepend")) add_step(t, (step){PREPEND, .to = text_of(member(part, "prepend"))});
  else if (is_a(part, "Replace")) add_step(t, replacement_of(part));
  else return false;
  return true;
}

static void read_metaspace(tokenizer *t, json part) {
  const json mark = member(part, "replacement"), scheme = member(part, "prepend_scheme");
  if (!text_is(mark, "▁")) reject(mark, "only \"▁\" is supported");
  add_step(t, (step){REPLACE, " ", "▁"});
  if (flag_or(member(part, "add_prefix_space"), true) && !text_is(scheme, "never"))
    add_step(t, (step){PREPEND, "▁", "▁", .only_first = text_is(scheme, "first")});
  if (flag_or(member(part, "split"), true)) add_split(t, "▁[^▁]*");
}

static bool read_pre_tokenizer(tokenizer *t, json part) {
  if (is_a(part, "Split")) {
    const json behavior = member(part, "behavior");
    if (!text_is(behavior, "Isolated")) reject(behavior, "only \"Isolated\" is supported");
    require_off(member(member(part, "pattern"), "String"));
    add_split(t, text_of(member(member(part, "pattern"), "Regex")));
  } else if (is_a(part, "Digits")) {
    add_split(t, flag_or(member(part, "individual_digits"), false) ? "\\p{N}" : "\\p{N}+");
  } else if (is_a(part, "ByteLevel")) {
    if (flag_or(member(part, "add_prefix_space"), true)) add_step(t, (step){PREPEND, " ", " "});
    if (flag_or(member(part, "use_regex"), true)) /* GPT-2's, which the file does not hold */
      add_split(t,
                "'(?:[stmd]|re|ve|ll)| ?(?:\\p{L}+|\\p{N}+|[^\\s\\p{L}\\p{N}]+)|\\s+(?!\\S)|\\s+");
    add_step(t, (step){SPELL_BYTES});
  } else if (is_a(part, "Metaspace")) {
    read_metaspace(t, part);
  } else {
    return false;
  }
  return true;
}

static bool read_post_processor(tokenizer *t, json part) {
  if (!is_a(part, "TemplateProcessing")) return is_a(part, "ByteLevel"); /* which changes no id */
  const json items = member(part, "single"), specials = member(part, "special_tokens");
  token_list *side = &t->before;
  for (size_t i = 0; i < length_of(items); i++) {
    const json special = member(element(items, i), "SpecialToken");
    if (!special.value) {
      side = &t->after;
      continue;
    }
    const json ids = member(member(specials, text_of(member(special, "id"))), "ids");
    if (!length_of(ids)) reject(special, "special_tokens gives it no ids");
    for (size_t j = 0; j < length_of(ids); j++)
      append_token(side, (int32_t)whole_of(element(ids, j), 0, MOST_TOKEN_ID));
  }
  return true;
}

/* Fuse joins tokens, and Strip trims a whole text's start, which a continuation never has. */
static bool read_decoder(tokenizer *t, json part) {
  if (is_a(part, "ByteLevel")) t->byte_level = true;
  else if (is_a(part, "ByteFallback")) t->byte_fallback = true;
  else if (is_a(part, "Metaspace")) t->unescape = (step){REPLACE, "▁", " "};
  else if (is_a(part, "Replace") && !t->unescape.from) t->unescape = replacement_of(part);
  else return is_a(part, "Fuse") || is_a(part, "Strip");
  return true;
}

/* A part may be absent, or be a sequence whose parts are in its member `list`. */
static void read_parts(tokenizer *t, json part, const char *list, part_reader *reader) {
  if (is_a(part, "Sequence")) {
    const json parts = member(part, list);
    for (size_t i = 0; i < length_of(parts); i++) read_parts(t, element(parts, i), list, reader);
  } else if (part.value && !reader(t, part)) {
    reject(part, "that type is not supported");
  }
}

static void set_spelling(tokenizer *t, json id, const char *spelling) {
  t->spellings[whole_of(id, 0, t->id_count - 1)] = spelling;
}

/* The steps after the first must be the normalizer's. */
static void read_tokens(tokenizer *t, json vocabulary, json list) {
  t->added_count = length_of(list);
  t->added = zeroed(t->added_count + 1, sizeof *t->added);
  t->id_count = 2 * (json_object_size(vocabulary.value) + t->added_count); /* ids may have gaps */
  t->spellings = zeroed(t->id_count, sizeof *t->spellings);
  const char *spelling;
  json_t *id;
  json_object_foreach(vocabulary.value, spelling, id) {
    set_spelling(t, (json){id, vocabulary.file, "an id"}, spelling);
  }
  for (size_t i = 0; i < t->added_count; i++) {
    const json entry = element(list, i);
    require_off(member(entry, "single_word"));
    require_off(member(entry, "lstrip"));
    require_off(member(entry, "rstrip"));
    added_token *a = &t->added[i];
    a->id = (int32_t)whole_of(member(entry, "id"), 0, MOST_TOKEN_ID);
    a->normalized = flag_or(member(entry, "normalized"), false);
    a->content = strdup(filled_text_of(member(entry, "content")));
    for (size_t s = 1, size; a->normalized && s < t->step_count; s++) {
      char *next = rewrite(&t->steps[s], (text){a->content, strlen(a->content)}, true, &size);
      free(a->content);
      a->content = next;
    }
    const bool special = flag_or(member(entry, "special"), false);
    set_spelling(t, member(entry, "id"), special ? NULL : a->content);
  }
}

tokenizer *tokenizer_open(const char *folder) {
  tokenizer *t = zeroed(1, sizeof *t);
  t->file = path_in(folder, "tokenizer.json");
  const json root = t->root = read_json(t->file.text), model = member(root, "model"),
             decoder = member(root, "decoder");
  t->words = bpe_open(model);
  add_step(t, (step){CUT_OUT_ADDED});
  read_parts(t, member(root, "normalizer"), "normalizers", read_normalizer);
  read_tokens(t, member(model, "vocab"), member(root, "added_tokens"));
  add_step(t, (step){CUT_OUT_ADDED, .normalized = true});
  read_parts(t, member(root, "pre_tokenizer"), "pretokenizers", read_pre_tokenizer);
  read_parts(t, member(root, "post_processor"), "processors", read_post_processor);
  read_parts(t, decoder, "decoders", read_decoder);
  if (t->byte_level == !!t->unescape.from)
    reject(decoder, "must have either ByteLevel, or one of Replace and Metaspace");
  return t;
}

void tokenizer_close(tokenizer *t) {
  for (size_t i = 0; i < t->step_count; i++) pcre2_code_free(t->steps[i].regex);
  for (size_t i = 0; i < t->added_count; i++) free(t->added[i].content);
  bpe_close(t->words);
  json_decref(t->root.value);
  free(t->added);
  free(t->before.ids);
  free(t->after.ids);
  free(t->spellings);
  free(t);
}

/* ---- Printing ---- */

static void print_byte(tokenizer *t, char byte, FILE *out) {
  t->unfinished[t->unfinished_size++] = byte;
  while (t->unfinished_size) {
    bool whole;
    const size_t size = first_character((text){t->unfinished, t->unfinished_size}, &whole);
    if (whole) fwrite(t->unfinished, 1, size, out);
    else if (size == t->unfinished_size) return; /* the next byte will tell */
    else fputs("\uFFFD", out);
    memmove(t->unfinished, t->unfinished + size, t->unfinished_size -= size);
  }
}

/* Undoes SPELL_BYTES. An added token may hold other characters, and is then plain text. */
static size_t unspell(const char *spelling, char *bytes) {
  size_t size = 0;
  for (const unsigned char *c = (const unsigned char *)spelling; *c; c++) {
    unsigned character = *c, byte = 0;
    if (*c >= 0x80 && *c < 0xe0) character = (character & 0x1f) << 6 | (*++c & 0x3fu);
    else if (*c >= 0xe0) character = 0;
    while (byte < 256 && spelling_of((unsigned char)byte) != character) byte++;
    if (byte == 256) return (size_t)sprintf(bytes, "%s", spelling);
    bytes[size++] = (char)byte;
  }
  return size;
}

void print_token(tokenizer *t, int32_t id, FILE *out) {
  const char *spelling = (size_t)id < t->id_count ? t->spellings[id] : NULL;
  if (!spelling) return;
  size_t size = strlen(spelling);
  if (t->byte_fallback && size == 6 && !strncmp(spelling, "<0x", 3) && spelling[5] == '>') {
    print_byte(t, (char)strtol(spelling + 3, NULL, 16), out);
    return;
  }
  char *bytes = t->byte_level ? zeroed(size + 1, 1)
                              : rewrite(&t->unescape, (text){spelling, size}, false, &size);
  if (t->byte_level) size = unspell(spelling, bytes);
  for (size_t i = 0; i < size; i++) print_byte(t, bytes[i], out);
  free(bytes);
}

void finish_text(tokenizer *t, FILE *out) {
  if (t->unfinished_size) fputs("\uFFFD", out);
  t->unfinished_size = 0;
}
