/* Statuses, and the record of the calling thread's last failure. */
#ifndef CCUDA_ERROR_H
#define CCUDA_ERROR_H

#include <ccuda/base.h>

CCU_BEGIN_DECLS

typedef enum ccu_status {
  CCU_OK = 0,
  CCU_ERROR_ARGUMENT,      /* a value is missing, misaligned or past a limit */
  CCU_ERROR_HANDLE,        /* a handle is zero, stale, or of another device */
  CCU_ERROR_RANGE,         /* a view or copy is out of range, or a size overflows */
  CCU_ERROR_OUT_OF_MEMORY, /* on the device or the host; the device still works */
  CCU_ERROR_NO_DEVICE,     /* the device that was asked for does not exist */
  CCU_ERROR_UNSUPPORTED,   /* this device, build or installation cannot do it */
  CCU_ERROR_COMPILE,       /* a kernel did not compile or load; see the log */
  CCU_ERROR_DRIVER,        /* the driver or the system failed; see the vendor code */
  CCU_ERROR_STATE,         /* not allowed here, such as in a forked child */
  CCU_ERROR_KERNEL,        /* a kernel faulted, which loses the device */
  CCU_ERROR_DEADLOCK,      /* a kernel's threads wait for each other, which loses the device */
  CCU_ERROR_DEVICE_LOST,   /* an earlier fault; only releasing objects still works */
  CCU_ERROR_NUMERIC,       /* a matrix is singular or indefinite, or a method did not converge */
} ccu_status;

typedef struct ccu_error {
  ccu_status status;
  int vendor_code;     /* the driver's or library's own code, or 0 */
  const char *message; /* names the call, the argument, its value and the limit; never NULL */
  const char *log;     /* a compiler's output, or ""; never NULL */
} ccu_error;

/* This thread's last failure. Successful calls leave it alone; the next failure overwrites it. */
CCU_API const ccu_error *ccu_last_error(void);

/* The name of a status, such as "CCU_ERROR_RANGE". */
CCU_API const char *ccu_status_name(ccu_status status);

CCU_END_DECLS

#endif
