#include "base/worker.h"

#include <sched.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/text.h"

namespace cycleprof {

std::jthread start_worker(std::function<void()> work) {
    struct BlockedSignals {
        sigset_t before{};
        BlockedSignals() {
            sigset_t blocked;
            sigfillset(&blocked);
            for (const int fault : {SIGBUS, SIGSEGV, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
            pthread_sigmask(SIG_BLOCK, &blocked, &before);
        }
        ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    };
    const BlockedSignals inherited_by_the_thread;
    return std::jthread(std::move(work));
}

unsigned worker_count() {
    if (const char* setting = std::getenv("CYCLEPROF_THREADS")) {
        if (const auto count = parse_integer<unsigned>(setting))
            return std::clamp(*count, 1U, most_workers);
    }
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;

    return std::clamp(static_cast<unsigned>(CPU_COUNT(&allowed)), 1U, most_workers);
}

}  // namespace cycleprof
