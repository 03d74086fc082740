#pragma once

#include "query/why/evidence.h"

namespace cycleprof {

/// All that is known of one suspect.
struct Case {
    const Profile& profile;
    const Totals& totals;
    const Thresholds& thresholds;
    const Suspect& suspect;
    const Evidence& evidence;
};

/// These fill in the kind of a finding and its words, and may move it to a better place.
void diagnose_memory(const Case& file, Finding& finding);
void diagnose_branch(const Case& file, Finding& finding);
void diagnose_frontend(const Case& file, Finding& finding);
void diagnose_core(const Case& file, Finding& finding);

inline double share_of(u64 part, u64 whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// A finding's line as a command takes it, or else its address.
std::string linespec_of(const Finding& finding);

/// The command that shows the most about a finding's code.
std::string command_for_code(const Finding& finding);

}  // namespace cycleprof
