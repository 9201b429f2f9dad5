#include "core/module/nvidia_formats.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define FATBIN_MAGIC 0xba55ed50u

typedef struct fatbin_head {
  uint32_t magic;
  uint16_t version, head_bytes;
  uint64_t body_bytes;
} fatbin_head;

static bool holds(const ccu_bytes *image, uint64_t offset, uint64_t bytes) {
  return offset <= image->size && bytes <= image->size - offset;
}

/* In the cubins that tools write, the two tables come last. */
static bool elf_is_whole(const ccu_bytes *image) {
  Elf64_Ehdr head;
  if (!holds(image, 0, sizeof head)) return false;
  memcpy(&head, image->data, sizeof head);
  return head.e_machine == EM_CUDA &&
         holds(image, head.e_shoff, (uint64_t)head.e_shnum * head.e_shentsize) &&
         holds(image, head.e_phoff, (uint64_t)head.e_phnum * head.e_phentsize);
}

size_t ccu_binary_image_size(const char *image) {
  if (strncmp(image, ELFMAG, SELFMAG) == 0) {
    Elf64_Ehdr head;
    memcpy(&head, image, sizeof head);
    const size_t sections = head.e_shoff + (size_t)head.e_shnum * head.e_shentsize,
                 segments = head.e_phoff + (size_t)head.e_phnum * head.e_phentsize;
    return sections > segments ? sections : segments;
  }
  fatbin_head head = {FATBIN_MAGIC};
  if (strncmp(image, (const char *)&head, sizeof head.magic) != 0) return 0;
  memcpy(&head, image, sizeof head);
  return head.head_bytes + head.body_bytes;
}

ccu_status ccu_image_check(const ccu_bytes *image, bool *is_ptx) {
  fatbin_head fatbin = {0};
  if (holds(image, 0, sizeof fatbin)) memcpy(&fatbin, image->data, sizeof fatbin);
  const bool is_elf = strncmp(image->data, ELFMAG, SELFMAG) == 0,
             is_fatbin = fatbin.magic == FATBIN_MAGIC;
  *is_ptx = !is_elf && !is_fatbin;
  if (is_elf && !elf_is_whole(image))
    return ccu_fail(CCU_ERROR_ARGUMENT, "the %zu bytes are an ELF file, but not a whole cubin",
                    image->size);
  if (is_fatbin && !holds(image, fatbin.head_bytes, fatbin.body_bytes))
    return ccu_fail(CCU_ERROR_ARGUMENT, "the %zu bytes are only the start of a fatbin",
                    image->size);
  if (*is_ptx && !strstr(image->data, ".version"))
    return ccu_fail(CCU_ERROR_ARGUMENT,
                    "the %zu bytes are not PTX, a cubin, a fatbin or a ccu_code; for source, use "
                    "ccu_module_compile",
                    image->size);
  return CCU_OK;
}

void ccu_ptx_blank_comments(char *ptx) {
  for (char *at = ptx; *(at += strcspn(at, "/\""));) {
    const char *closer = *at == '"' ? "\"" : at[1] == '/' ? "\n" : at[1] == '*' ? "*/" : NULL;
    if (!closer) {
      at++;
      continue;
    }
    const char *end = strstr(at + (*at == '"' ? 1 : 2), closer);
    const size_t length = end ? (size_t)(end - at) + strlen(closer) : strlen(at);
    at = (char *)memset(at, ' ', length) + length;
  }
}

typedef struct word {
  const char *text;
  size_t length;
} word;

/* A run of letters, or one mark. A directive ends where the next one's dot begins. */
static word next_word(const char **at) {
  const char *text = *at + strspn(*at, SPACES);
  size_t length = *text != '\0';
  if (length && !strchr("(),[]{};=", *text)) length += strcspn(text + 1, SPACES "(),[]{};=.");
  *at = text + length;
  return (word){text, length};
}

static bool is(word word, const char *text) {
  return word.length == strlen(text) && memcmp(word.text, text, word.length) == 0;
}

/* Gives the next kernel's name, and leaves `*at` after it. */
static word next_kernel(const char **at) {
  const char *entry = strstr(*at, ".entry");
  if (!entry) return (word){"", 0};
  *at = entry + strlen(".entry");
  return next_word(at);
}

static void read_type(word word, ccu_param_info *param) {
  char kind;
  int length = 0;
  if (word.length < 3 || word.text[0] != '.' || !strchr("usbf", kind = word.text[1])) return;
  while (2 + length < (int)word.length && strchr("0123456789", word.text[2 + length])) length++;
  if (2 + length != (int)word.length) return;
  param->size = (uint32_t)strtoul(word.text + 2, NULL, 10) / 8;
  if (kind == 'f') param->type = param->size == 8 ? "f64" : param->size == 4 ? "f32" : "f16";
  else param->type = kind == 'b' ? CCU_TYPE_BITS : CCU_TYPE_INTEGER;
}

/* Reads up to the comma or parenthesis that ends a parameter, and gives that. */
static word read_param(const char **at, ccu_param_info *param) {
  *param = (ccu_param_info){0};
  for (;;) {
    const word word = next_word(at);
    if (!word.length || is(word, ",") || is(word, ")")) return word;
    if (is(word, ".ptr")) param->type = CCU_TYPE_POINTER;
    else if (is(word, "["))
      param->size *= (uint32_t)strtoul(*at, NULL, 0), param->type = CCU_TYPE_BITS;
    else read_type(word, param);
  }
}

/* Gives what follows the kernel's name, or NULL. */
static const char *find_entry(const char *at, const char *kernel) {
  for (word name = next_kernel(&at); !is(name, kernel); name = next_kernel(&at))
    if (!name.length) return NULL;
  return at;
}

bool ccu_ptx_read_params(const char *ptx, const char *kernel, ccu_param_info *params,
                         uint32_t *count) {
  const char *at = find_entry(ptx, kernel);
  if (!at) return false;
  *count = 0;
  if (!is(next_word(&at), "(") || at[strspn(at, SPACES)] == ')') return true;
  while (*count < CCU_MAX_PARAMS) {
    const word end = read_param(&at, &params[*count]);
    if (!params[(*count)++].size || !end.length) return false;
    if (is(end, ")")) return true;
  }
  return false;
}

bool ccu_ptx_find_mangled(const char *ptx, const char *plain, char *mangled, size_t size) {
  if (find_entry(ptx, plain)) return false;
  char start[256];
  const size_t length = (size_t)snprintf(start, sizeof start, "%zu%s", strlen(plain), plain);
  size_t matches = 0;
  for (word name; length < sizeof start && (name = next_kernel(&ptx)).length;) {
    const size_t skipped = strncmp(name.text, "_ZL", 3) == 0 ? 3 : 2;
    if (strncmp(name.text, "_Z", 2) == 0 && strncmp(name.text + skipped, start, length) == 0 &&
        name.length < size && !matches++)
      snprintf(mangled, size, "%.*s", (int)name.length, name.text);
  }
  return matches == 1;
}

void ccu_ptx_list_kernels(const char *ptx, char *list, size_t size) {
  size_t used = 0;
  *list = '\0';
  for (word name; used < size && (name = next_kernel(&ptx)).length;)
    used += (size_t)snprintf(list + used, size - used, "%s%.*s", used ? ", " : "", (int)name.length,
                             name.text);
}

/* The next function's body, without its last brace. */
static word next_body(const char *at) {
  const char *begin = at + strcspn(at, "{"), *end = begin;
  for (int depth = 0; *end && (depth += *end == '{' ? 1 : -1); end += 1 + strcspn(end + 1, "{}")) {
  }
  return (word){begin, (size_t)(end - begin)};
}

static bool contains(word body, const char *text) {
  return memmem(body.text, body.length, text, strlen(text));
}

/* A kernel that waits only in a function that it calls starts late, which is always right. */
bool ccu_ptx_can_start_early(const char *ptx, const char *kernel) {
  static const char wait[] = "griddepcontrol.wait", non_coherent[] = ".nc.";
  const char *entry = find_entry(ptx, kernel);
  if (!entry) return false;
  const word body = next_body(entry);
  if (!contains(body, wait) || contains(body, non_coherent)) return false;
  for (const char *at = ptx; contains(body, "call") && (at = strstr(at, ".func")); at++)
    if (at[strcspn(at, "{;")] == '{' && contains(next_body(at), non_coherent)) return false;
  return true;
}

bool ccu_ptx_is_constant(const char *ptx, const char *variable) {
  for (const char *at = ptx; (at = strstr(at, ".const"));) {
    const bool declares = at == ptx || strchr(SPACES ";", at[-1]); /* not as in ld.const */
    for (word word; (word = next_word(&at)).length && !strchr("=;,)", *word.text);)
      if (declares && is(word, variable)) return true;
  }
  return false;
}
