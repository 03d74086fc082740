#include "index/metadata.h"

#include "base/error.h"
#include "base/stored_json.h"
#include "base/text.h"

namespace cycleprof {

// Those with defaults also read what version 1 wrote.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddressRange, start, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ThreadInfo, id, address_space, core, name,
                                                first_cycle, code_space)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Window, first_cycle, last_cycle, weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ability, known, advice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Abilities, accesses, addresses, misses,
                                                load_latencies, mispredicts, flops, values, stages,
                                                commit_times, wrong_paths, mispredicts_are_inferred)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Traits, reader, machine_file, is_sampled,
                                                describes_ops, shows_encodings, shows_core,
                                                is_modelled_closely, atomics_bypass_caches,
                                                threads_are_processes, misses_are_by_latency,
                                                hides_missed_fetches, hides_placement, is_modelled,
                                                is_complete, store_timing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Module, kind, name, path, build_id, identity, is_system, bias,
                                   extent, versions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lifetime, from, until, first_op, end_op)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Loading, module, lifetime, is_at_start)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleLifetime, module, lifetime)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TraceInfo::Leeway, most, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TraceInfo::SkippedLines, count, first_line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(
    TraceInfo, format, producer, traits, first_cycle, last_cycle, windows, threads,
    warm_up_instructions, flushed_ops, counts_flushes, unfinished_ops, reaches_exit, cut, skipped,
    ticks_per_cycle, cache_requests, joined_requests, tells, leeway, caveats, unused_lines,
    loadings, unseen_instructions, system_calls, timed_function, is_estimated, cycles_error,
    fatal_signal, starts_late, holes, slices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Processor, name, model, core, ticks_per_cycle, address_spaces)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prefetcher, kind, entries, degree, distance, threshold, window,
                                   first_confidence, penalty, page_size, sees_hits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Cache, line_size, sets, ways, perfect, latency,
                                                link_latency, cycles_per_line, response_latency,
                                                outstanding_misses, misses_per_set, retry_latency,
                                                writes_through, inclusive, shared, scatters_pages,
                                                prefetcher)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dram, banks, row_size, row_hit_latency, activate_latency,
                                   precharge_latency, cycles_per_line, accesses_per_row)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MainMemory, latency, cycles_per_line, dram)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tlb, entries, ways, page_size, miss_latency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Predictor, kind, index_bits, history_bits, local_bits,
                                   btb_entries, btb_ways, return_stack, indirect_entries,
                                   by_fetch_group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryLevel, name, latency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecutionUnit, classes, ports, pipelined, scheduler)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scheduler, window, issue_width, issue_latency, commit_latency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(
    Core, fetch_width, fetch_line_size, fetch_latency, rename_latency, dispatch_latency,
    redirect_latency, reorder_buffer, load_queue, store_queue, spare_registers, commit_width,
    retire_latency, stores_commit_through_port, window_release, replay_scope, schedulers, units,
    in_order, branches_per_fetch, fetch_queue, fetch_overlap, decode_redirect_latency, squash_width,
    store_release, fuses, renames_memory, expects_misses, reissues_loads, latencies)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Machine, source, isa, clock_hz, processors, levels,
                                                l1d, float_load_extra, core, counters, assumptions,
                                                l1i, l2, l3, memory, transfer_latency, dtlb, itlb,
                                                l2tlb, predictor, unmodelled, unusual,
                                                counters_source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NamedElf, path, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Origin, trace_name, trace_fingerprint, machine,
                                                machine_checksum, machine_was_named,
                                                machine_problem, settings, allocators,
                                                mapping_checksum, sysroot, program_address,
                                                other_elves)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ThreadAnalysis, last_commit, pauses, program,
                                                modules, starts_at_entry)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayInfo::Member, thread, first_record, last_record)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayInfo, thread, members, first_record, last_record,
                                   loads_predicted, loads_revealing, loads_contradicted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AnalysisInfo, elf_identity, elf_name,
                                                other_identities, modules, lifetimes,
                                                module_problems, is_migrated, runs_entry,
                                                timed_instructions, has_debug_info, debug_problem,
                                                machine, threads, replay, tells, cause_rule,
                                                can_simulate, modelled_cycles)

namespace {

[[noreturn]] void fail_as_damaged() {
    throw DamagedIndex(
        "The index is damaged: its description is unreadable. Index the trace again.");
}

template <typename T>
void parse(std::string_view text, T& value) {
    try {
        parse_stored_json(text).get_to(value);
    } catch (const nlohmann::json::exception&) {
        fail_as_damaged();
    }
}

/// A path may hold any bytes, and JSON only UTF-8. So those beyond ASCII are written as in a URL.
void escape(std::string& path) {
    std::string text;
    for (const char byte : path)
        text += byte == '%' || static_cast<u8>(byte) > 127
                    ? fmt::format("%{:02X}", static_cast<u8>(byte))
                    : std::string(1, byte);
    path = text;
}

void unescape(std::string& path) {
    for (size_t at = 0; (at = path.find('%', at)) != std::string::npos; ++at) {
        const std::optional<u8> byte = parse_integer<u8>(path.substr(at + 1, 2), 16);
        if (!byte) fail_as_damaged();
        path.replace(at, 3, 1, static_cast<char>(*byte));
    }
}

void change_paths(Origin& origin, void (*change)(std::string&)) {
    change(origin.sysroot);
    for (NamedElf& elf : origin.other_elves) change(elf.path);
}

void change_paths(TraceInfo& info, void (*change)(std::string&)) {
    for (Loading& loading : info.loadings) change(loading.module.path);
}

void change_paths(AnalysisInfo& info, void (*change)(std::string&)) {
    for (Module& module : info.modules) change(module.path);
}

template <typename T>
std::string with_paths_escaped(T value) {
    change_paths(value, escape);
    return dump_json(nlohmann::json(value));
}

}  // namespace

std::string to_text(const TraceInfo& info) { return with_paths_escaped(info); }
std::string to_text(const Origin& origin) { return with_paths_escaped(origin); }
std::string to_text(const AnalysisInfo& info) { return with_paths_escaped(info); }

void from_text(std::string_view text, TraceInfo& info) {
    parse(text, info);
    change_paths(info, unescape);
    if (info.windows.empty()) info.windows = {{info.first_cycle, info.last_cycle}};
    bool holds = info.threads.size() <= max_threads &&
                 info.windows.front().first_cycle == info.first_cycle &&
                 info.windows.back().last_cycle == info.last_cycle;
    Cycle before = unknown_cycle;
    for (const Window& window : info.windows) {
        holds &= before < window.first_cycle && window.first_cycle <= window.last_cycle &&
                 window.weight != 0;
        before = window.last_cycle;
    }
    for (const ThreadInfo& thread : info.threads) holds &= thread.code_space < info.threads.size();
    if (!holds) fail_as_damaged();
}

void from_text(std::string_view text, Origin& origin) {
    parse(text, origin);
    change_paths(origin, unescape);
    if (!origin.machine.is_plausible()) fail_as_damaged();
}

void from_text(std::string_view text, AnalysisInfo& info) {
    parse(text, info);
    change_paths(info, unescape);
    bool holds = info.machine.is_plausible() && info.modules.size() <= most_modules;
    for (const ModuleLifetime& it : info.lifetimes) holds &= it.module < info.modules.size();
    for (const ThreadAnalysis& thread : info.threads) {
        holds &= thread.program == no_id || thread.program < info.modules.size();
        for (const u32 module : thread.modules) holds &= module < info.modules.size();
    }
    if (!holds) fail_as_damaged();
}

}  // namespace cycleprof
