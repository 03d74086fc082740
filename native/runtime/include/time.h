/* Makes picolibc declare the clocks that the runtime has, and adds C11's. */
#pragma once

#include <sys/features.h>

#if __POSIX_VISIBLE >= 199309
#define _POSIX_TIMERS 200809L
#define _POSIX_MONOTONIC_CLOCK 200809L
#define _POSIX_CPUTIME 200809L
#define _POSIX_THREAD_CPUTIME 200809L
#endif

#include_next <time.h>

#if __POSIX_VISIBLE >= 199309 && !defined(CLOCK_MONOTONIC_RAW)
#define CLOCK_MONOTONIC_RAW CLOCK_MONOTONIC
#endif

#if __ISO_C_VISIBLE >= 2011
#define TIME_UTC 1

__BEGIN_DECLS
int timespec_get(struct timespec* __time, int __base);
__END_DECLS
#endif
