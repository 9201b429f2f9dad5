/* For a program that is built with --check but has no kernels until it loads them. */
#include <ccuda/abi/module.h>

void ccu_check_from_the_start(void);

__attribute__((constructor(101))) void ccu_check_from_the_start(void) {
  ccu_module_start_checking();
}
