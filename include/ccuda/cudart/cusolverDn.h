/* The toolkit's own where it is installed, and else the part that also runs on the CPU. */
#pragma GCC system_header
#include "cublas_v2.h" /* which the toolkit's would take from beside it */

#if __has_include_next(<cusolverDn.h>)
#include_next <cusolverDn.h>
#else
#include "detail/cusolver_api.h"
#endif
