#include "core/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct {
  const char *call;
  ccu_error record;
  bool muted;
  size_t cause_offset;
  char message[CCU_MESSAGE_BYTES];
} last = {.call = "ccuda", .record = {.message = "no error", .log = ""}};

static bool is_forked_child;

const ccu_error *ccu_last_error(void) { return &last.record; }

const char *ccu_error_cause(void) { return last.message + last.cause_offset; }

ccu_status ccu_enter(const char *call) {
  last.call = call;
  if (!is_forked_child) return CCU_OK;
  return ccu_fail(CCU_ERROR_STATE, "this process was forked after a device was used; fork before "
                                   "the first ccuda call, or exec");
}

static void note_fork(void) { is_forked_child = true; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

void ccu_refuse_forked_children(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
}

void ccu_mute_errors(bool muted) { last.muted = muted; }

void ccu_record_error(ccu_status status, int vendor_code, const char *format, ...) {
  if (last.muted) return;
  char text[CCU_MESSAGE_BYTES];
  size_t prefix = (size_t)snprintf(text, sizeof text, "%.200s: ", last.call);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + prefix, sizeof text - prefix, format, arguments);
  va_end(arguments);
  memcpy(last.message, text, sizeof text);
  last.cause_offset = prefix;
  last.record = (ccu_error){status, vendor_code, last.message, ""};
}

/* A log has no bound on its size, so it lives on the heap and ends with its thread. */
static pthread_key_t log_key;
static bool has_log_key;
static void create_log_key(void) { has_log_key = pthread_key_create(&log_key, free) == 0; }

void ccu_attach_log(const char *log) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_log_key);
  if (!has_log_key) return;
  char *old = pthread_getspecific(log_key);
  char *copy = strdup(log);
  if (!copy || pthread_setspecific(log_key, copy) != 0) {
    free(copy);
    return;
  }
  free(old);
  last.record.log = copy;
}

const char *ccu_status_name(ccu_status status) {
#define NAME(status) \
  case status: return #status
  switch (status) {
    NAME(CCU_OK);
    NAME(CCU_ERROR_ARGUMENT);
    NAME(CCU_ERROR_HANDLE);
    NAME(CCU_ERROR_RANGE);
    NAME(CCU_ERROR_OUT_OF_MEMORY);
    NAME(CCU_ERROR_NO_DEVICE);
    NAME(CCU_ERROR_UNSUPPORTED);
    NAME(CCU_ERROR_COMPILE);
    NAME(CCU_ERROR_DRIVER);
    NAME(CCU_ERROR_STATE);
    NAME(CCU_ERROR_KERNEL);
    NAME(CCU_ERROR_DEADLOCK);
    NAME(CCU_ERROR_DEVICE_LOST);
  }
  return "an unknown status";
}
