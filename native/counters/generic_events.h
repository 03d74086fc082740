#pragma once

#include <string_view>

#include "source.h"

namespace cycleprof {

/// An event that Linux names in the same way on every processor.
struct GenericEvent {
    std::string_view name;  ///< As perf has it.
    std::string_view other_names;
    bool is_software = false;
    u64 config = 0;
    std::string_view meaning;
    /// It happens only in the kernel, so a count of user mode would always be 0.
    bool needs_kernel_mode = false;
};

/// By any of its names, in either case, with or without "perf::" and modifiers. Null if none.
const GenericEvent* find_generic_event(std::string_view name);

/// Such as ":k=1". Only PAPI reads them.
bool has_modifiers(std::string_view name);

std::vector<EventDescription> describe_generic_events();

}  // namespace cycleprof
