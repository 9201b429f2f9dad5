/* What the typed macros tell functions about a type, in C and in C++. */
#ifndef CCUDA_TYPE_INFO_H
#define CCUDA_TYPE_INFO_H

#include <ccuda/base.h>
#include <ccuda/types.h>

#include <limits.h>

typedef enum ccu_number {
  CCU_NUMBER_NONE, /* a struct or a pointer */
  CCU_NUMBER_SIGNED,
  CCU_NUMBER_UNSIGNED,
  CCU_NUMBER_FLOAT,
  CCU_NUMBER_BFLOAT,
  CCU_NUMBER_BOOL,
} ccu_number;

typedef struct ccu_type_info {
  size_t size, align;
  ccu_number number;
} ccu_type_info;

#define CCU_NUMBER_TYPES(X)                                     \
  X(bool, CCU_NUMBER_BOOL)                                      \
  X(char, (CHAR_MIN ? CCU_NUMBER_SIGNED : CCU_NUMBER_UNSIGNED)) \
  X(signed char, CCU_NUMBER_SIGNED)                             \
  X(short, CCU_NUMBER_SIGNED)                                   \
  X(int, CCU_NUMBER_SIGNED)                                     \
  X(long, CCU_NUMBER_SIGNED)                                    \
  X(long long, CCU_NUMBER_SIGNED)                               \
  X(unsigned char, CCU_NUMBER_UNSIGNED)                         \
  X(unsigned short, CCU_NUMBER_UNSIGNED)                        \
  X(unsigned, CCU_NUMBER_UNSIGNED)                              \
  X(unsigned long, CCU_NUMBER_UNSIGNED)                         \
  X(unsigned long long, CCU_NUMBER_UNSIGNED)                    \
  X(ccu_f16, CCU_NUMBER_FLOAT)                                  \
  X(ccu_bf16, CCU_NUMBER_BFLOAT)                                \
  X(float, CCU_NUMBER_FLOAT)                                    \
  X(double, CCU_NUMBER_FLOAT)

/* Describes the type of an expression, which is not evaluated. */
#define CCU_TYPE_INFO(value)                                                            \
  CCU_LITERAL(ccu_type_info, sizeof(__typeof__(value)), __alignof__(__typeof__(value)), \
              CCU_NUMBER_OF(__typeof__(value)))

/* CCU_ADDRESS_AS converts a value, and its result lasts until the end of the statement at least. */
#ifdef __cplusplus
template <class T> ccu_number ccu_number_of(const T *) { return CCU_NUMBER_NONE; }
#define CCU_NUMBER_CASE(type, number) \
  inline ccu_number ccu_number_of(const type *) { return number; }
CCU_NUMBER_TYPES(CCU_NUMBER_CASE)
#define CCU_NUMBER_OF(type) ccu_number_of((const type *)0)
template <class T> const void *ccu_address_of(const T &value) { return &value; }
#define CCU_ADDRESS_AS(type, value) ccu_address_of<type>(value)
#else
#define CCU_NUMBER_CASE(type, number) \
  type:                               \
  number,
#define CCU_NUMBER_OF(type) \
  _Generic(*(type *)0, CCU_NUMBER_TYPES(CCU_NUMBER_CASE) default: CCU_NUMBER_NONE)
#define CCU_ADDRESS_AS(type, value) ((const void *)(type[1]){(value)})
#endif

#endif
