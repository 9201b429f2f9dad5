/* The core of the host API. Every call works from any thread. */
#ifndef CCUDA_CCUDA_H
#define CCUDA_CCUDA_H

#include <ccuda/device.h>
#include <ccuda/error.h>
#include <ccuda/event.h>
#include <ccuda/launch.h>
#include <ccuda/library.h>
#include <ccuda/memory.h>
#include <ccuda/slice.h>
#include <ccuda/stream.h>

#endif
