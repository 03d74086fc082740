#include "index/metadata.h"

#include "base/error.h"
#include "base/stored_json.h"

namespace cycleprof {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ThreadInfo, id, address_space, core, name, first_cycle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ability, known, advice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Abilities, accesses, addresses, misses, load_latencies,
                                   mispredicts, flops, values, stages, commit_times,
                                   mispredicts_are_inferred)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TraceInfo::Leeway, most, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TraceInfo::SkippedLines, count, first_line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TraceInfo, format, producer, first_cycle, last_cycle, threads,
                                   warm_up_instructions, flushed_ops, counts_flushes,
                                   unfinished_ops, reaches_exit, cut, skipped, ticks_per_cycle,
                                   cache_requests, joined_requests, tells, needs_decoding, leeway,
                                   caveats, unused_lines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Processor, name, model, core, ticks_per_cycle, address_spaces)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CacheGeometry, line_size, sets, ways, perfect)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryLevel, name, latency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecutionUnit, classes, ports, pipelined, scheduler)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scheduler, window, issue_width, issue_latency, commit_latency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Core, fetch_width, fetch_line_size, fetch_latency,
                                   rename_latency, dispatch_latency, redirect_latency,
                                   reorder_buffer, load_queue, store_queue, spare_registers,
                                   commit_width, retire_latency, stores_commit_through_port,
                                   window_release, replay_scope, schedulers, units)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, source, isa, clock_hz, processors, levels, l1d,
                                   float_load_extra, core, counters, assumptions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, trace_name, trace_fingerprint, machine, machine_checksum,
                                   machine_was_named, settings, allocators, mapping_checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ThreadAnalysis, last_commit, has_program, starts_at_entry,
                                   other_program)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayInfo::Member, thread, first_record, last_record)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayInfo, thread, members, first_record, last_record,
                                   loads_predicted, loads_revealing, loads_contradicted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AnalysisInfo, elf_identity, elf_name,
                                                other_identities, has_debug_info, debug_problem,
                                                machine, threads, replay, tells, cause_rule)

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

}  // namespace

std::string to_text(const TraceInfo& info) { return dump_json(nlohmann::json(info)); }
std::string to_text(const Origin& origin) { return dump_json(nlohmann::json(origin)); }
std::string to_text(const AnalysisInfo& info) { return dump_json(nlohmann::json(info)); }

void from_text(std::string_view text, TraceInfo& info) {
    parse(text, info);
    if (info.last_cycle < info.first_cycle || info.threads.size() > max_threads) fail_as_damaged();
}

void from_text(std::string_view text, Origin& origin) {
    parse(text, origin);
    if (!origin.machine.is_plausible()) fail_as_damaged();
}

void from_text(std::string_view text, AnalysisInfo& info) {
    parse(text, info);
    if (!info.machine.is_plausible()) fail_as_damaged();
}

}  // namespace cycleprof
