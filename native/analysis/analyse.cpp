#include "analysis/analyse.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/decoding/complete_records.h"
#include "analysis/infer_machine.h"
#include "analysis/passes.h"
#include "analysis/program_check.h"
#include "analysis/timing/stall_rule.h"

namespace cycleprof {
namespace {

/// Gives each thread the first of the programs that it ran, or null.
std::vector<const Program*> match_programs(const Records& records, const Program* program,
                                           std::span<const Program* const> others,
                                           AnalysisInfo& info, Progress& progress) {
    std::vector<const Program*> programs(info.threads.size());
    const std::string simulated = info.machine.isa;
    const auto match = [&](const Program& candidate) {
        const std::vector<ThreadMatch> matches =
            check_program(records, candidate.elf(), simulated, progress);
        for (size_t thread = 0; thread < programs.size(); ++thread) {
            if (programs[thread] != nullptr || !matches[thread].mismatch.empty()) continue;
            programs[thread] = &candidate;
            ThreadAnalysis& analysis = info.threads[thread];
            analysis.has_program = &candidate == program;
            analysis.starts_at_entry = matches[thread].starts_at_entry;
            if (!analysis.has_program)
                analysis.other_program = candidate.elf().path().filename().string();
        }
    };
    if (program == nullptr) return programs;
    match(*program);
    info.machine.isa = program->elf().isa()->name;
    info.elf_identity = program->elf().identity();
    info.elf_name = program->elf().path().filename().string();
    info.has_debug_info = program->has_debug_info();
    info.debug_problem = program->elf().debug_problem();
    for (const Program* other : others) {
        match(*other);
        info.other_identities += other->elf().identity();
    }
    return programs;
}

/// A replay follows the first thread that ran the ELF, and those that share its memory.
void choose_replay(const TraceInfo& trace, AnalysisInfo& info) {
    for (u32 thread = 0; thread < info.threads.size(); ++thread) {
        if (!info.threads[thread].has_program) continue;
        if (!info.replay) info.replay = {.thread = thread, .first_record = ~u64{0}};
        if (trace.threads[thread].address_space == trace.threads[info.replay->thread].address_space)
            info.replay->members.push_back({thread});
    }
}

/// What a raw trace can tell depends on its ELF, and so does the rule for its causes.
void weigh_raw_trace(const Records& records, AnalysisInfo& info) {
    const std::span<const StaticOp> ops = records.ops();
    const bool lacks_elf = std::ranges::any_of(ops, &StaticOp::is_raw);
    Abilities& tells = info.tells;
    if (const auto unknown = std::ranges::find_if(ops, &StaticOp::flops_vary);
        unknown != ops.end()) {
        tells.flops = {
            false,
            unknown->is_raw
                ? "give the program's ELF"
                : "those of SVE and RISC-V vectors depend on a length that is not in the trace"};
    }
    if (!lacks_elf) tells.accesses = {};
    if (tells.values && info.elf_identity == 0) tells.values = {false, "give the program's ELF"};
    const auto is_out_of_order = [&](const ThreadInfo& thread) {
        const auto found =
            std::ranges::find(info.machine.processors, thread.name, &Processor::name);
        return found != info.machine.processors.end() &&
               found->model == Processor::Model::out_of_order;
    };
    if (tells.commit_times && !tells.stages &&
        std::ranges::any_of(records.trace().threads, is_out_of_order))
        tells.commit_times = tells.stages = {false, "add O3PipeView to --debug-flags"};
    if (!tells.misses || !tells.stages || lacks_elf || info.machine.levels.empty())
        info.machine.core.reset();
    if (const u64 period = records.trace().ticks_per_cycle;
        period != 0 && info.machine.source.empty())
        info.machine.assumptions.push_back(
            fmt::format("a cycle is taken to be {} ticks, their common divisor", period));
    if (!info.machine.core) info.cause_rule = StallRule::description;
}

}  // namespace

void analyse(const Records& records, const Origin& origin, const Program* program,
             std::span<const Program* const> others, IndexWriter& writer, Progress& progress) {
    const TraceInfo& trace = records.trace();
    AnalysisInfo info{.machine = origin.machine, .tells = trace.tells};
    apply_settings(info.machine, origin.settings);
    if (!trace.needs_decoding) infer_machine(records, info.machine);
    // With no addresses there is nothing for a cache model to go on.
    if (!trace.tells.addresses) info.machine.l1d.reset();
    info.threads.resize(trace.threads.size());
    const std::vector<const Program*> programs =
        match_programs(records, program, others, info, progress);
    choose_replay(trace, info);
    std::optional<Records> decoded;
    if (trace.needs_decoding && program != nullptr) {
        complete_records(records, programs, writer, progress);
        decoded.emplace(writer.seal());
    }
    const Records& whole = decoded ? *decoded : records;
    if (trace.needs_decoding) weigh_raw_trace(whole, info);
    run_passes(whole, origin, programs, std::move(info), writer, progress);
}

}  // namespace cycleprof
