#include "process_counters.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "generic_events.h"

namespace cycleprof {
namespace {

/// Why this thread cannot count these together; empty if it can.
std::string try_out(const CounterSource& source, const EventNames& events) {
    try {
        source.open(events, 0)->read();
        return "";
    } catch (const Error& error) {
        return error.what();
    }
}

/// Some hypervisors offer counters that never move.
bool counts_instructions(const CounterSource& kernel) {
    try {
        return kernel.open({"instructions"}, 0)->read().front() != 0;
    } catch (const Error&) {
        return false;
    }
}

void add_to(Counts& sum, const Counts& more) {
    std::ranges::transform(sum, more, sum.begin(), std::plus{});
}

}  // namespace

ProcessCounters::ProcessCounters() : has_pmu_(counts_instructions(*kernel_)) {
    try {
        catalog_ = papi_source();
    } catch (const Error& error) {
        catalog_ = kernel_source(error.what());
    }
}

std::string ProcessCounters::obstacle(const std::string& event) const {
    // PAPI lists a processor's events whether or not the kernel has them, and its errors do not
    // tell the causes apart. So the kernel is asked first.
    const GenericEvent* generic = find_generic_event(event);
    const bool is_software = generic != nullptr && generic->is_software;
    std::string reason = try_out(*kernel_, {is_software ? std::string(generic->name) : "faults"});
    if (!reason.empty()) return reason;
    if (!is_software && !has_pmu_)
        return "this machine has no hardware counters (no PMU), as in many virtual machines";
    reason = try_out(source(), {event});
    EventNames together = events_;
    together.push_back(event);
    if (reason.empty() && !try_out(source(), together).empty())
        return "the events before it leave no counter free; count it in another run";
    return reason;
}

std::string ProcessCounters::choose(const std::string& event) {
    if (catalog_->is_misspelt(event))
        fail("No event is called {} here. `cycleprof counters --list` names those that are.",
             excerpt(event));
    std::string reason = obstacle(event);
    if (reason.empty()) events_.push_back(event);
    retired_.resize(events_.size());
    return reason;
}

void ProcessCounters::attach(pid_t thread) {
    // A program may start threads without end, and each costs us descriptors.
    std::vector<pid_t> ended;
    for (const auto& [id, counter] : threads_)
        if (id == thread || access(fmt::format("/proc/{}", id).c_str(), F_OK) != 0)
            ended.push_back(id);
    for (const pid_t id : ended) retire(id);
    try {
        threads_.emplace(thread, source().open(events_, thread));
    } catch (const Error& error) {
        fail("Thread {} cannot be counted: {}.", thread, error.what());
    }
}

void ProcessCounters::retire(pid_t thread) {
    last_counts_[thread] = threads_.at(thread)->read();
    add_to(retired_, last_counts_[thread]);
    threads_.erase(thread);
}

ProcessCounters::Reading ProcessCounters::read(pid_t thread) {
    Reading reading{.all = retired_};
    if (last_counts_.contains(thread)) reading.own = last_counts_[thread];
    for (const auto& [id, counter] : threads_) {
        Counts counts = counter->read();
        add_to(reading.all, counts);
        if (id == thread) reading.own = std::move(counts);
    }
    return reading;
}

}  // namespace cycleprof
