#include "tiny_llama.h"

#include <ccuda/half.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/workspace.h"

enum { LAYERS = 2, WIDTH = 64, HIDDEN = 192, HEADS = 4, KV_HEADS = 2, HEAD = 32 };
enum { NORM1, Q, K, V, OUT, NORM2, GATE, UP, DOWN, PER_LAYER };
enum { EMBEDDING = LAYERS * PER_LAYER, LAST_NORM, LM_HEAD, TENSORS };

typedef struct tensor {
  char name[80];
  int rows, cols;
  float values[VOCABULARY * WIDTH];
} tensor;

static tensor tensors[TENSORS];

/* The values have so few bits that every type holds them exactly. */
static void draw(int index, int layer, const char *name, int rows, int cols) {
  tensor *t = &tensors[index];
  if (layer < 0) snprintf(t->name, sizeof t->name, "%s.weight", name);
  else snprintf(t->name, sizeof t->name, "model.layers.%d.%s.weight", layer, name);
  t->rows = rows;
  t->cols = cols;
  for (int i = 0; i < rows * cols; i++) {
    const float steps = (float)random_below(129) - 64;
    t->values[i] = rows == 1 ? 1 + steps / 128 : steps / (index == EMBEDDING ? 128 : 256);
  }
}

static void draw_weights(void) {
  for (int l = 0, first = 0; l < LAYERS; l++, first += PER_LAYER) {
    draw(first + NORM1, l, "input_layernorm", 1, WIDTH);
    draw(first + Q, l, "self_attn.q_proj", HEADS * HEAD, WIDTH);
    draw(first + K, l, "self_attn.k_proj", KV_HEADS * HEAD, WIDTH);
    draw(first + V, l, "self_attn.v_proj", KV_HEADS * HEAD, WIDTH);
    draw(first + OUT, l, "self_attn.o_proj", WIDTH, HEADS * HEAD);
    draw(first + NORM2, l, "post_attention_layernorm", 1, WIDTH);
    draw(first + GATE, l, "mlp.gate_proj", HIDDEN, WIDTH);
    draw(first + UP, l, "mlp.up_proj", HIDDEN, WIDTH);
    draw(first + DOWN, l, "mlp.down_proj", WIDTH, HIDDEN);
  }
  draw(EMBEDDING, -1, "model.embed_tokens", VOCABULARY, WIDTH);
  draw(LAST_NORM, -1, "model.norm", 1, WIDTH);
  draw(LM_HEAD, -1, "lm_head", VOCABULARY, WIDTH);
}

static FILE *create(const char *path) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  return file;
}

static void write_tensors(const char *path, const char *dtype, int first, int end) {
  FILE *file = create(path);
  const int size = strcmp(dtype, "F32") ? 2 : 4;
  fputs("12345678{\"__metadata__\":{\"format\":\"pt\"}", file);
  for (int i = first, offset = 0; i < end; i++) {
    const tensor *t = &tensors[i];
    const int bytes = t->rows * t->cols * size;
    fprintf(file, ",\"%s\":{\"dtype\":\"%s\",\"shape\":[", t->name, dtype);
    if (t->rows > 1) fprintf(file, "%d,", t->rows);
    fprintf(file, "%d],\"data_offsets\":[%d,%d]}", t->cols, offset, offset + bytes);
    offset += bytes;
  }
  fputs("}", file);
  const int64_t length = ftell(file) - 8;
  for (const tensor *t = tensors + first; t < tensors + end; t++) {
    for (const float *x = t->values; x < t->values + t->rows * t->cols; x++) {
      const uint16_t narrow = strcmp(dtype, "F16") ? __bfloat16_as_ushort(__float2bfloat16(*x))
                                                   : __half_as_ushort(__float2half(*x));
      fwrite(size == 4 ? (const void *)x : &narrow, (size_t)size, 1, file);
    }
  }
  assert_int_equal(fseek(file, 0, SEEK_SET), 0);
  fwrite(&length, sizeof length, 1, file);
  fclose(file);
}

static void write_weights(tiny_llama model) {
  const int count = TENSORS - model.tied, half = Q + 1;
  remove("model/model.safetensors");
  if (!model.sharded) {
    write_tensors("model/model.safetensors", model.dtype, 0, count);
    return;
  }
  write_tensors("model/part-1.safetensors", model.dtype, 0, half);
  write_tensors("model/part-2.safetensors", model.dtype, half, count);
  FILE *index = create("model/model.safetensors.index.json");
  for (int i = 0; i < count; i++)
    fprintf(index, "%s\"%s\": \"part-%d.safetensors\"", i ? ", " : "{\"weight_map\": {",
            tensors[i].name, 1 + (i >= half));
  fputs("}}", index);
  fclose(index);
}

static void write_config(tiny_llama model) {
  static const char *const ropes[] = {
      [PLAIN_ROPE] = "'rope_theta': 1000, 'rope_scaling': null",
      [LINEAR_ROPE] = "'rope_parameters': {'rope_type': 'linear', 'factor': 8, 'rope_theta': 1e3}",
      [LLAMA3_ROPE] = "'rope_theta': 1000.0, 'rope_scaling': {'rope_type': 'llama3', 'factor': 8.0,"
                      " 'low_freq_factor': 1.0, 'high_freq_factor': 4.0,"
                      " 'original_max_position_embeddings': 64}"};
  char config[1000];
  snprintf(config, sizeof config,
           "{'architectures': ['LlamaForCausalLM'], 'model_type': 'llama', 'hidden_act': 'silu',"
           " 'mlp_bias': false, 'num_hidden_layers': %d, 'hidden_size': %d, 'vocab_size': %d,"
           " 'intermediate_size': %d, 'num_attention_heads': %d, 'num_key_value_heads': %d,"
           " 'head_dim': %d, 'max_position_embeddings': 64, 'rms_norm_eps': 0.01,"
           " 'tie_word_embeddings': %s, %s}",
           LAYERS, WIDTH, VOCABULARY, HIDDEN, HEADS, KV_HEADS, HEAD, model.tied ? "true" : "false",
           ropes[model.rope]);
  for (char *c = config; (c = strchr(c, '\''));) *c = '"';
  write_file("model/config.json", config);
}

/* It is made like Llama 3's. */
static void write_tokenizer(void) {
  FILE *file = create("model/tokenizer.json");
  fputs("{\"model\": {\"type\": \"BPE\", \"ignore_merges\": true, \"vocab\": {", file);
  for (int byte = 0, spare = 256; byte < 256; byte++) {
    const bool prints = (byte > ' ' && byte <= '~') || (byte > 0xa0 && byte != 0xad);
    fprintf(file, "\"\\u%04x\": %d, ", prints ? byte : spare++, byte);
  }
  fputs("\"he\": 256, \"ll\": 257, \"hell\": 258, \"Ġw\": 259, \"ĠĠ\": 260, \"12\": 261,"
        " \"Ġworld\": 262},\n"
        "\"merges\": [\"l l\", [\"h\", \"e\"], \"he ll\", \"Ġ w\", \"Ġ Ġ\", \"1 2\"]},\n"
        "\"added_tokens\": [{\"id\": 263, \"content\": \"<b>\", \"special\": true},"
        " {\"id\": 264, \"content\": \"<end\", \"special\": true, \"lstrip\": false},"
        " {\"id\": 265, \"content\": \"<end 日>\", \"special\": false}],\n"
        "\"normalizer\": null, \"decoder\": {\"type\": \"ByteLevel\"},\n"
        "\"pre_tokenizer\": {\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Split\","
        " \"behavior\": \"Isolated\", \"pattern\": {\"Regex\":"
        " \" ?\\\\p{L}+|\\\\p{N}{1,3}| ?[^\\\\s\\\\p{L}\\\\p{N}]+|\\\\s+(?!\\\\S)|\\\\s+\"}},"
        " {\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"use_regex\": false}]},\n"
        "\"post_processor\": {\"type\": \"TemplateProcessing\", \"single\": [{\"SpecialToken\":"
        " {\"id\": \"<b>\"}}, {\"Sequence\": {\"id\": \"A\"}}],"
        " \"special_tokens\": {\"<b>\": {\"ids\": [263]}}}}",
        file);
  fclose(file);
}

void write_tiny_llama(tiny_llama model) {
  draw_weights();
  write_config(model);
  write_weights(model);
  write_tokenizer();
}

static void multiply(double *y, const tensor *w, const double *x) {
  for (int i = 0; i < w->rows; i++) {
    y[i] = 0;
    for (int j = 0; j < w->cols; j++) y[i] += w->values[i * w->cols + j] * x[j];
  }
}

static void normalize(double *y, const tensor *w, const double *x) {
  double squares = 0;
  for (int i = 0; i < WIDTH; i++) squares += x[i] * x[i];
  for (int i = 0; i < WIDTH; i++) y[i] = x[i] / sqrt(squares / (int)WIDTH + 0.01) * w->values[i];
}

static double frequency_of(tiny_llama model, int pair) {
  const double plain = 1 / pow(1000, 2.0 * pair / (int)HEAD), wavelength = 2 * M_PI / plain;
  if (model.rope == PLAIN_ROPE || (model.rope == LLAMA3_ROPE && wavelength < 64.0 / 4))
    return plain;
  if (model.rope == LINEAR_ROPE || wavelength > 64) return plain / 8;
  const double smooth = (64 / wavelength - 1) / (4 - 1);
  return (1 - smooth) * plain / 8 + smooth * plain;
}

static void rotate(tiny_llama model, double *heads, int count, size_t position) {
  for (double *x = heads; x < heads + count * HEAD; x += HEAD) {
    for (int i = 0; i < HEAD / 2; i++) {
      const double angle = (double)position * frequency_of(model, i), a = x[i], b = x[i + HEAD / 2];
      x[i] = a * cos(angle) - b * sin(angle);
      x[i + HEAD / 2] = b * cos(angle) + a * sin(angle);
    }
  }
}

typedef double cache[MOST_REFERENCE_TOKENS][KV_HEADS * HEAD];

static void attend(double *out, const double *q, cache keys, cache values, size_t count) {
  for (int head = 0; head < HEADS; head++, out += HEAD, q += HEAD) {
    const int first = head / (HEADS / KV_HEADS) * HEAD;
    double sum = 0, mix[HEAD] = {0};
    for (size_t t = 0; t < count; t++) {
      double score = 0;
      for (int i = 0; i < HEAD; i++) score += q[i] * keys[t][first + i];
      const double weight = exp(score / sqrt(HEAD));
      sum += weight;
      for (int i = 0; i < HEAD; i++) mix[i] += weight * values[t][first + i];
    }
    for (int i = 0; i < HEAD; i++) out[i] = mix[i] / sum;
  }
}

void reference_logits(tiny_llama model, const int *tokens, size_t count,
                      double (*logits)[VOCABULARY]) {
  static cache keys[LAYERS], values[LAYERS];
  static double x[WIDTH], normed[WIDTH], change[WIDTH], q[HEADS * HEAD], attended[HEADS * HEAD],
      gate[HIDDEN], up[HIDDEN];
  for (size_t t = 0; t < count; t++) {
    for (int i = 0; i < WIDTH; i++) x[i] = tensors[EMBEDDING].values[tokens[t] * WIDTH + i];
    for (int l = 0; l < LAYERS; l++) {
      const tensor *w = tensors + l * PER_LAYER;
      normalize(normed, w + NORM1, x);
      multiply(q, w + Q, normed);
      multiply(keys[l][t], w + K, normed);
      multiply(values[l][t], w + V, normed);
      rotate(model, q, HEADS, t);
      rotate(model, keys[l][t], KV_HEADS, t);
      attend(attended, q, keys[l], values[l], t + 1);
      multiply(change, w + OUT, attended);
      for (int i = 0; i < WIDTH; i++) x[i] += change[i];
      normalize(normed, w + NORM2, x);
      multiply(gate, w + GATE, normed);
      multiply(up, w + UP, normed);
      for (int i = 0; i < HIDDEN; i++) up[i] *= gate[i] / (1 + exp(-gate[i]));
      multiply(change, w + DOWN, up);
      for (int i = 0; i < WIDTH; i++) x[i] += change[i];
    }
    normalize(normed, tensors + LAST_NORM, x);
    multiply(logits[t], tensors + (model.tied ? EMBEDDING : LM_HEAD), normed);
  }
}
