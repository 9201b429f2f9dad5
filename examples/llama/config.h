/* What a Hugging Face folder says about its model. */
#ifndef CONFIG_H
#define CONFIG_H

#include "bpe.h"
#include "model.h"

typedef struct config {
  llama_shape shape;
  size_t context; /* the most tokens that the model was made for */
  bool tied;      /* whether the embedding may stand in for the output's weights */
  token_list ends;
} config;

/* Reads config.json, and generation_config.json if there is one. Ends the program at bad input, and
 * at a model that model.c would compute wrongly. The caller frees `ends.ids`. */
config read_config(const char *folder);

#endif
