#include "core/module/cpu_note.h"

#include "core/module/nvidia_formats.h"

#include <ccuda/abi/raw.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define OPENING "\n// ccuda.cpu "

enum { HEAD_BYTES = sizeof OPENING + 17 };

static const char digits[] = "0123456789abcdef";

static size_t write_head(char head[HEAD_BYTES], const char *image, size_t size) {
  return (size_t)snprintf(head, HEAD_BYTES, OPENING "%016" PRIx64 " ", ccu_hash(image, size));
}

void ccu_cpu_note_add(ccu_bytes *image, ccu_section plugin) {
  ccu_bytes bundle = {0};
  ccu_bundle_add(&bundle, CCU_SECTION_PTX, "", 0);
  ccu_bundle_add(&bundle, CCU_SECTION_PLUGIN, plugin.data, plugin.size);
  image->failed |= ccu_bundle_seal(&bundle) != CCU_OK;
  char head[HEAD_BYTES];
  ccu_bytes_add(image, head, write_head(head, image->data, image->size));
  char *text = ccu_bytes_extend(image, 2 * bundle.size);
  for (size_t i = 0; text && i < bundle.size; i++) {
    *text++ = digits[(unsigned char)bundle.data[i] >> 4];
    *text++ = digits[bundle.data[i] & 15];
  }
  ccu_bytes_add(image, "\n", 1);
  ccu_bytes_free(&bundle);
}

static int value_of(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

ccu_status ccu_cpu_note_read(const ccu_bytes *image, ccu_bytes *bundle) {
  const char *note = memmem(image->data, image->size, OPENING, strlen(OPENING));
  if (!note) return CCU_OK;
  char head[HEAD_BYTES];
  const size_t head_bytes = write_head(head, image->data, (size_t)(note - image->data));
  const bool is_same = strncmp(note, head, head_bytes) == 0;
  const char *text = is_same ? note + head_bytes : note;
  const size_t size = strspn(text, digits) / 2;
  if (!is_same || !size || text[2 * size + strspn(text + 2 * size, "\r\n")])
    return ccu_fail(CCU_ERROR_UNSUPPORTED,
                    "the code was changed after ccuda compiled it, so the CPU has no form of it");
  char *data = ccu_bytes_extend(bundle, size);
  for (size_t i = 0; data && i < size; i++, text += 2)
    data[i] = (char)(value_of(text[0]) * 16 + value_of(text[1]));
  return ccu_bytes_check(bundle);
}

size_t ccu_raw_image_size(const void *image) {
  const size_t size = ccu_binary_image_size(image);
  const bool has_text = !size || memmem(image, size, CCU_CPU_NOTE_MARK, strlen(CCU_CPU_NOTE_MARK));
  return has_text ? size + strlen((const char *)image + size) : size;
}
