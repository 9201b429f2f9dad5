/* Opening libraries at run time. None is ever closed: their threads and exit handlers outlive us.
 */
#ifndef CCU_CORE_LIBRARY_H
#define CCU_CORE_LIBRARY_H

#include <ccuda/library.h>

/* Gives the library's dlopen handle. Where it is missing, fails with CCU_ERROR_UNSUPPORTED. */
CCU_MUST_CHECK ccu_status ccu_library_open(ccu_library library, void **handle);

/* The path is empty until the library is open. */
void ccu_library_identify(ccu_library library, const char **name, const char **path);

#endif
