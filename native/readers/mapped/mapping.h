#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "readers/kanata/events.h"
#include "readers/pattern.h"

namespace cycleprof::mapped {

/// Where one core's Kanata log has the facts that we need.
struct Mapping {
    std::string core;
    bool is_guessed = false;
    bool is_users = false;            ///< And so may have a slip in it.
    bool marks_all_accesses = false;  ///< So a mnemonic, of whatever instruction set, has no say.
    Patterns pc;                      ///< In the label, where the disassembly follows it.
    // These are looked for in the label and the details.
    Patterns address;
    Patterns load;
    Patterns store;
    Patterns atomic;
    Patterns miss;
    Patterns mispredict;
    Patterns part;  ///< Of the micro-ops of an instruction, marks those after the first.
    std::vector<std::pair<std::string, kanata::Stage>> stages;
};

Mapping read_mapping(const Path& path);

/// RSD's or our own export's, if text that starts with `head` is such a log. Else one that finds
/// the PC in most labels.
Mapping guess_mapping(std::string_view head);

}  // namespace cycleprof::mapped
