/* How memory is named and used. Kernels can include this, for structs that remember their slices.
 */
#ifndef CCUDA_USE_H
#define CCUDA_USE_H

#include <stddef.h>
#include <stdint.h>

/* A slice without its type. The typed macros pass this and the element's size to functions. */
typedef struct ccu_view {
  void *address;
  size_t len;
  uint64_t buffer;
} ccu_view;

typedef enum ccu_access {
  CCU_ACCESS_READ = 1,
  CCU_ACCESS_WRITE,  /* and read */
  CCU_ACCESS_SHARED, /* on purpose at the same time as other streams that share it */
} ccu_access;

/* Memory that a kernel reaches through raw pointers, so that it is checked and ordered too. It goes
 * in the launch, or is a member of a struct that the kernel takes by value, where a zero one is
 * none. A shared use in the launch replaces the use of any argument that lies inside it. */
typedef struct ccu_use {
  ccu_view view;
  size_t element_size;
  ccu_access access;
} ccu_use;

#endif
