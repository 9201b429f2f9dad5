#include "config.h"

#include <string.h>

#include "../example.h"

enum { MOST_SIZE = 1 << 24 };

static size_t size_of(json root, const char *name) {
  return whole_of(member(root, name), 1, MOST_SIZE);
}

static size_t size_or(json root, const char *name, size_t if_absent) {
  return member(root, name).value ? size_of(root, name) : if_absent;
}

static json either(json first, json second) { return first.value ? first : second; }

static void require_llama(json root) {
  const json architectures = member(root, "architectures"), type = member(root, "model_type"),
             activation = member(root, "hidden_act");
  if (length_of(architectures) && !text_is(element(architectures, 0), "LlamaForCausalLM"))
    reject(architectures, "only LlamaForCausalLM is supported");
  if (!text_is(type, "llama")) reject(type, "only \"llama\" is supported");
  if (activation.value && !text_is(activation, "silu"))
    reject(activation, "only \"silu\" is supported");
  require_off(member(root, "attention_bias"));
  require_off(member(root, "mlp_bias"));
  require_off(member(root, "rope_interleaved"));
  require_off(member(root, "quantization_config"));
}

/* Llama 3 slows the waves that are long beside the context of its first training, keeps the short
 * ones, and blends between them. */
static double llama3_frequency(json rope, double frequency) {
  const double low = positive_of(member(rope, "low_freq_factor")),
               high = positive_of(member(rope, "high_freq_factor")),
               turns = frequency / (2 * M_PI) *
                       (double)size_of(rope, "original_max_position_embeddings");
  const double kept = turns <= low ? 0 : turns >= high ? 1 : (turns - low) / (high - low);
  return frequency * (kept + (1 - kept) / positive_of(member(rope, "factor")));
}

/* transformers 5 writes rope_parameters, and earlier ones rope_scaling and rope_theta. */
static void read_frequencies(json root, llama_shape *shape) {
  const json rope = either(member(root, "rope_scaling"), member(root, "rope_parameters")),
             type = either(member(rope, "rope_type"), member(rope, "type")),
             theta = either(member(rope, "rope_theta"), member(root, "rope_theta")),
             part = either(member(rope, "partial_rotary_factor"),
                           member(root, "partial_rotary_factor"));
  if (part.value && positive_of(part) != 1) reject(part, "only 1 is supported");
  const double base = theta.value ? positive_of(theta) : 10000;
  for (size_t i = 0; i < shape->head_size / 2; i++) {
    double frequency = pow(base, -2 * (double)i / (double)shape->head_size);
    if (text_is(type, "llama3")) frequency = llama3_frequency(rope, frequency);
    else if (text_is(type, "linear")) frequency /= positive_of(member(rope, "factor"));
    else if (type.value && !text_is(type, "default"))
      reject(type, "only the rope types \"default\", \"linear\" and \"llama3\" are supported");
    shape->frequencies[i] = (float)frequency;
  }
}

static llama_shape read_shape(json root) {
  const json epsilon = member(root, "rms_norm_eps");
  llama_shape shape = {.layers = whole_of(member(root, "num_hidden_layers"), 1, 1024),
                       .width = size_of(root, "hidden_size"),
                       .hidden = size_of(root, "intermediate_size"),
                       .heads = size_of(root, "num_attention_heads"),
                       .vocabulary = size_of(root, "vocab_size"),
                       .epsilon = epsilon.value ? (float)positive_of(epsilon) : 1e-6f};
  shape.kv_heads = size_or(root, "num_key_value_heads", shape.heads);
  shape.head_size = size_or(root, "head_dim", shape.width / shape.heads);
  if (shape.heads % shape.kv_heads)
    reject(member(root, "num_key_value_heads"), "must divide num_attention_heads");
  if (!shape.head_size || shape.head_size % 8 || shape.head_size > CCU_MAX_HEAD_SIZE)
    fail("%s: the heads' size is %zu, but must be a multiple of 8 from 8 to %d", root.file,
         shape.head_size, CCU_MAX_HEAD_SIZE);
  read_frequencies(root, &shape);
  return shape;
}

static void read_ends(json root, token_list *ends) {
  const json ids = member(root, "eos_token_id");
  const bool several = json_is_array(ids.value);
  if (ids.value) ends->count = 0;
  for (size_t i = 0; i < (several ? length_of(ids) : !!ids.value); i++)
    append_token(ends, (int32_t)whole_of(several ? element(ids, i) : ids, 0, MOST_TOKEN_ID));
}

config read_config(const char *folder) {
  const path file = path_in(folder, "config.json"),
             generation_file = path_in(folder, "generation_config.json");
  const json root = read_json(file.text);
  require_llama(root);
  config c = {.shape = read_shape(root),
              .context = size_or(root, "max_position_embeddings", 2048),
              .tied = flag_or(member(root, "tie_word_embeddings"), false)};
  read_ends(root, &c.ends);
  json_decref(root.value);
  if (exists(generation_file.text)) {
    const json generation = read_json(generation_file.text);
    read_ends(generation, &c.ends);
    json_decref(generation.value);
  }
  return c;
}
