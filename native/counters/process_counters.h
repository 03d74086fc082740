#pragma once

#include <map>

#include "source.h"

namespace cycleprof {

/// Counts the same events in each thread of a process. Events are never multiplexed: an estimate
/// from a share of the time says little about one short call.
class ProcessCounters {
public:
    ProcessCounters();

    /// What counts.
    [[nodiscard]] const CounterSource& source() const { return has_pmu_ ? catalog() : *kernel_; }
    /// What knows the names of events. PAPI does even with no PMU, but then it cannot attach to a
    /// thread: it tests its permission by counting the thread's instructions.
    [[nodiscard]] const CounterSource& catalog() const { return *catalog_; }

    /// Why the event cannot be counted beside those chosen so far; empty if it can.
    [[nodiscard]] std::string obstacle(const std::string& event) const;
    /// Comes before any thread is attached. Returns the obstacle.
    std::string choose(const std::string& event);

    void attach(pid_t thread);

    struct Reading {
        Counts own;
        Counts all;  ///< Threads that have ended too.
    };
    /// `own` is empty for a thread that was never attached.
    Reading read(pid_t thread);

private:
    void retire(pid_t thread);

    std::unique_ptr<CounterSource> catalog_;
    std::unique_ptr<CounterSource> kernel_ = kernel_source("PAPI cannot attach without a PMU");
    bool has_pmu_ = false;
    EventNames events_;
    std::map<pid_t, std::unique_ptr<ThreadCounter>> threads_;
    std::map<pid_t, Counts> last_counts_;  ///< Of each thread that has ended.
    Counts retired_;                       ///< Their sum.
};

}  // namespace cycleprof
