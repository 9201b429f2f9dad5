/* What the device has of this header is in every kernel file already. */
#include <ccuda/kernel.h>
