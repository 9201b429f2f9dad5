/* What the toolkit's headers would bring: all of the language in a kernel, its types on the host.
 */
#ifdef __CUDACC__
#include <ccuda/kernel.h>
#else
#include <ccuda/fp8.h>
#endif
