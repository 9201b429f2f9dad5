/* A safetensors file is a length of 8 bytes, a JSON header of that length, and the tensors' bytes.
 * The header gives each tensor's type, shape, and range of those bytes. All is little-endian. */
#include "safetensors.h"

#include <ccuda/ops.h>
#include <string.h>

#include "../example.h"
#include "files.h"

static const size_t most_bytes = (size_t)1 << 50;

typedef struct shard {
  path file;
  mapping mapped;
  json header;
  const char *data;
  json_t *unused; /* the header's entries that have not been uploaded */
  struct shard *next;
} shard;

struct safetensors {
  const char *folder;
  shard *shards;
};

/* 0 for where a tensor's bytes start, and 1 for where they end. */
static size_t offset_of(json tensor, size_t which) {
  return whole_of(element(member(tensor, "data_offsets"), which), 0, most_bytes);
}

static void open_shard(safetensors *weights, const char *name) {
  const path file = path_in(weights->folder, name);
  for (const shard *s = weights->shards; s; s = s->next)
    if (!strcmp(s->file.text, file.text)) return;
  shard *s = zeroed(1, sizeof *s);
  *s = (shard){.file = file, .mapped = map_file(file.text), .next = weights->shards};
  weights->shards = s;

  const size_t size = s->mapped.size;
  uint64_t length = 0;
  if (size > sizeof length) {
    memcpy(&length, s->mapped.bytes, sizeof length);
    if (s->mapped.bytes[sizeof length] != '{') fail("%s is not a safetensors file", file.text);
  }
  if (size <= sizeof length || length > size - sizeof length)
    fail("%s is truncated: it ends inside its header, after %zu bytes", file.text, size);
  s->header = parse_json(s->file.text, s->mapped.bytes + sizeof length, length);
  s->data = s->mapped.bytes + sizeof length + length;
  json_object_del(s->header.value, "__metadata__");
  s->unused = json_copy(s->header.value);

  size_t needed = 0;
  const char *tensor;
  json_t *entry;
  json_object_foreach(s->header.value, tensor, entry) {
    const size_t end = sizeof length + length + offset_of(member(s->header, tensor), 1);
    if (end > needed) needed = end;
  }
  if (needed > size) fail("%s is truncated: it has %zu of its %zu bytes", file.text, size, needed);
}

safetensors *safetensors_open(const char *folder) {
  safetensors *weights = zeroed(1, sizeof *weights);
  weights->folder = folder;
  const path index_file = path_in(folder, "model.safetensors.index.json");
  if (exists(path_in(folder, "model.safetensors").text)) {
    open_shard(weights, "model.safetensors");
  } else if (exists(index_file.text)) {
    const json index = read_json(index_file.text), places = member(index, "weight_map");
    if (!json_object_size(places.value)) reject(places, "must name each tensor's file");
    const char *tensor;
    json_t *place;
    json_object_foreach(places.value, tensor, place) {
      open_shard(weights, text_of(member(places, tensor)));
    }
    json_decref(index.value);
  } else {
    fail("%s has neither model.safetensors nor model.safetensors.index.json; weights in other "
         "formats, such as .bin and .gguf, are not supported",
         folder);
  }
  return weights;
}

void safetensors_close(safetensors *weights) {
  for (shard *s = weights->shards, *next; s; s = next) {
    next = s->next;
    json_decref(s->unused);
    json_decref(s->header.value);
    unmap_file(s->mapped);
    free(s);
  }
  free(weights);
}

static shard *find(const safetensors *weights, const char *name) {
  shard *s = weights->shards;
  while (s && !member(s->header, name).value) s = s->next;
  return s;
}

static shard *shard_of(const safetensors *weights, const char *name) {
  shard *s = find(weights, name);
  if (!s) fail("%s: the weights lack the tensor %s", weights->folder, name);
  return s;
}

bool safetensors_has(const safetensors *weights, const char *name) { return find(weights, name); }

ccu_dtype safetensors_dtype(const safetensors *weights, const char *name) {
  const json header = shard_of(weights, name)->header;
  const char *dtype = text_of(member(member(header, name), "dtype"));
  if (!strcmp(dtype, "BF16")) return CCU_DTYPE_BF16;
  if (!strcmp(dtype, "F16")) return CCU_DTYPE_F16;
  if (!strcmp(dtype, "F32")) return CCU_DTYPE_F32;
  fail("%s: %s holds %s, but only BF16, F16 and F32 are supported", header.file, name, dtype);
}

static void require_shape(json tensor, size_t rows, size_t cols) {
  const json shape = member(tensor, "shape");
  const size_t rank = length_of(shape);
  if (rank != 1 && rank != 2)
    fail("%s: %s has %zu axes, but must have 1 or 2", tensor.file, tensor.name, rank);
  const size_t has_rows = rank == 2 ? whole_of(element(shape, 0), 0, most_bytes) : 1,
               has_cols = whole_of(element(shape, rank - 1), 0, most_bytes);
  if (has_rows != rows || has_cols != cols)
    fail("%s: %s is %zu x %zu, but the model's configuration makes it %zu x %zu", tensor.file,
         tensor.name, has_rows, has_cols, rows, cols);
}

void safetensors_upload(safetensors *weights, const char *name, ccu_stream stream,
                        ccu_matrix into) {
  const shard *s = shard_of(weights, name);
  const json tensor = member(s->header, name);
  const ccu_dtype dtype = safetensors_dtype(weights, name);
  require_shape(tensor, into.rows, into.cols);
  const size_t count = into.rows * into.cols, each = dtype == CCU_DTYPE_F32 ? 4 : 2,
               start = offset_of(tensor, 0);
  if (start + count * each != offset_of(tensor, 1))
    fail("%s: the data_offsets of %s do not fit its shape", tensor.file, name);

  if (dtype == into.dtype) {
    must(ccu_view_upload(stream, into.data, each, s->data + start, count, count * each));
  } else {
    ccu_matrix stored = into;
    stored.dtype = dtype;
    must(ccu_view_alloc_from(stream, &stored.data, each, s->data + start, count, count * each) ||
         ccu_convert(stream, into, stored) || ccu_view_free(&stored.data, each));
  }
  json_object_del(s->unused, name);
}

void safetensors_require_all_used(const safetensors *weights, const char *harmless) {
  const char *tensor;
  json_t *entry;
  for (const shard *s = weights->shards; s; s = s->next) {
    json_object_foreach(s->unused, tensor, entry) {
      if (!strstr(tensor, harmless))
        fail("%s has the tensor %s, which is no part of this architecture", s->file.text, tensor);
    }
  }
}
