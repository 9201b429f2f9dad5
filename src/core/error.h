/* Recording failures, and the check at the start of every public call. */
#ifndef CCU_CORE_ERROR_H
#define CCU_CORE_ERROR_H

#include <ccuda/error.h>

enum { CCU_MESSAGE_BYTES = 1024 };

#define CCU_COUNT(array) (sizeof(array) / sizeof *(array))

#define CCU_RARELY(condition) __builtin_expect((condition) != 0, 0)

/* Returns a failed status from the enclosing function. */
#define CCU_TRY(call)                            \
  do {                                           \
    ccu_status ccu_tried = (call);               \
    if (CCU_RARELY(ccu_tried)) return ccu_tried; \
  } while (0)

/* Starts a public call: its name goes in front of any message. Fails in a forked child and
 * in a callback. */
CCU_MUST_CHECK ccu_status ccu_enter(const char *call);

/* From here on, threads or the driver are running, which a forked child cannot inherit. */
void ccu_refuse_forked_children(void);

/* Records this thread's failure and gives `status`. The arguments may point into the last one. */
#define ccu_fail(status, ...) ccu_fail_vendor(status, 0, __VA_ARGS__)
#define ccu_fail_vendor(status, code, ...) \
  (ccu_record_error(status, code, __VA_ARGS__), (ccu_status)(status))
__attribute__((cold, format(printf, 3, 4))) void
ccu_record_error(ccu_status status, int vendor_code, const char *format, ...);

/* Gives `status`, unless it is `harmless`: then CCU_OK, and the last error is as before the call.
 */
ccu_status ccu_forgive(ccu_status status, ccu_status harmless);

/* Tells whether this thread is running a stream's callback. */
void ccu_set_in_callback(bool inside);

/* While muted, this thread's failures are not recorded, so that clean-up keeps the first cause.
 * Gives the state before. */
bool ccu_mute_errors(bool muted);
bool ccu_errors_muted(void);

/* Runs a statement with errors muted. */
#define CCU_QUIETLY(statement)                        \
  do {                                                \
    const bool ccu_was_muted = ccu_mute_errors(true); \
    statement;                                        \
    ccu_mute_errors(ccu_was_muted);                   \
  } while (0)

/* The last failure's message without the call's name. */
const char *ccu_error_cause(void);

/* Adds a copy of a compiler's output to the failure just recorded. */
void ccu_attach_log(const char *log);

/* For a call that set errno, such as ("cannot read", path). */
#define ccu_fail_system(action, subject) \
  (ccu_record_system_error(action, subject), (ccu_status)CCU_ERROR_DRIVER)
__attribute__((cold)) void ccu_record_system_error(const char *action, const char *subject);

#define ccu_fail_null(argument) ccu_fail(CCU_ERROR_ARGUMENT, "%s is NULL", argument)
#define ccu_fail_host_memory() ccu_fail(CCU_ERROR_OUT_OF_MEMORY, "the host is out of memory")

#endif
