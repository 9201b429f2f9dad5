/* Continues a text with a language model of the Llama family, from a Hugging Face folder. `usage`
 * below has the arguments. model.c is the model itself, and the place to start reading. */
#include <getopt.h>
#include <string.h>

#include "../example.h"
#include "config.h"
#include "safetensors.h"
#include "tokenizer.h"

static const char usage[] =
    "usage: llama [OPTIONS] MODEL_FOLDER PROMPT\n"
    "Continues the prompt; a PROMPT of - is read from standard input.\n"
    "  --tokens N       stop after N new tokens (default 256)\n"
    "  --temperature T  sample, instead of taking the likeliest token\n"
    "  --top-k K        sample only from the K likeliest tokens\n"
    "  --top-p P        and only from the likeliest whose probabilities add up to P\n"
    "  --seed N         of the sampling (default 0)\n"
    "  --bits 8|4       quantize the weights while they load\n"
    "  --ids            print the prompt's tokens and the new ones as numbers, a line each\n"
    "  --logits FILE    write each new token's logits to a new file, as 32-bit floats\n";

typedef struct request {
  const char *folder, *prompt, *logits_file;
  size_t new_tokens;
  bool ids;
  llama_options model;
} request;

static float parse_number(const char *name, const char *text, double least, double most) {
  char *rest;
  const double value = strtod(text, &rest);
  if (rest == text || *rest || !(value >= least && value <= most))
    fail("%s must be a number from %g to %g, but is \"%s\"", name, least, most, text);
  return (float)value;
}

static request parse_arguments(int argc, char **argv) {
  static const struct option options[] = {{"tokens", 1, NULL, 'n'}, {"temperature", 1, NULL, 't'},
                                          {"top-k", 1, NULL, 'k'},  {"top-p", 1, NULL, 'p'},
                                          {"seed", 1, NULL, 's'},   {"bits", 1, NULL, 'b'},
                                          {"ids", 0, NULL, 'i'},    {"logits", 1, NULL, 'l'},
                                          {"help", 0, NULL, 'h'},   {0}};
  request r = {.new_tokens = 256};
  ccu_sample_desc *sampling = &r.model.sampling;
  bool help = argc == 1;
  for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    switch (option) {
    case 'n': r.new_tokens = parse_count("--tokens", optarg, 1, INT32_MAX); break;
    case 't': r.model.temperature = parse_number("--temperature", optarg, 0, 100); break;
    case 'k': sampling->top_k = parse_count("--top-k", optarg, 1, INT32_MAX); break;
    case 'p': sampling->top_p = parse_number("--top-p", optarg, 1e-6, 1); break;
    case 's': sampling->seed = parse_count("--seed", optarg, 0, INT64_MAX); break;
    case 'b': r.model.bits = (unsigned)parse_count("--bits", optarg, 4, 8); break;
    case 'i': r.ids = true; break;
    case 'l': r.logits_file = optarg; break;
    case 'h': help = true; break;
    default: fail("%sPut -- before a prompt that starts with a dash.", usage);
    }
  }
  if (help) exit(fputs(usage, stdout) == EOF);
  if (argc - optind != 2) fail("%sPut quotes around a prompt of several words.", usage);
  if (r.model.bits % 4) fail("--bits must be 8 or 4, but is %u", r.model.bits);
  if (r.model.temperature == 0 && (sampling->top_k || sampling->top_p > 0 || sampling->seed))
    fail("--top-k, --top-p and --seed need a --temperature above 0");
  r.folder = argv[optind];
  r.prompt = argv[optind + 1];
  return r;
}

static token_list tokenize_prompt(const char *prompt, const tokenizer *words, const config *c) {
  char *piped = NULL;
  if (!strcmp(prompt, "-")) {
    const ssize_t size = getdelim(&piped, &(size_t){0}, '\0', stdin);
    if (ferror(stdin)) fail("the prompt cannot be read: %s", strerror(errno));
    if (size > 0 && !piped[size - 1]) fail("the prompt is not UTF-8 text: it holds a zero byte");
    prompt = size > 0 ? piped : "";
  }
  if (!*prompt) fail("the prompt is empty");
  const token_list tokens = tokenize(words, (text){prompt, strlen(prompt)});
  free(piped);
  if (!tokens.count) fail("the tokenizer has no token for any character of the prompt");
  if (tokens.count >= c->context)
    fail("the prompt has %zu tokens, but the model's context holds %zu, the new ones included",
         tokens.count, c->context);
  for (size_t i = 0; i < tokens.count; i++)
    if ((size_t)tokens.ids[i] >= c->shape.vocabulary)
      fail("the prompt has the token %d, but the model has only %zu: is tokenizer.json its own?",
           tokens.ids[i], c->shape.vocabulary);
  return tokens;
}

static void read_weight(void *weights, const char *name, ccu_stream stream, ccu_matrix into) {
  safetensors_upload(weights, name, stream, into);
}

static llama load(ccu_device device, const request *r, const config *c) {
  safetensors *weights = safetensors_open(r->folder);
  const bool is_f16 = safetensors_dtype(weights, "model.embed_tokens.weight") == CCU_DTYPE_F16;
  const llama_source source = {read_weight, weights, is_f16 ? CCU_DTYPE_F16 : CCU_DTYPE_BF16,
                               .tied = c->tied && !safetensors_has(weights, "lm_head.weight")};
  const llama m = llama_load(device, &c->shape, source, r->model);
  safetensors_require_all_used(weights, "rotary_emb.inv_freq");
  safetensors_close(weights);
  return m;
}

static void write_logits(const llama *m, FILE *file) {
  float *logits = zeroed(m->logits.len, sizeof *logits);
  must(ccu_download(m->stream, logits, m->logits, m->logits.len));
  if (fwrite(logits, sizeof *logits, m->logits.len, file) != m->logits.len || fflush(file))
    fail("the logits cannot be written: %s", strerror(errno));
  free(logits);
}

static bool holds(token_list list, int32_t token) {
  for (size_t i = 0; i < list.count; i++)
    if (list.ids[i] == token) return true;
  return false;
}

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The device works on the next token while the host prints the last. */
static void generate(ccu_device device, const llama *m, const request *r, token_list prompt,
                     token_list ends, tokenizer *words) {
  FILE *logits = r->logits_file ? fopen(r->logits_file, "wbx") : NULL;
  if (r->logits_file && !logits) fail("%s: %s", r->logits_file, strerror(errno));
  int32_t *chosen;
  ccu_event made;
  must(ccu_host_pointer(&chosen, m->chosen) || ccu_event_create(device, &made, NULL));
  const ccu_graph step = llama_capture_step(m);
  for (size_t i = 0; r->ids && i < prompt.count; i++)
    printf("%d%c", prompt.ids[i], i + 1 < prompt.count ? ' ' : '\n');

  const double start = seconds_now();
  double first = 0, last = 0;
  size_t count = 0;
  bool ended = false;
  llama_read_prompt(m, prompt.ids, prompt.count);
  while (!ended && count < r->new_tokens) {
    if (logits) write_logits(m, logits);
    must(ccu_event_record(m->stream, made));
    if (count + 1 < r->new_tokens) must(ccu_graph_launch(m->stream, step));
    must(ccu_event_sync(made));
    last = seconds_now();
    if (!count) first = last;

    const int32_t token = chosen[prompt.count + count++];
    if (token < 0) fail("the logits hold NaN: the weights are damaged, or overflow their type");
    ended = holds(ends, token);
    if (r->ids) printf(count > 1 ? " %d" : "%d", token);
    else if (!ended) print_token(words, token, stdout);
    if (fflush(stdout)) fail("the text cannot be written: %s", strerror(errno));
  }
  finish_text(words, stdout);
  puts("");
  fflush(stdout);
  if (logits) fclose(logits);

  fprintf(stderr, "%s: read %zu tokens in %.3f s, wrote %zu", info_of(device).name, prompt.count,
          first - start, count);
  if (count > 1) fprintf(stderr, " at %.1f a second", (double)(count - 1) / (last - first));
  fputs(ended ? "\n" : ", and stopped at the limit of --tokens or of the context\n", stderr);
}

int main(int argc, char **argv) {
  request r = parse_arguments(argc, argv);
  const config c = read_config(r.folder);
  tokenizer *words = tokenizer_open(r.folder);
  const token_list prompt = tokenize_prompt(r.prompt, words, &c);
  if (r.new_tokens > c.context - prompt.count) r.new_tokens = c.context - prompt.count;
  r.model.capacity = prompt.count + r.new_tokens;

  ccu_device device = open_device();
  llama m = load(device, &r, &c);
  generate(device, &m, &r, prompt, c.ends, words);

  llama_free(&m);
  tokenizer_close(words);
  free(prompt.ids);
  free(c.ends.ids);
  return finish(&device);
}
