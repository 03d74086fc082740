/* Every clock of C and POSIX, from one system call. */
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "linux.h"

enum { linux_real_time = 0, linux_monotonic = 1, linux_process_time = 2 };

static const uint64_t second = 1000000000;
static const uint64_t microsecond = 1000;

/* Sleeping moves the clocks on, and takes no time: Onikiri has no call for it. */
static uint64_t slept;

static uint64_t nanoseconds(long clock) {
    struct timespec now = {0};
    call_linux(linux_clock_gettime, clock, (long)&now, 0, 0);
    uint64_t seconds = (uint64_t)now.tv_sec;
    uint64_t fraction = (uint64_t)now.tv_nsec;
    if (fraction >= second) {
        /* This is Onikiri, whose call gives whole seconds in both fields. Its second is 2e9 counts
           of this register, which counts the ops executed. */
        uint64_t ops = 0;
        __asm__ volatile("rdinstret %0" : "=r"(ops));
        fraction = ops / 2 % second;
        if (clock == linux_process_time) seconds = ops / 2 / second;
    }
    if (clock != linux_process_time) return seconds * second + fraction + slept;
    /* gem5 starts every clock at 1e9 seconds. */
    return seconds % second * second + fraction;
}

static struct timeval as_timeval(uint64_t time) {
    return (struct timeval){(time_t)(time / second), (suseconds_t)(time % second / microsecond)};
}

REPLACEABLE int clock_gettime(clockid_t clock, struct timespec* time) {
    const bool is_work = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    const long kind = clock <= CLOCK_REALTIME ? linux_real_time : linux_monotonic;
    const uint64_t now = nanoseconds(is_work ? linux_process_time : kind);
    *time = (struct timespec){(time_t)(now / second), (long)(now % second)};
    return 0;
}

REPLACEABLE int clock_getres(clockid_t clock, struct timespec* step) {
    (void)clock;
    if (step != NULL) *step = (struct timespec){0, 1};
    return 0;
}

REPLACEABLE int timespec_get(struct timespec* time, int base) {
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

REPLACEABLE int gettimeofday(struct timeval* time, void* zone) {
    if (zone != NULL) *(struct timezone*)zone = (struct timezone){0};
    if (time != NULL) *time = as_timeval(nanoseconds(linux_real_time));
    return 0;
}

/* picolibc's clock() adds up these fields, so they count in CLOCKS_PER_SEC. */
REPLACEABLE clock_t times(struct tms* used) {
    const uint64_t work = nanoseconds(linux_process_time);
    if (used != NULL) *used = (struct tms){.tms_utime = work / microsecond};
    return (work + slept) / microsecond;
}

REPLACEABLE int getrusage(int whose, struct rusage* used) {
    const uint64_t work = whose == RUSAGE_SELF ? nanoseconds(linux_process_time) : 0;
    *used = (struct rusage){.ru_utime = as_timeval(work)};
    return 0;
}

REPLACEABLE int nanosleep(const struct timespec* time, struct timespec* left) {
    (void)left;
    slept += (uint64_t)time->tv_sec * second + (uint64_t)time->tv_nsec;
    return 0;
}

REPLACEABLE int usleep(useconds_t time) {
    slept += time * microsecond;
    return 0;
}

REPLACEABLE unsigned sleep(unsigned time) {
    slept += time * second;
    return 0;
}
