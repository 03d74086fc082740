// Preloaded, it stands in for a kernel that this machine does not have. With STAND_IN=pmu each
// hardware event counts page faults; with STAND_IN=forbidden no event may be opened.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, ...) {
    long words[6];
    va_list given;
    va_start(given, number);
    for (int at = 0; at < 6; ++at) words[at] = va_arg(given, long);
    va_end(given);
    struct perf_event_attr changed = {0};
    if (number == SYS_perf_event_open && strcmp(getenv("STAND_IN"), "forbidden") == 0) {
        errno = EACCES;
        return -1;
    }
    if (number == SYS_perf_event_open) {
        const struct perf_event_attr* asked = (const struct perf_event_attr*)words[0];
        if (asked->type != PERF_TYPE_SOFTWARE) {
            memcpy(&changed, asked, PERF_ATTR_SIZE_VER0);
            changed.size = PERF_ATTR_SIZE_VER0;
            changed.type = PERF_TYPE_SOFTWARE;
            changed.config = PERF_COUNT_SW_PAGE_FAULTS;
            words[0] = (long)&changed;
        }
    }
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
