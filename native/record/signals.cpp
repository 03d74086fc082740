#include "record/signals.h"

#include <atomic>

namespace cycleprof {
namespace {

std::atomic<int> last_signal = 0;
std::atomic<unsigned> signal_count = 0;

std::atomic<bool> last_is_from_terminal = false;

void note(int signal, siginfo_t* info, void* /*context*/) {
    last_is_from_terminal = info->si_code == SI_KERNEL;
    last_signal = signal;
    ++signal_count;
}

}  // namespace

DeferredSignals::DeferredSignals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
        struct sigaction before {};
        sigaction(signal, nullptr, &before);
        if (signal == SIGHUP && before.sa_handler == SIG_IGN) continue;  // As nohup wants.
        struct sigaction action {};
        action.sa_flags = SA_SIGINFO;
        action.sa_sigaction = note;
        if (signal == SIGPIPE) action.sa_handler = SIG_IGN;
        sigaction(signal, &action, nullptr);
        replaced_.emplace_back(signal, before);
    }
}

DeferredSignals::~DeferredSignals() {
    for (const auto& [signal, before] : replaced_) sigaction(signal, &before, nullptr);
}

int DeferredSignals::last() { return last_signal; }

unsigned DeferredSignals::count() { return signal_count; }

bool DeferredSignals::is_from_terminal() { return last_is_from_terminal; }
void DeferredSignals::forget() { last_signal = 0; }

void DeferredSignals::obey() {
    if (last() == 0) return;
    std::signal(last(), SIG_DFL);
    std::raise(last());
}

}  // namespace cycleprof
