/* Checks, by compiling, of what ccuda declares against a library's own header. */
#ifndef ABI_H
#define ABI_H

#include <stddef.h>

#define SAME_TYPE(a, b) __builtin_types_compatible_p(a, b)
#define MEMBER_SIZE(type, member) sizeof(__typeof__(((type *)0)->member))

#define CHECK_CONSTANT(name, value) _Static_assert((name) == (value), #name);
#define CHECK_TYPE(name, type) _Static_assert(SAME_TYPE(name, type), #name);
#define CHECK_MEMBER(ours, theirs, member)                                               \
  _Static_assert(sizeof(ours) == sizeof(theirs) && _Alignof(ours) == _Alignof(theirs) && \
                     offsetof(ours, member) == offsetof(theirs, member) &&               \
                     MEMBER_SIZE(ours, member) == MEMBER_SIZE(theirs, member),           \
                 #theirs "." #member);
#define CHECK_FUNCTION(result, name, parameters) \
  _Static_assert(SAME_TYPE(__typeof__(name), result parameters), #name);

#endif
