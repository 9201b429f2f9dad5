/* The toolkit's own where it is installed, and else the part that also runs on the CPU. */
#pragma GCC system_header

#if __has_include_next(<cusparse.h>)
#include_next <cusparse.h>
#else
#include "detail/cusparse_api.h"
#endif
