/* The toolkit's own where it is installed, and else the part that also runs on the CPU. */
#pragma GCC system_header

#if __has_include_next(<cuda.h>)
#include_next <cuda.h>
#else
#include "detail/driver_api.h"
#endif

#include <stdint.h>
#include <stdlib.h>
