#pragma once

#include <csignal>
#include <utility>
#include <vector>

namespace cycleprof {

/// While it lives, a signal that would end this process is only noted, so that there is time to
/// clean up. Blocking calls return early for it.
class DeferredSignals {
public:
    DeferredSignals();
    DeferredSignals(const DeferredSignals&) = delete;
    DeferredSignals& operator=(const DeferredSignals&) = delete;
    ~DeferredSignals();

    /// 0 if there was none.
    [[nodiscard]] static int last();
    [[nodiscard]] static unsigned count();

    [[nodiscard]] static bool is_from_terminal();
    static void forget();
    /// Ends this process by the last signal, if there was one. A shell then stops its script too.
    static void obey();

private:
    std::vector<std::pair<int, struct sigaction>> replaced_;
};

}  // namespace cycleprof
