#include <fmt/format.h>

#include <algorithm>

#include <set>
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

/// To make the divisor a constant is no advice where it is one.
void check_divisor(const Case& file, OpId op, Finding& finding) {
    const auto found = file.evidence.divisors.find(op);
    if (found == file.evidence.divisors.end() || !found->second) return;
    finding.evidence.push_back(
        fmt::format("its divisor is always {}", with_commas(*found->second)));
    finding.advice =
        "The divisor never changes, and the compiler still divides. Multiply by its reciprocal and "
        "shift, as libdivide does, or use a power of two. "
        "For a literal, -O2 or another -mtune may do that.";
}

bool is_carried(const Case& file) {
    const ChainEvidence& chain = file.evidence.chain;
    return chain.carried_weight != 0 &&
           share_of(chain.carried_weight, chain.weight) >= file.thresholds.kind;
}

void state_footprint(const Case& file, Finding& finding) {
    const Index& index = file.profile.index();
    const std::optional<Cache>& cache = index.machine().l1i;
    if (!cache) return;
    std::set<u64> lines;
    for (OpId op = 0; op < file.totals.ops.size(); ++op)
        if (kinship_of(BroadCause::frontend, index.ops()[op], file.totals.ops[op]) ==
            Kinship::warm_code)
            lines.insert(index.ops()[op].pc.value / cache->line_size);
    finding.evidence.push_back(fmt::format(
        "the code that runs again and again takes {} KiB, and the cache has {}",
        with_commas((lines.size() * cache->line_size + 1023) / 1024), cache->size() / 1024));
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
    if (!is_in_system_header(file.profile, id)) {
        finding.source = file.profile.source_of(id);
        finding.pc = op.pc;
    }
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
    check_divisor(file, id, finding);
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

void diagnose_frontend(const Case& file, Finding& finding) {
    const Evidence& evidence = file.evidence;
    finding.kind = "fetch";
    finding.command = file.suspect.kinship == Kinship::none ? "prof-disas " + linespec_of(finding)
                                                            : "prof-top -sort frontend functions";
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
    if (file.suspect.kinship == Kinship::cold_code ||
        evidence.cost.micro_ops <= 2 * file.suspect.ops.size()) {
        finding.evidence.emplace_back("this code hardly runs more than once");
        finding.advice =
            "These are first touches. Simulate for longer, warm the caches up, or leave them out "
            "with prof-focus.";
    } else {
        state_footprint(file, finding);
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
    if (file.suspect.is_microcode) {
        finding.kind = is_carried(file) ? "dependency" : "busy_unit";
        finding.title =
            is_carried(file) ? "A chain of dependent divisions" : "Divisions in microcode";
        finding.evidence.push_back(
            fmt::format("each is {:.0f} micro-ops, whose cycles count as base",
                        share_of(cost.micro_ops, cost.instructions)));
        if (is_carried(file)) finding.evidence.emplace_back("each waits for the last one's result");
        finding.advice = operation_of({.op_class = OpClass::divide}).for_a_chain;
    } else if (leading == Cause::dependency || (leading == Cause::other && is_carried(file))) {
        blame_chain(file, finding);
    } else if (leading == Cause::busy_unit) {
        finding.kind = "busy_unit";
        finding.title = fmt::format("The unit for {} is busy", operation_of(op).plural);
        finding.evidence.push_back(fmt::format("{} at {:#x} is ready, but waits for its unit",
                                               op.mnemonic(), op.pc.value));
        finding.advice = operation_of(op).for_a_busy_unit;
        check_divisor(file, worst, finding);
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
