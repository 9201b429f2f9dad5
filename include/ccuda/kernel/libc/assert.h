#include <ccuda/kernel/debug.h>
