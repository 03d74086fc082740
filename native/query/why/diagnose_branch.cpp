#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "query/why/diagnosis.h"
#include "query/why/jumps.h"

namespace cycleprof {
namespace {

constexpr const char* without_a_branch =
    "Compute both sides without a branch, by a select, a mask or a table, or sort the input so "
    "that it goes one way for long.";
constexpr const char* fewer_loop_exits =
    "Unroll the loop, or make the longer loop the inner one, so that it ends less often.";

class BranchDiagnosis {
public:
    BranchDiagnosis(const Case& file, Finding& finding)
        : file_(file),
          ops_(file.profile.index().ops()),
          finding_(finding),
          worst_(jump_of(file.suspect.worst)) {}

    void run() {
        const Cost& cost = file_.evidence.cost;
        const AnalysisInfo& analysis = file_.profile.index().analysis();
        finding_.kind = "mispredicts";
        finding_.evidence.push_back(
            fmt::format("{} of {} executions are mispredicted ({:.0f}%), at {:.1f} cycles each",
                        with_commas(cost.mispredicts), with_commas(cost.micro_ops),
                        100 * share_of(cost.mispredicts, cost.micro_ops),
                        share_of(finding_.cycles, cost.mispredicts)));
        finding_.command = finding_.source.line && finding_.line_count == 1 &&
                                   (analysis.cause_rule.empty() || analysis.can_simulate)
                               ? "prof-whatif -predict " + linespec_of(finding_)
                               : command_for_code(finding_);
        if (file_.suspect.kinship != Kinship::none && file_.suspect.ops.size() > 1)
            return blame_kind();
        if (const size_t count = file_.suspect.ops.size();
            cycles_of(file_.suspect.worst) * 4 < finding_.cycles * 3)
            finding_.evidence.push_back(
                fmt::format("the compiler has made {} branches of {}; the costliest is {} at {:#x}",
                            count, finding_.source.line ? "this line" : "this code",
                            worst_.mnemonic, worst_.pc.value));
        worst_.flow == Flow::branch ? blame_branch() : blame_jump();
        if (is_deep_in_a_library())
            finding_.advice =
                "The branch is in the library's code. Call that less often, or choose a container "
                "or an algorithm that searches less, such as a flat table for a chained one.";
    }

private:
    [[nodiscard]] u64 cycles_of(OpId op) const {
        return cycleprof::cycles_of(BroadCause::branch, ops_[op], file_.totals.ops[op]);
    }

    /// One that the user's line calls directly, as it does `std::max`, is as good as the user's.
    [[nodiscard]] bool is_deep_in_a_library() const {
        const Index& index = file_.profile.index();
        const auto is_librarys = [&](u32 place) {
            return index.files()[index.places()[place].file].is_system_header != 0;
        };
        const u32 place = index.op_origins()[file_.suspect.worst].place;
        if (place == no_id || !is_librarys(place)) return false;
        const u32 caller = index.places()[place].caller;
        return caller == no_id || is_librarys(caller);
    }

    [[nodiscard]] JumpRow jump_of(OpId op) const {
        const auto found = file_.evidence.branches.find(op);
        return describe_jump(
            file_.profile, op,
            found == file_.evidence.branches.end() ? BranchEvidence{} : found->second);
    }

    [[nodiscard]] u64 executions() const {
        u64 count = 0;
        for (const JumpRow::Way& way : worst_.ways) count += way.count;
        return count;
    }

    void list_targets(std::string_view subject) {
        constexpr size_t most_named = 3;
        std::vector<std::string> named;
        for (const JumpRow::Way& way :
             std::span(worst_.ways).first(std::min(worst_.ways.size(), most_named)))
            named.push_back(fmt::format("{} {} times",
                                        way.source.line
                                            ? short_place(*way.source.file, *way.source.line)
                                            : fmt::format("{:#x}", way.pc.value),
                                        with_commas(way.count)));
        finding_.evidence.push_back(
            fmt::format("{} has {} target{}: {}{}", subject, worst_.ways.size(),
                        worst_.ways.size() == 1 ? "" : "s", fmt::join(named, ", "),
                        worst_.ways.size() > most_named ? ", ..." : ""));
    }

    void blame_jump() {
        const bool returns = worst_.flow == Flow::ret;
        finding_.title = returns ? "Mispredicted returns" : "A mispredicted jump";
        list_targets("it");
        finding_.advice = returns
                              ? "Inline the function, or make the calls nest less deeply."
                              : "Group the work by target, or test for the commonest one first.";
    }

    void blame_branch() {
        finding_.title = "A mispredicted branch";
        finding_.advice = without_a_branch;
        if (worst_.ways.size() != 2) return;
        const u64 usual = worst_.ways[0].count, rare = worst_.ways[1].count;
        // The first link of each walk does not count, and many walks are short.
        if (file_.evidence.branches.at(file_.suspect.worst).chased * 4 >= executions()) {
            finding_.title = "A mispredicted branch in a walk along pointers";
            finding_.evidence.emplace_back("it tests what the walk has just loaded");
            finding_.advice =
                "Make the walks shorter or more even: more buckets, wider nodes, or the keys side "
                "by side in an array. Where both ways go on, choose the next node by a select.";
        } else if (worst_.ends_loop()) {
            finding_.title = "A mispredicted loop exit";
            finding_.evidence.push_back(fmt::format("it leaves the loop once in {:.1f} executions",
                                                    share_of(executions(), rare)));
            finding_.advice = fewer_loop_exits;
        } else if (usual >= 9 * rare) {
            finding_.advice =
                "Its rare way is what costs. Handle those cases apart, or without a branch.";
        }
        finding_.evidence.push_back(fmt::format(
            "it goes one way {:.0f}% of the time; last, taken or not: {}",
            100 * share_of(usual, executions()), worst_.pattern.substr(worst_.pattern.size() / 2)));
    }

    void blame_conditions() {
        u64 loop_exits = 0;
        for (const OpId op : file_.suspect.ops)
            loop_exits += jump_of(op).ends_loop() ? cycles_of(op) : 0;
        const double share = share_of(loop_exits, finding_.cycles);
        const bool are_exits = share >= file_.thresholds.kind;
        finding_.title =
            are_exits ? "Many mispredicted loop exits" : "Many mispredicted conditions";
        finding_.evidence.push_back(
            fmt::format("loop exits have {:.0f}% of the cycles", 100 * share));
        finding_.advice =
            are_exits
                ? "The loops are short and their lengths vary. Make the longer loop the inner one, "
                  "or handle several items in each turn."
                : "Each is small, so try what acts on all: -fprofile-use, which turns the "
                  "unpredictable ones into selects. Then rewrite the costliest without a branch.";
    }

    void blame_kind() {
        finding_.evidence.push_back(
            fmt::format("they are {} branches; the costliest is {} at {:#x}, with {} cycles",
                        with_commas(file_.suspect.ops.size()), worst_.mnemonic, worst_.pc.value,
                        with_commas(cycles_of(file_.suspect.worst))));
        finding_.command = "prof-top branches";
        switch (file_.suspect.kinship) {
            case Kinship::cold_code:
                finding_.title = "Branches that the predictor has not seen before";
                finding_.advice =
                    "They run too seldom to be learnt, or their targets were forgotten. If this is "
                    "the program's start, run for longer or leave it out with prof-focus.";
                break;
            case Kinship::indirect_jumps:
                finding_.title = "Mispredicted indirect jumps and calls";
                list_targets("that one");
                finding_.advice =
                    "Group the work by target, test for the commonest one first, or do more work "
                    "for each jump, as an interpreter does by joining frequent pairs of "
                    "operations.";
                finding_.command = "prof-jumps " + linespec_of(finding_);
                break;
            case Kinship::returns:
                finding_.title = "Mispredicted returns";
                finding_.advice =
                    "The calls nest more deeply than the core's return stack, or longjmp upsets "
                    "it. Inline the small functions, or turn a recursion into a loop.";
                break;
            default: blame_conditions();
        }
    }

    const Case& file_;
    std::span<const StaticOp> ops_;
    Finding& finding_;
    JumpRow worst_;
};

}  // namespace

void diagnose_branch(const Case& file, Finding& finding) { BranchDiagnosis(file, finding).run(); }

}  // namespace cycleprof
