/* The weights in a Hugging Face folder: model.safetensors, or the files that
 * model.safetensors.index.json names. Every call ends the program at bad input. */
#ifndef SAFETENSORS_H
#define SAFETENSORS_H

#include <ccuda/matrix.h>

typedef struct safetensors safetensors;

safetensors *safetensors_open(const char *folder);
void safetensors_close(safetensors *weights);

bool safetensors_has(const safetensors *weights, const char *name);
/* f32, f16 or bf16. */
ccu_dtype safetensors_dtype(const safetensors *weights, const char *name);

/* Uploads a tensor into a dense, row-major matrix of its shape, and of any of those types. A vector
 * is one row. */
void safetensors_upload(safetensors *weights, const char *name, ccu_stream stream, ccu_matrix into);

/* Refuses a tensor that was never uploaded, unless its name holds `harmless`. Such a model has a
 * part that its reader does not know. */
void safetensors_require_all_used(const safetensors *weights, const char *harmless);

#endif
