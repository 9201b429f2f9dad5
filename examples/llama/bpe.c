/* A word starts as one token for each character. Then, while some neighbors have a rule that merges
 * them, the pair with the earliest rule is merged, leftmost first. A word can be a whole prompt, so
 * the pairs wait in a heap. */
#include "bpe.h"

#include <string.h>

#include "../example.h"

enum { NO_TOKEN = -1 };

typedef struct rule {
  int32_t left, right, merged;
  size_t rank;
} rule;

struct bpe {
  json vocabulary;
  rule *rules; /* sorted by their pairs */
  size_t rule_count;
  int32_t unknown;
  bool byte_fallback, fuse_unknown, whole_words;
};

void append_token(token_list *list, int32_t id) {
  if (list->count == list->room) {
    list->room = 2 * list->room + 16;
    int32_t *more = realloc(list->ids, list->room * sizeof *more);
    if (!more) fail("there is no room for %zu tokens", list->room);
    list->ids = more;
  }
  list->ids[list->count++] = id;
}

static int32_t id_of(const bpe *b, const char *bytes, size_t size) {
  json_t *id = json_object_getn(b->vocabulary.value, bytes, size);
  if (!id) return NO_TOKEN;
  return (int32_t)whole_of((json){id, b->vocabulary.file, "an id"}, 0, MOST_TOKEN_ID);
}

static int by_pair(const void *one, const void *other) {
  const rule *a = one, *b = other;
  return a->left != b->left ? a->left - b->left : a->right - b->right;
}

/* Older files have "a b", and newer ones ["a", "b"]. */
static rule read_rule(const bpe *b, json merge, size_t rank) {
  const bool is_list = json_is_array(merge.value);
  const char *left = text_of(is_list ? element(merge, 0) : merge);
  const size_t left_size = is_list ? strlen(left) : strcspn(left, " ");
  if (!is_list && !left[left_size]) reject(merge, "must be two tokens");
  const char *right = is_list ? text_of(element(merge, 1)) : left + left_size + 1;
  const size_t size = left_size + strlen(right);
  char *both = zeroed(size + 1, 1);
  snprintf(both, size + 1, "%.*s%s", (int)left_size, left, right);
  const rule made = {id_of(b, left, left_size), id_of(b, right, strlen(right)),
                     id_of(b, both, size), rank};
  free(both);
  if (made.left == NO_TOKEN || made.right == NO_TOKEN || made.merged == NO_TOKEN)
    reject(merge, "the vocabulary lacks one of its tokens");
  return made;
}

bpe *bpe_open(json model) {
  const json type = member(model, "type"), merges = member(model, "merges"),
             unknown = member(model, "unk_token");
  if (type.value && !text_is(type, "BPE")) reject(type, "only BPE is supported");
  require_off(member(model, "dropout"));
  require_off(member(model, "continuing_subword_prefix"));
  require_off(member(model, "end_of_word_suffix"));
  bpe *b = zeroed(1, sizeof *b);
  *b = (bpe){.vocabulary = member(model, "vocab"),
             .rule_count = length_of(merges),
             .byte_fallback = flag_or(member(model, "byte_fallback"), false),
             .fuse_unknown = flag_or(member(model, "fuse_unk"), false),
             .whole_words = flag_or(member(model, "ignore_merges"), false)};
  if (!json_object_size(b->vocabulary.value)) reject(b->vocabulary, "must give each token's id");
  if (!merges.value) reject(merges, "only BPE, which has merges, is supported");
  b->unknown = unknown.value ? id_of(b, text_of(unknown), strlen(text_of(unknown))) : NO_TOKEN;
  b->rules = zeroed(b->rule_count + 1, sizeof *b->rules);
  for (size_t i = 0; i < b->rule_count; i++) b->rules[i] = read_rule(b, element(merges, i), i);
  qsort(b->rules, b->rule_count, sizeof *b->rules, by_pair);
  return b;
}

void bpe_close(bpe *b) {
  free(b->rules);
  free(b);
}

/* Appends a token such as <0xE2> for each byte, if the vocabulary has them all. */
static bool append_bytes(const bpe *b, text character, token_list *out) {
  const size_t before = out->count;
  for (size_t i = 0; i < character.size; i++) {
    char name[8];
    snprintf(name, sizeof name, "<0x%02X>", (unsigned char)character.bytes[i]);
    const int32_t id = id_of(b, name, strlen(name));
    if (id == NO_TOKEN) {
      out->count = before;
      return false;
    }
    append_token(out, id);
  }
  return true;
}

/* As in Hugging Face's tokenizers, a character that has no token of any kind is left out. */
static void append_characters(const bpe *b, text word, token_list *out) {
  bool after_unknown = false, whole;
  for (size_t size; word.size; word = text_from(word, size)) {
    size = first_character(word, &whole);
    const int32_t id = id_of(b, word.bytes, size);
    if (id != NO_TOKEN) append_token(out, id);
    const bool known =
        id != NO_TOKEN || (b->byte_fallback && append_bytes(b, (text){word.bytes, size}, out));
    if (!known && b->unknown != NO_TOKEN && !(after_unknown && b->fuse_unknown))
      append_token(out, b->unknown);
    after_unknown = !known;
  }
}

/* A rule that applied to the token at `place` and the next one, when it was put in the heap. */
typedef struct pair {
  const rule *rule;
  size_t place;
} pair;

/* A word's tokens, as a linked list in which a merge leaves NO_TOKEN behind. */
typedef struct chain {
  int32_t *ids;
  size_t count, *next, *previous; /* past either end they give `count` or more */
  pair *heap;
  size_t waiting;
} chain;

static bool goes_first(pair a, pair b) {
  return a.rule->rank != b.rule->rank ? a.rule->rank < b.rule->rank : a.place < b.place;
}

static void offer_pair(const bpe *b, chain *c, size_t place) {
  if (place >= c->count || c->next[place] >= c->count) return;
  const rule key = {c->ids[place], c->ids[c->next[place]]};
  const pair offered = {bsearch(&key, b->rules, b->rule_count, sizeof key, by_pair), place};
  if (!offered.rule) return;
  size_t at = c->waiting++;
  for (; at && goes_first(offered, c->heap[(at - 1) / 2]); at = (at - 1) / 2)
    c->heap[at] = c->heap[(at - 1) / 2];
  c->heap[at] = offered;
}

static pair take_pair(chain *c) {
  const pair first = c->heap[0], last = c->heap[--c->waiting];
  size_t at = 0;
  for (size_t child; (child = 2 * at + 1) < c->waiting; at = child) {
    if (child + 1 < c->waiting && goes_first(c->heap[child + 1], c->heap[child])) child++;
    if (!goes_first(c->heap[child], last)) break;
    c->heap[at] = c->heap[child];
  }
  c->heap[at] = last;
  return first;
}

static void merge_all(const bpe *b, int32_t *ids, size_t count) {
  chain c = {ids, count, zeroed(count + 1, sizeof *c.next), zeroed(count + 1, sizeof *c.previous),
             zeroed(2 * count, sizeof *c.heap)};
  for (size_t i = 0; i < count; i++) {
    c.next[i] = i + 1;
    c.previous[i] = i - 1;
    offer_pair(b, &c, i);
  }
  while (c.waiting) {
    const pair p = take_pair(&c);
    const size_t right = c.next[p.place];
    if (right == count || ids[p.place] != p.rule->left || ids[right] != p.rule->right) continue;
    ids[p.place] = p.rule->merged;
    ids[right] = NO_TOKEN;
    c.next[p.place] = c.next[right];
    c.previous[c.next[right]] = p.place;
    offer_pair(b, &c, c.previous[p.place]);
    offer_pair(b, &c, p.place);
  }
  free(c.next);
  free(c.previous);
  free(c.heap);
}

void bpe_encode(const bpe *b, text word, token_list *out) {
  const int32_t whole = b->whole_words ? id_of(b, word.bytes, word.size) : NO_TOKEN;
  if (whole != NO_TOKEN) {
    append_token(out, whole);
    return;
  }
  token_list parts = {0};
  append_characters(b, word, &parts);
  if (parts.count > 1) merge_all(b, parts.ids, parts.count);
  for (size_t i = 0; i < parts.count; i++)
    if (parts.ids[i] != NO_TOKEN) append_token(out, parts.ids[i]);
  free(parts.ids);
}
