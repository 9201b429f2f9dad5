#include "markdown.h"

#include <string.h>

/* Moves past the next fence, and gives its backticks, or NULL. */
static char *find_fence(page_reader *page) {
  while (*page->rest) {
    char *line = page->rest, *end = strchrnul(line, '\n'), *start = line + strspn(line, " ");
    page->rest = *end ? end + 1 : end;
    page->line++;
    if (strncmp(start, "```", 3) != 0) continue;
    *end = '\0';
    return start;
  }
  return NULL;
}

bool read_block(page_reader *page, code_block *block) {
  char *words = find_fence(page);
  if (!words) return false;
  words += 3;
  const char *language = strsep(&words, " ");
  *block = (code_block){language, words ? words : "", page->rest, page->line + 1};
  char *end = find_fence(page);
  if (end) *end = '\0';
  return true;
}
