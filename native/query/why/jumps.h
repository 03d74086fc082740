// Where branches and jumps went.
#pragma once

#include "query/why/evidence.h"

namespace cycleprof {

struct JumpRow {
    struct Way {
        Address pc;
        Source source;
        u64 count = 0;
        u64 mispredicts = 0;
        bool is_taken = true;
    };

    Address pc;
    Source source;
    std::string mnemonic;
    Flow flow = Flow::branch;
    std::vector<Way> ways;  ///< The commonest first.
    /// Its last executions, oldest first. A branch has T or N for taken or not, and any other jump
    /// a letter for each of `ways`.
    std::string pattern;

    /// Whether it mostly jumps back, and is mostly mispredicted when it does not.
    [[nodiscard]] bool ends_loop() const;
};

JumpRow describe_jump(const Profile& profile, OpId op, const BranchEvidence& evidence);

struct JumpReport {
    Coverage coverage;
    std::vector<JumpRow> rows;
};

/// Of those among `ops` that can go several ways, by their addresses.
JumpReport report_jumps(Selection& selection, const std::vector<OpId>& ops);

}  // namespace cycleprof
