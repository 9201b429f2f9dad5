/* The toolkit's own where it is installed, and else the part that also runs on the CPU. */
#pragma GCC system_header

#if __has_include_next(<nvrtc.h>)
#include_next <nvrtc.h>
#else
#include "detail/nvrtc_api.h"
#endif
