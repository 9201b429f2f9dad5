/* The llama example on a tiny model, and its tokenizer alone. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "llama/tokenizer.h"
#include "support/workspace.h"
#include "tiny_llama.h"

#define llama(...) run(EXAMPLE, "model", __VA_ARGS__)
#define PROMPT "hello world, 12 times over: é"

static const tiny_llama usual = {"BF16"};

/* Replaces the first `old` in a file of text. */
static void edit(const char *path, const char *old, const char *new) {
  const char *before = read_file(path), *place = strstr(before, old);
  assert_non_null(place);
  char *after;
  assert_true(
      asprintf(&after, "%.*s%s%s", (int)(place - before), before, new, place + strlen(old)) > 0);
  write_file(path, after);
  free(after);
}

typedef struct answer {
  int tokens[MOST_REFERENCE_TOKENS];
  size_t prompt, count;
  float logits[MOST_REFERENCE_TOKENS][VOCABULARY]; /* that gave each token after the prompt */
} answer;

/* The answer lasts until the next. */
#define ask(...) answer_of(llama("--ids", "--logits", "logits", __VA_ARGS__))
static const answer *answer_of(int status) {
  static answer a;
  assert_succeeds(status);
  a.count = 0;
  char *rest = (char *)output;
  for (int line = 0; line < 2; line++) {
    a.prompt = a.count;
    do a.tokens[a.count++] = (int)strtol(rest, &rest, 10);
    while (*rest == ' ' && a.count < MOST_REFERENCE_TOKENS);
  }
  FILE *file = fopen("logits", "rb");
  assert_non_null(file);
  assert_int_equal(fread(a.logits, sizeof *a.logits, COUNT(a.logits), file), a.count - a.prompt);
  fclose(file);
  remove("logits");
  return &a;
}

/* How many tokens were likelier than new token i. */
static int rank_of(const answer *a, size_t i) {
  int rank = 0;
  for (int t = 0; t < VOCABULARY; t++)
    rank += a->logits[i][t] > a->logits[i][a->tokens[a->prompt + i]];
  return rank;
}

/* The size of the logits' error, over their own size. */
static double error_of(tiny_llama model, const answer *a) {
  static double want[MOST_REFERENCE_TOKENS][VOCABULARY];
  reference_logits(model, a->tokens, a->count, want);
  double errors = 0, squares = 0;
  for (size_t i = 0; i < a->count - a->prompt; i++) {
    for (int t = 0; t < VOCABULARY; t++) {
      errors += pow(a->logits[i][t] - want[a->prompt - 1 + i][t], 2);
      squares += pow(want[a->prompt - 1 + i][t], 2);
    }
  }
  return sqrt(errors / squares);
}

TEST(logits_agree_with_the_reference) {
  static const tiny_llama models[] = {{"BF16", .tied = true},
                                      {"F16", .sharded = true, .rope = LLAMA3_ROPE},
                                      {"F32", .rope = LINEAR_ROPE}};
  for (const tiny_llama *model = models; model < models + COUNT(models); model++) {
    write_tiny_llama(*model);
    const answer *a = ask(PROMPT);
    assert_int_equal(a->count, 64);
    assert_holds(output, "a second, and stopped at the limit");
    assert_near(error_of(*model, a), 0, strcmp(model->dtype, "F16") ? 0.025 : 0.004);
    for (size_t i = 0; i < a->count - a->prompt; i++) assert_int_equal(rank_of(a, i), 0);
  }
}

TEST(quantized_weights_stay_near) {
  for (int tied = 0; tied < 2; tied++) {
    const tiny_llama model = {"BF16", .tied = tied};
    write_tiny_llama(model);
    const double fine = error_of(model, ask("--bits", "8", PROMPT)),
                 coarse = error_of(model, ask("--bits", "4", PROMPT));
    assert_near(fine, 0, 0.04);
    assert_near(coarse, 0, 0.4);
    assert_true(coarse > 3 * fine);
  }
}

TEST(sampling_follows_its_options) {
  write_tiny_llama(usual);
  const answer first = *ask("--temperature", "2", "--top-k", "3", "--seed", "1", PROMPT);
  int seen = 0;
  for (size_t i = 0; i < first.count - first.prompt; i++) {
    assert_in_range(rank_of(&first, i), 0, 2);
    seen |= 1 << rank_of(&first, i);
  }
  assert_int_equal(seen, 7);
  assert_near(error_of(usual, &first), 0, 0.025);
  const answer *a = ask("--temperature", "2", "--top-k", "3", "--seed", "1", PROMPT);
  assert_memory_equal(a->tokens, first.tokens, sizeof first.tokens);
  a = ask("--temperature", "2", "--top-k", "3", "--seed", "2", PROMPT);
  assert_memory_not_equal(a->tokens, first.tokens, sizeof first.tokens);
  a = ask("--temperature", "2", "--top-p", "0.001", PROMPT);
  for (size_t i = 0; i < a->count - a->prompt; i++) assert_int_equal(rank_of(a, i), 0);
}

/* What the tokens print. It lasts until the next call. */
static const char *printed(const int *tokens, size_t count) {
  static char bytes[1000];
  memset(bytes, 0, sizeof bytes);
  FILE *out = fmemopen(bytes, sizeof bytes, "w");
  tokenizer *t = tokenizer_open("model");
  for (size_t i = 0; i < count; i++) print_token(t, tokens[i], out);
  finish_text(t, out);
  tokenizer_close(t);
  fclose(out);
  return bytes;
}

TEST(the_text_stops_at_any_end_token) {
  write_tiny_llama(usual);
  const answer a = *ask("--tokens", "6", PROMPT);
  assert_int_equal(a.count, a.prompt + 6);
  const int *new = a.tokens + a.prompt;
  size_t before_end = 0;
  while (new[before_end] != new[5]) before_end++;
  char ends[100];
  snprintf(ends, sizeof ends, "\xef\xbb\xbf{\"eos_token_id\": [1000, %d]}\r\n", new[5]);
  write_file("model/generation_config.json", ends);
  assert_succeeds(shell("printf '" PROMPT "' | '" EXAMPLE "' model - >text"));
  assert_null(strstr(output, "limit"));
  char want[1100];
  snprintf(want, sizeof want, "%s\n", printed(new, before_end));
  assert_string_equal(read_file("text"), want);
}

#define LIST(...) (const int[]){__VA_ARGS__}, COUNT(((const int[]){__VA_ARGS__}))

static void assert_tokens(const char *input, const int *want, size_t count) {
  tokenizer *t = tokenizer_open("model");
  const token_list got = tokenize(t, (text){input, strlen(input)});
  assert_int_equal(got.count, count);
  for (size_t i = 0; i < count; i++) assert_int_equal(got.ids[i], want[i]);
  free(got.ids);
  tokenizer_close(t);
}

TEST(byte_level_tokens) {
  write_tiny_llama(usual);
  assert_tokens("hello world wlll", LIST(BEGIN, HELL, 'o', WORLD, SPACE_W, LL, 'l'));
  assert_tokens("a   w12312  ", LIST(BEGIN, 'a', TWO_SPACES, SPACE_W, ONE_TWO, '3', ONE_TWO, 260));
  assert_tokens("é<end<end 日><b\x7f", LIST(BEGIN, 0xc3, 0xa9, END, END_OF_TURN, '<', 'b', 0x7f));
  assert_tokens("  \u180e", LIST(BEGIN, ' ', ' ', 0xe1, 0xa0, 0x8e));
  assert_string_equal(printed(LIST(BEGIN, HELL, WORLD, 0xe6, 0x97, 0xa5, END_OF_TURN, 270, '\n')),
                      "hell world日<end 日>\n");
  assert_string_equal(printed(LIST(0xe6, 0x97, 'a', 0x80, 0xed, 0xa0, 0xc2, 0xad, 0xf0, 0x9f)),
                      "\ufffda\ufffd\ufffd\ufffd\u00ad\ufffd");
  edit("model/tokenizer.json", "[{\"type\": \"Split\"",
       "[{\"type\": \"Digits\", \"individual_digits\": true}, {\"type\": \"Split\"");
  assert_tokens("12", LIST(BEGIN, '1', '2'));
}

TEST(tokens_with_bytes_to_fall_back_on) {
  write_file(
      "model/tokenizer.json",
      "{\"model\": {\"byte_fallback\": true, \"fuse_unk\": true, \"unk_token\": \"<unk>\","
      " \"vocab\": {\"<unk>\": 0, \"<s>\": 1, \"<0xC3>\": 2, \"<0xA9>\": 3, \"▁\": 4,"
      " \"a\": 5, \"▁a\": 6, \"aa\": 7, \"▁▁\": 8}, \"merges\": [\"a a\", \"▁ a\", \"▁ ▁\"]},"
      " \"added_tokens\": [{\"id\": 1, \"content\": \"<s>\", \"special\": true}],"
      " \"normalizer\": {\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Prepend\","
      " \"prepend\": \"▁\"}, {\"type\": \"Replace\", \"pattern\": {\"String\": \" \"},"
      " \"content\": \"▁\"}]}, \"decoder\": {\"type\": \"Sequence\", \"decoders\":"
      " [{\"type\": \"Metaspace\"}, {\"type\": \"ByteFallback\"}]}}");
  assert_tokens("a aaa   aé日本<s>a", LIST(6, 4, 7, 5, 8, 6, 2, 3, 0, 1, 6));
  assert_tokens(" a", LIST(4, 6));
  assert_string_equal(printed(LIST(1, 6, 8, 2, 3, 2)), " a  é\ufffd");
  edit("model/tokenizer.json", "\"normalizer\"",
       "\"pre_tokenizer\": {\"type\": \"Metaspace\", \"replacement\": \"▁\","
       " \"prepend_scheme\": \"first\", \"split\": false}, \"unused\"");
  assert_tokens(" a", LIST(6));
  assert_tokens("a<s>a", LIST(6, 1, 5));
}

TEST(what_is_not_supported_is_named) {
  static const char *const cases[][4] = {
      {"model/config.json", "LlamaFor", "MambaFor", "is [\"MambaForCausalLM\"], but only Llama"},
      {"model/config.json", "\"llama\"", "\"qwen2\"", "model_type is \"qwen2\""},
      {"model/config.json", "silu", "gelu", "hidden_act is \"gelu\""},
      {"model/config.json", "false", "true", "mlp_bias is true"},
      {"model/config.json", "null", "{\"type\": \"yarn\"}", "type is \"yarn\""},
      {"model/config.json", "{", "{\"quantization_config\": {},", "quantization_config is"},
      {"model/config.json", "hidden_size", "size", "hidden_size is missing"},
      {"model/config.json", "192", "192.5", "is 192.5, but must be a whole number"},
      {"model/config.json", "192", "128", "gate_proj.weight is 192 x 64, but"},
      {"model/config.json", "\"head_dim\": 32", "\"head_dim\": 100", "size is 100"},
      {"model/config.json", "layers\": 2", "layers\": 3", "lack the tensor model.layers.2."},
      {"model/config.json", "layers\": 2", "layers\": 1", "has the tensor model.layers.1."},
      {"model/config.json", "272", "260", "the token 263, but the model has only 260"},
      {"model/config.json", "}", "", "config.json is truncated"},
      {"model/config.json", ",", ";", "config.json:1: not valid JSON"},
      {"model/tokenizer.json", "BPE", "Unigram", "type is \"Unigram\""},
      {"model/tokenizer.json", "null", "{\"type\": \"NFC\"}", "NFC"},
      {"model/tokenizer.json", "Isolated", "Removed", "behavior is \"Removed\""},
      {"model/tokenizer.json", "lstrip\": false", "lstrip\": true", "lstrip is true"},
      {"model/tokenizer.json", "{1,3}", "{1,3}+", "not supported, from {1,3}+"},
      {"model/tokenizer.json", "l l", "l x", "the vocabulary lacks"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    write_tiny_llama(usual);
    edit(cases[i][0], cases[i][1], cases[i][2]);
    assert_fails(llama(PROMPT), cases[i][3]);
  }
  write_tiny_llama((tiny_llama){"I16"});
  assert_fails(llama(PROMPT), "holds I16");
}

TEST(damaged_weights_are_named) {
  static const char file[] = "model/part-2.safetensors";
  write_tiny_llama((tiny_llama){"BF16", .sharded = true});
  assert_succeeds(shell("head -c 2 /dev/zero | tr '\\0' '\\377' | dd of=model/part-2.safetensors "
                        "bs=1 seek=$(($(stat -c %s model/part-2.safetensors) - 2)) conv=notrunc"));
  assert_fails(llama(PROMPT), "the logits hold NaN");
  static const off_t sizes[] = {100000, 100, 5};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    assert_int_equal(truncate(file, sizes[i]), 0);
    assert_fails(llama(PROMPT), "part-2.safetensors is truncated");
  }
  write_file(file, "version https://git-lfs.github.com/spec/v1\n");
  assert_fails(llama(PROMPT), "git lfs pull");
  write_file(file, "<html>Not found</html>");
  assert_fails(llama(PROMPT), "is not a safetensors file");
  remove(file);
  assert_fails(llama(PROMPT), "part-2.safetensors: No such file");
  remove("model/model.safetensors.index.json");
  assert_fails(llama(PROMPT), "has neither model.safetensors");
}

TEST(bad_arguments_are_named) {
  write_tiny_llama(usual);
  char long_prompt[64] = {0};
  memset(long_prompt, 'x', 62);
  assert_int_equal(ask(long_prompt)->count, 64);
  long_prompt[62] = 'x';
  assert_fails(llama(long_prompt), "the prompt has 64 tokens, but the model's context holds 64");
  assert_fails(llama(""), "the prompt is empty");
  assert_fails(llama("caf\xe9"), "not UTF-8: byte 4");
  assert_fails(llama("two", "words"), "Put quotes");
  assert_fails(llama("--top-k", "5", PROMPT), "need a --temperature");
  assert_fails(llama("--temperature", "0,7", PROMPT), "--temperature must be a number");
  assert_fails(llama("--bits", "6", PROMPT), "--bits must be 8 or 4");
  assert_fails(llama("--logits", "model/config.json", PROMPT), "File exists");
  assert_fails(run(EXAMPLE, "absent", PROMPT), "absent/config.json: No such file");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(logits_agree_with_the_reference),
      workspace_test(quantized_weights_stay_near),
      workspace_test(sampling_follows_its_options),
      workspace_test(the_text_stops_at_any_end_token),
      workspace_test(byte_level_tokens),
      workspace_test(tokens_with_bytes_to_fall_back_on),
      workspace_test(what_is_not_supported_is_named),
      workspace_test(damaged_weights_are_named),
      workspace_test(bad_arguments_are_named),
  };
  setenv("CCUDA_BACKEND", "cpu", 1);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
