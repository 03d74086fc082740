#include "query/why/jumps.h"

#include "base/error.h"
#include "model/branch_predictor.h"

namespace cycleprof {

bool JumpRow::ends_loop() const {
    return flow == Flow::branch && ways.size() == 2 && ways[0].pc <= pc &&
           ways[0].count >= 3 * ways[1].count && ways[1].mispredicts >= ways[0].mispredicts;
}

JumpRow describe_jump(const Profile& profile, OpId id, const BranchEvidence& evidence) {
    const std::span<const StaticOp> ops = profile.index().ops();
    const StaticOp& op = ops[id];
    JumpRow row{op.pc, profile.source_of(id), std::string(op.mnemonic()), op.flow};
    const auto way_to = [&](OpId next) {
        return std::ranges::find(row.ways, ops[next].pc, &JumpRow::Way::pc);
    };
    for (const auto& [next, counts] : evidence.ways) {
        if (way_to(next) == row.ways.end())
            row.ways.push_back(
                {.pc = ops[next].pc,
                 .source = profile.source_of(next),
                 .is_taken = op.flow != Flow::branch || ops[next].pc - op.pc - 1 >= length_of(op)});
        way_to(next)->count += counts.count;
        way_to(next)->mispredicts += counts.mispredicts;
    }
    std::ranges::stable_sort(row.ways, std::greater{}, &JumpRow::Way::count);
    const std::span<const OpId> latest = evidence.latest;
    for (const OpId next : latest.last(std::min(latest.size(), BranchEvidence::pattern_length))) {
        const auto rank = way_to(next) - row.ways.begin();
        row.pattern += op.flow == Flow::branch ? (way_to(next)->is_taken ? 'T' : 'N')
                       : rank < 26             ? static_cast<char>('a' + rank)
                                               : '?';
    }
    return row;
}

JumpReport report_jumps(Selection& selection, const std::vector<OpId>& ops) {
    const Index& index = selection.index();
    Suspect suspect{.cause = BroadCause::branch};
    for (const OpId op : ops) {
        if (op >= index.ops().size()) fail("Those instructions are another trace's.");
        const StaticOp& it = index.ops()[op];
        if (it.flow == Flow::branch || (is_branch(it) && !is_direct(it))) suspect.ops.push_back(op);
    }
    JumpReport report{selection.coverage(), {}};
    if (suspect.ops.empty()) return report;
    const std::vector<Evidence> evidence = gather_evidence(selection, {suspect});
    for (const auto& [op, branch] : evidence.front().branches)
        if (!branch.ways.empty())
            report.rows.push_back(describe_jump(selection.profile(), op, branch));
    std::ranges::stable_sort(report.rows, {}, &JumpRow::pc);
    return report;
}

}  // namespace cycleprof
