/* How the CPU's form of a module travels with its PTX, cubin or fatbin.
 *
 * A *note* follows the image: one line that PTX takes for a comment, with a hash of the image and
 * the plug-in in hexadecimal. The driver API gives an image without its size, so nothing may be
 * read past a cubin or a fatbin unless that holds the mark. */
#ifndef CCU_CORE_MODULE_CPU_NOTE_H
#define CCU_CORE_MODULE_CPU_NOTE_H

#include "core/module/bundle.h"

/* The name of a variable, which outlasts the assembler. */
#define CCU_CPU_NOTE_MARK "ccu_cpu_note_follows"

void ccu_cpu_note_add(ccu_bytes *image, ccu_section plugin);
/* Gives the bundle that the note stands for, or an empty one if there is no note. */
CCU_MUST_CHECK ccu_status ccu_cpu_note_read(const ccu_bytes *image, ccu_bytes *bundle);

#endif
