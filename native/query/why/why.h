#pragma once

#include "query/selection.h"
#include "query/whatif/estimate.h"

namespace cycleprof {

/// Each is a share, from 0 to 1.
struct Thresholds {
    double cause = 0.10;     ///< Of the cycles, for a cause to be searched.
    double finding = 0.03;   ///< Of the cycles, for one place to be a finding.
    double kind = 0.50;      ///< Of a finding's cycles or fills, for a kind to explain it.
    double line_use = 0.50;  ///< Of a fetched line's bytes, below which its use is poor.
};

/// The causes as reports group them.
enum class BroadCause : u8 { memory, branch, frontend, core };

struct Phase {
    Cycle first;
    Cycle last;
    u64 cycles = 0;  ///< Of the finding's, those in the phase.
};

/// An edit that was tried on the model.
struct Fix {
    std::string whatif;  ///< The options of prof-whatif that stand for it.
    std::string advice;
    Saving saving;
};

struct Finding {
    BroadCause cause = BroadCause::core;
    std::string kind;
    std::string title;
    u64 cycles = 0;
    Source source;
    Address pc;
    std::optional<u32> thread;  ///< If it ran another program than the user's.
    u64 line_count = 1;         ///< If more, `source` is the costliest of them.
    std::optional<std::string> object;
    std::optional<std::string> field;
    std::optional<i64> stride;
    std::optional<Phase> phase;
    std::vector<std::string> evidence;
    std::string advice;
    std::string command;

    std::vector<Fix> fixes;     ///< Those that gain whatever their luck, the best first.
    std::vector<Fix> rejected;  ///< The rest, likewise.
    /// What is left of the advice without the edits that can be tried.
    std::string untried_advice;

    // These are for working out the edits.
    ObjectId object_id = no_id;
    std::vector<OpId> ops;
    std::string busiest_element;  ///< Of a shared line.
};

struct TestedCause {
    BroadCause cause;
    bool is_known = true;
    u64 cycles = 0;
    bool holds = false;
    u64 found_cycles = 0;  ///< The rest is spread too thinly to name a place.
};

struct WhyReport {
    Coverage coverage;
    Thresholds thresholds;
    /// What the selection's loads and branches cost beyond its own `memory` and `branch` cycles.
    u64 outside_cycles = 0;
    std::vector<TestedCause> causes;
    std::vector<Finding> findings;
    u64 finding_count = 0;
    /// Of the cycles, those that the fixes were tried on; nothing if none was tried.
    std::optional<double> tried_share;
    std::string why_untried;  ///< Empty if the run can be simulated.
};

WhyReport search_for_bottlenecks(Selection& selection, const Thresholds& thresholds);

}  // namespace cycleprof
