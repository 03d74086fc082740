#include "analysis/analyse.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/decoding/complete_records.h"
#include "analysis/infer_machine.h"
#include "analysis/modules/loaded_modules.h"
#include "analysis/passes.h"
#include "analysis/timing/stall_rule.h"
#include "analysis/timing/time_on_model.h"
#include "index/sections.h"
#include "trace/machine_keys.h"

namespace cycleprof {

void describe_program(const Program& program, AnalysisInfo& info) {
    info.elf_identity = program.elf().identity();
    info.elf_name = program.elf().path().filename().string();
    info.has_debug_info = program.has_debug_info();
    info.debug_problem = program.elf().debug_problem();
}

namespace {

void describe_files(const ModuleLayout& layout, std::span<const GivenFile> given,
                    AnalysisInfo& info) {
    if (given.empty() && layout.lifetimes.empty()) return;
    const Program& program =
        given.empty() ? *layout.modules.file(main_module).program : *given.front().program;
    info.machine.isa = program.elf().isa()->name;
    describe_program(program, info);
    for (const GivenFile& other : given.subspan(given.empty() ? 0 : 1))
        info.other_identities += other.program->elf().identity();
}

/// By thread; nothing for one that retires nothing.
std::vector<std::optional<Address>> first_pcs(const Records& records) {
    std::vector<std::optional<Address>> pcs(records.trace().threads.size());
    Block block;
    for (size_t number = 0;
         number < records.blocks().size() && std::ranges::count(pcs, std::optional<Address>()) != 0;
         ++number) {
        records.read(number, Block::without_timing, block);
        for (const Execution& record : block.records)
            if (!pcs[record.thread]) pcs[record.thread] = records.ops()[record.op].pc;
    }
    return pcs;
}

void describe_threads(const Records& records, const ModuleLayout& layout, AnalysisInfo& info) {
    const auto entry_of = [&](u32 module) {
        const LoadedFile file = module == no_id ? LoadedFile{} : layout.modules.file(module);
        return file ? std::optional(file.in_process(file.elf().entry())) : std::nullopt;
    };
    for (const std::optional<Address> first : first_pcs(records)) {
        const ProcessModules& process = layout.process_of(info.threads.size());
        ThreadAnalysis& thread = info.threads.emplace_back();
        if (!first) continue;
        thread.program = process.program;
        thread.modules = process.modules;
        if (process.unknown != no_id) thread.modules.push_back(process.unknown);
        thread.starts_at_entry = records.trace().traits.is_complete ||
                                 first == entry_of(process.program) ||
                                 first == entry_of(process.loader);
    }

    const std::optional<Address> entry = entry_of(main_module);
    info.runs_entry = std::ranges::any_of(records.ops(), [&](const StaticOp& op) {
        return op.pc == entry && layout.process_of(op.module).program == main_module;
    });
    // A boot ROM, or a kernel that loads the program, comes before its entry.
    if (records.trace().traits.shows_encodings && info.runs_entry)
        info.threads.front().starts_at_entry = true;
}

/// A replay follows the first thread that ran the ELF, and those that share its memory.
void choose_replay(const TraceInfo& trace, AnalysisInfo& info) {
    for (u32 thread = 0; thread < info.threads.size(); ++thread) {
        if (!info.threads[thread].runs_main_program()) continue;
        if (!info.replay) info.replay = {.thread = thread, .first_record = ~u64{0}};
        if (trace.threads[thread].address_space == trace.threads[info.replay->thread].address_space)
            info.replay->members.push_back({thread});
    }
}

/// What a raw trace can tell depends on its ELF.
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
    // Our decoder of x86 does not tell its accesses.
    if (!lacks_elf && info.machine.isa != "x86-64") tells.accesses = {};
    if (!lacks_elf && !tells.accesses)
        tells.accesses.advice = "for x86, give load and store in a mapping file";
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

    if (const u64 period = records.trace().ticks_per_cycle;
        period != 0 && info.machine.source.empty())
        info.machine.assumptions.push_back(
            fmt::format("a cycle is taken to be {} ticks, their common divisor", period));
}

bool can_be_retimed(const Records& records, const AnalysisInfo& info) {
    return info.tells.misses && info.tells.stages && !info.machine.levels.empty() &&
           info.machine.core &&
           (records.trace().traits.is_modelled ||
            std::ranges::none_of(records.ops(), &StaticOp::is_raw));
}

Ability can_simulate(const Records& records, const AnalysisInfo& info) {
    if (!info.tells.addresses) return info.tells.addresses;
    if (std::ranges::any_of(records.ops(), &StaticOp::is_raw))
        return {false, "give the ELF of the program and of each library"};
    const std::string& file = records.trace().traits.machine_file;
    const Machine& machine = info.machine;
    return Ability::unless(!machine.is_whole(),
                           file.empty() ? "nothing describes this trace's machine"
                           : machine.source.empty()
                               ? fmt::format("put {} beside the trace", file)
                               : fmt::format("{} does not give the core, both first-level caches "
                                             "and main memory in a form that is modelled",
                                             machine.source));
}

}  // namespace

void analyse(const Records& records, const Origin& origin, std::span<const GivenFile> given,
             IndexWriter& writer, Progress& progress) {
    const TraceInfo& trace = records.trace();
    AnalysisInfo info{.machine = origin.machine, .tells = trace.tells};
    apply_settings(info.machine, origin.settings);
    if (trace.traits.shows_core) infer_machine(records, info.machine);
    // With no addresses there is nothing for a cache model to go on.
    if (!trace.tells.addresses && !trace.traits.is_modelled) info.machine.l1d.reset();

    ModuleLayout layout =
        trace.traits.is_complete
            ? open_loaded_modules(trace, given, origin.sysroot)
            : place_modules(records, given, origin.sysroot, info.machine.isa, progress);
    std::optional<ModuleOps> ops = put_into_modules(records, layout);
    describe_files(layout, given, info);
    describe_threads(records, layout, info);
    choose_replay(trace, info);
    info.module_problems = layout.problems;
    info.lifetimes = layout.lifetimes;

    std::optional<Records> in_modules;
    if (ops) {
        const bool lacks_values = !trace.traits.describes_ops && !given.empty();
        writer.write(sections::decoded_values,
                     lacks_values
                         ? complete_records(records, *ops, layout, info.threads, writer, progress)
                         : std::vector<Extent>{});
        writer.write(sections::module_ops, ops->ops);
        writer.write(sections::op_numbers, ops->numbers);
        ops.reset();
        in_modules.emplace(writer.seal());
    }
    if (trace.traits.is_timed_later()) {
        require_whole(info.machine);
        time_on_model(in_modules ? *in_modules : records, info.machine, writer, progress);
        info.tells = in_modules.emplace(writer.seal()).trace().tells;
    }
    const Records& whole = in_modules ? *in_modules : records;
    if (!trace.traits.describes_ops) weigh_raw_trace(whole, info);
    if (!can_be_retimed(whole, info)) info.cause_rule = StallRule::description;
    info.can_simulate = can_simulate(whole, info);
    run_passes(whole, origin, layout, std::move(info), writer, progress);
}

}  // namespace cycleprof
