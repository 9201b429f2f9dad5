/* A *form* is a copy of a kernel that is better for some launches, and gives the same results.
 * apart/, loops/few_form.c and gpu/many_form.c each make one. core/launch/forms.c chooses. */
#ifndef CCU_COMPILER_IR_NVPTX_FORMS_H
#define CCU_COMPILER_IR_NVPTX_FORMS_H

#include "compiler/front/interface.h"

/* Such as the library's own kernels, which get no forms and few of the rules for speed. */
bool ccu_is_tuned_by_hand(const char *symbol);
bool ccu_may_have_forms(const ccu_build *build, const ccu_kernel_decl *kernel);

/* A mangled name gets an ABI tag, so that profilers show `scale[abi:apart](float *)`. */
const char *ccu_form_name(ccu_build *build, const char *kernel, const char *tag);

/* The function's first line, under that name and with those parameters. */
const char *ccu_form_header(const ccu_ir *ir, const ccu_symbol *function, const char *name,
                            const ccu_strings *parameters);
/* Adds a line to the appendix. Two functions cannot share a debug record, so a form has none. */
void ccu_form_add_line(ccu_ir *ir, const char *line);

/* What follows the kernel's name in a record that annotates it, or NULL. */
const char *ccu_annotation_in(const char *record, const ccu_symbol *kernel);
/* `records` is the number of the next new one. */
void ccu_form_copy_annotations(ccu_ir *ir, const ccu_symbol *kernel, const char *name,
                               size_t *records);
/* apart/form.c */
bool ccu_is_apart_form(const ccu_ir *ir, const ccu_symbol *function);
/* kernels.c */
void ccu_add_annotation(ccu_ir *ir, size_t *records, const char *symbol, const char *name,
                        const char *value);

#endif
