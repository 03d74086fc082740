// Machines by name or from a file. docs/machines.md has the format.
#pragma once

#include <vector>

#include <span>
#include "base/file.h"
#include "trace/machine.h"

namespace cycleprof {

/// The machine that cycleprof runs on.
inline constexpr std::string_view host_name = "host";

struct BundledMachine {
    std::string_view name;
    std::string_view text;

    /// Its first line, which is a comment.
    [[nodiscard]] std::string_view description() const {
        return text.substr(2, text.find('\n') - 2);
    }
};

std::span<const BundledMachine> bundled_machines();

/// Whether `load_machine` is for it: it is a bundled name, or a file that starts as a description
/// does.
bool names_a_machine(const std::string& name);

/// The host, a bundled machine, a file of ours, Onikiri's result.xml or gem5's config.ini. It is
/// whole.
Machine load_machine(const std::string& name);

/// As a file of ours.
std::string machine_text(const Machine& machine);

}  // namespace cycleprof
