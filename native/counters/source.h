#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "base/types.h"

namespace cycleprof {

using EventNames = std::vector<std::string>;
using Counts = std::vector<u64>;

/// Counts some events of one thread, from its making on. It can still be read when the thread ends.
class ThreadCounter {
public:
    virtual ~ThreadCounter() = default;
    virtual Counts read() = 0;
};

struct EventDescription {
    std::string name;
    std::string kind;  ///< "preset", "software" or "native".
    std::string meaning;
};

/// A way to the kernel's counters. Its errors are reasons that can follow an event's name.
class CounterSource {
public:
    virtual ~CounterSource() = default;

    [[nodiscard]] virtual std::string name() const = 0;
    [[nodiscard]] virtual std::vector<EventDescription> events() const = 0;
    /// Whether no processor could have an event of this name, as far as the source can tell.
    [[nodiscard]] virtual bool is_misspelt(const std::string& event) const = 0;
    /// Thread 0 is the caller.
    [[nodiscard]] virtual std::unique_ptr<ThreadCounter> open(const EventNames& events,
                                                              pid_t thread) const = 0;
};

/// Fails where PAPI does not know the processor. It then refuses even software events.
std::unique_ptr<CounterSource> papi_source();

/// The kernel's generic events, for a processor that is newer than PAPI.
std::unique_ptr<CounterSource> kernel_source(std::string why_not_papi);

}  // namespace cycleprof
