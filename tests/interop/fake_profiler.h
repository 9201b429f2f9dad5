#ifndef FAKE_PROFILER_H
#define FAKE_PROFILER_H

/* All that NVTX has passed on, such as "push default/load; pop default; ". */
extern char profiler_log[1024];

#endif
