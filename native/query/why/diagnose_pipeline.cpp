#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "query/why/diagnosis.h"

namespace cycleprof {
namespace {

struct Operation {
    const char* plural;
    const char* for_a_chain;
    const char* for_a_busy_unit;
};

Operation operation_of(const StaticOp& op) {
    constexpr const char* accumulators =
        "Keep several partial sums and add them at the end, or interchange the loops so that "
        "successive additions are independent. The compiler may do so only with -ffast-math.";
    constexpr const char* fewer_divisions =
        "Avoid the divisions: make the divisor a constant or a power of two, or multiply by its "
        "reciprocal, computed once.";
    constexpr const char* independent_work =
        "Shorten the chain, or interleave several independent ones by unrolling.";
    constexpr const char* fewer =
        "Do fewer of them: hoist what is invariant, reuse results, or vectorise.";
    switch (op.op_class) {
        case OpClass::divide:
        case OpClass::float_divide: return {"divisions", fewer_divisions, fewer_divisions};
        case OpClass::float_root: return {"square roots", independent_work, fewer};
        case OpClass::float_add: return {"floating-point additions", accumulators, fewer};
        case OpClass::float_multiply:
            if (op.mnemonic().find("add") != std::string::npos ||
                op.mnemonic().find("sub") != std::string::npos ||
                op.mnemonic().find("ml") != std::string::npos)
                return {"floating-point additions (fused multiply-adds)", accumulators, fewer};
            return {"floating-point multiplications", independent_work, fewer};
        case OpClass::multiply: return {"multiplications", independent_work, fewer};
        case OpClass::load:
        case OpClass::float_load:
            return {"loads",
                    "Each load waits for the one before it, even where they hit. Keep the data in "
                    "an array, or walk several at once.",
                    "Keep values in registers: use locals and restrict, or wider loads."};
        case OpClass::store:
        case OpClass::float_store:
            return {"stores", independent_work,
                    "Keep values in registers: use locals and restrict, or wider stores."};
        default: return {"instructions", independent_work, fewer};
    }
}

bool is_carried(const Case& file) {
    const ChainEvidence& chain = file.evidence.chain;
    return chain.carried_weight != 0 &&
           share_of(chain.carried_weight, chain.weight) >= file.thresholds.kind;
}

void blame_chain(const Case& file, Finding& finding) {
    const ChainEvidence& chain = file.evidence.chain;
    const auto slowest = std::ranges::max_element(chain.weighted_latencies, {},
                                                  [](const auto& it) { return it.second; });
    const OpId id = slowest == chain.weighted_latencies.end() ? file.suspect.worst : slowest->first;
    const StaticOp& op = file.profile.index().ops()[id];
    const Operation operation = operation_of(op);
    finding.kind = "dependency";
    finding.title = fmt::format("A chain of dependent {}", operation.plural);
    finding.advice = operation.for_a_chain;
    finding.source = file.profile.source_of(id);
    finding.pc = op.pc;
    if (chain.latencies.contains(id) && chain.latencies.at(id) != 0)
        finding.evidence.push_back(
            fmt::format("its slowest link is {} at {:#x}, with a latency of {}", op.mnemonic(),
                        op.pc.value, chain.latencies.at(id)));
    if (is_carried(file)) {
        finding.evidence.push_back(
            fmt::format("each iteration waits for the last one's result, {:.1f} cycles apart",
                        share_of(chain.weighted_period, chain.carried_weight)));
    } else {
        finding.evidence.emplace_back("too little independent work is in reach to fill the waits");
        if (op.op_class != OpClass::divide && op.op_class != OpClass::float_divide)
            finding.advice =
                "Regroup the expression into a shallower one, or unroll so that independent "
                "instructions are closer together.";
    }
    if (op.access == Access::none && !is_carried(file)) return;
    if (share_of(chain.stored_weight, chain.weight) < file.thresholds.kind) return;
    finding.evidence.emplace_back("a value is stored and soon loaded again");
    finding.title = "A chain of dependences through memory";
    finding.advice =
        "Keep the value in a register: optimise, use a local variable, or declare the pointers "
        "restrict.";
}

}  // namespace

std::string linespec_of(const Finding& finding) {
    const Source& source = finding.source;
    return source.line ? short_place(*source.file, *source.line)
                       : fmt::format("*{:#x}", finding.pc.value);
}

std::string command_for_code(const Finding& finding) {
    const bool is_one_line = finding.source.line && finding.line_count == 1;
    return (is_one_line           ? "prof-line "
            : finding.source.line ? "prof-list "
                                  : "prof-disas ") +
           linespec_of(finding);
}

void diagnose_branch(const Case& file, Finding& finding) {
    const StaticOp& op = file.profile.index().ops()[file.suspect.worst];
    const Cost& cost = file.evidence.cost;
    const auto& ways = file.evidence.branch.ways;
    finding.kind = "mispredicts";
    finding.evidence.push_back(
        fmt::format("{} of {} executions are mispredicted ({:.0f}%), at {:.1f} cycles each",
                    with_commas(cost.mispredicts), with_commas(cost.micro_ops),
                    100 * share_of(cost.mispredicts, cost.micro_ops),
                    share_of(finding.cycles, cost.mispredicts)));
    finding.command = finding.source.line && finding.line_count == 1 &&
                              (file.profile.index().analysis().cause_rule.empty() ||
                               file.profile.index().analysis().can_simulate)
                          ? "prof-whatif -predict " + linespec_of(finding)
                          : command_for_code(finding);
    if (const u64 own = cycles_of(BroadCause::branch, op, file.totals.ops[file.suspect.worst]);
        own * 4 < finding.cycles * 3) {
        finding.title = "Several mispredicted branches";
        finding.evidence.push_back(fmt::format("the costliest is {} at {:#x}, with {} cycles",
                                               op.mnemonic(), op.pc.value, with_commas(own)));
        finding.advice =
            "No one of them leads. See what each costs, and make fewer branches and calls here.";
        finding.command = "prof-disas " + (finding.source.function && finding.line_count > 1
                                               ? *finding.source.function
                                               : linespec_of(finding));
        return;
    }
    if (op.flow != Flow::branch) {
        finding.title = op.flow == Flow::ret ? "Mispredicted returns" : "A mispredicted jump";
        finding.evidence.push_back(
            fmt::format("it has {} target{}", ways.size(), ways.size() == 1 ? "" : "s"));
        finding.advice = op.flow == Flow::ret
                             ? "Inline the function, or make the calls nest less deeply."
                             : "Group the work by target, or test for the commonest one first.";
        return;
    }
    finding.title = "A mispredicted branch";
    finding.advice =
        "Compute both sides without a branch, by a select, a mask or a table, or sort the input so "
        "that it goes one way for long.";
    if (ways.size() != 2) return;
    const auto [rare, usual] =
        std::ranges::minmax_element(ways, {}, [](const auto& it) { return it.second.count; });
    const u64 count = rare->second.count + usual->second.count;
    if (usual->first <= op.pc && usual->second.count >= 3 * rare->second.count &&
        rare->second.mispredicts >= usual->second.mispredicts) {
        finding.title = "A mispredicted loop exit";
        finding.evidence.push_back(fmt::format("the loop ends after {:.1f} iterations on average",
                                               share_of(count, rare->second.count)));
        finding.advice =
            "Unroll the loop, or make the longer loop the inner one, so that it ends less often.";
    } else {
        finding.evidence.push_back(fmt::format("it goes one way {:.0f}% of the time",
                                               100 * share_of(usual->second.count, count)));
        if (usual->second.count >= 9 * rare->second.count)
            finding.advice =
                "Its rare way is what costs. Handle those cases apart, or without a branch.";
    }
}

void diagnose_frontend(const Case& file, Finding& finding) {
    const Evidence& evidence = file.evidence;
    finding.kind = "fetch";
    finding.command = "prof-disas " + linespec_of(finding);
    if (share_of(evidence.fetch_stalls, finding.cycles) < file.thresholds.kind) {
        finding.title = "Instruction fetch is too narrow";
        finding.evidence.emplace_back(
            "the core waits for instructions though few miss in the cache");
        finding.advice =
            "Make fewer taken branches and calls: unroll, inline, and put the common path first.";
        return;
    }
    finding.title = "Instruction cache misses";
    finding.evidence.push_back(
        fmt::format("fetch waits {} cycles for the cache", with_commas(evidence.fetch_stalls)));
    if (evidence.cost.micro_ops <= 2 * file.suspect.ops.size()) {
        finding.evidence.emplace_back("this code hardly runs more than once");
        finding.advice =
            "These are first touches. Simulate for longer, warm the caches up, or leave them out "
            "with prof-focus.";
    } else {
        finding.advice =
            "Make the hot code smaller or keep it together: less unrolling and inlining, -Os, or a "
            "profile-guided layout.";
    }
}

void diagnose_core(const Case& file, Finding& finding) {
    const Cost& cost = file.evidence.cost;
    const Cause leading =
        std::ranges::max(core_causes, {}, [&](Cause cause) { return cost.causes[cause]; });
    const OpId worst = std::ranges::max(
        file.suspect.ops, {}, [&](OpId op) { return file.totals.ops[op].causes[leading]; });
    const StaticOp& op = file.profile.index().ops()[worst];
    if (leading == Cause::dependency || (leading == Cause::other && is_carried(file))) {
        blame_chain(file, finding);
    } else if (leading == Cause::busy_unit) {
        finding.kind = "busy_unit";
        finding.title = fmt::format("The unit for {} is busy", operation_of(op).plural);
        finding.evidence.push_back(fmt::format("{} at {:#x} is ready, but waits for its unit",
                                               op.mnemonic(), op.pc.value));
        finding.advice = operation_of(op).for_a_busy_unit;
    } else if (leading == Cause::issue_width) {
        finding.kind = "issue_width";
        finding.title = "The core cannot issue fast enough";
        finding.evidence.emplace_back(
            "more instructions are ready than their scheduler issues in a cycle");
        finding.advice = "Run fewer instructions: hoist what is invariant, or vectorise.";
    } else if (op.op_class == OpClass::system) {
        finding.kind = "serialising";
        finding.title = "The pipeline drains";
        finding.evidence.push_back(
            fmt::format("{} at {:#x} waits for all before it", op.mnemonic(), op.pc.value));
        finding.advice = "Make fewer system calls, fences and atomics, by batching them.";
    } else {
        finding.kind = "unexplained";
        finding.title = "Stalls that the model does not explain";
        finding.evidence.push_back(
            fmt::format("most are before {} at {:#x}", op.mnemonic(), op.pc.value));
        const Ability& misses = file.profile.index().analysis().tells.misses;
        finding.advice =
            misses ? "Look at the pipeline there, with prof-goto and prof-pipe."
                   : fmt::format("They may be cache misses, which this trace does not show: {}.",
                                 misses.advice);
    }
    finding.command = command_for_code(finding);
}

}  // namespace cycleprof
