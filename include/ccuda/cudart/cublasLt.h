/* The toolkit's own where it is installed, and else the part that also runs on the CPU. */
#pragma GCC system_header

#if __has_include_next(<cublasLt.h>)
#include_next <cublasLt.h>
#else
#include "detail/cublaslt_api.h"
#endif
