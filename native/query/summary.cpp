#include "query/summary.h"

#include <algorithm>

namespace cycleprof {
namespace {

std::vector<Capability> capabilities_of(const Index& index) {
    const AnalysisInfo& analysis = index.analysis();
    const Machine& machine = index.machine();
    const bool is_described = !machine.source.empty();
    const bool from_the_start = std::ranges::all_of(analysis.threads, [](const ThreadAnalysis& it) {
        return it.starts_at_entry || !it.has_program;
    });
    std::vector<Capability> all{
        {"cycles, instructions, accesses, mispredicts", "measured", ""},
        {"load latencies and misses", "measured", is_described ? "" : "the hit latency is assumed"},
        {"store latencies and misses", "unknown", "Onikiri does not log them; see line fills"},
        {"causes and culprits", "modelled", is_described ? "by re-timing" : "on an inferred core"},
        machine.l1d ? Capability{"line fills and their kinds", "modelled", "by an LRU cache"}
                    : Capability{"line fills and their kinds", "unknown",
                                 index.trace().has_addresses ? "give result.xml" : "no addresses"}};
    if (!index.trace().has_addresses)
        all.push_back({"addresses and variables", "unknown", "keep the log's detail lines"});
    all.push_back(index.trace().has_values
                      ? Capability{"registers and memory in a replay", "measured",
                                   "once an instruction has shown them"}
                      : Capability{"registers and memory in a replay", "unknown",
                                   "keep the log's detail lines"});
    if (analysis.elf_identity == 0) {
        all.push_back({"lines, functions and objects", "unknown", "give the ELF file"});
    } else if (!analysis.has_debug_info) {
        all.push_back({"lines, types and local variables", "unknown", "build with -g"});
    }
    if (!from_the_start)
        all.push_back({"blocks and frames older than the trace", "unknown", "it starts mid-run"});
    return all;
}

}  // namespace

Summary summarise(Selection& selection) {
    const Index& index = selection.index();
    Summary summary{.coverage = selection.coverage(),
                    .trace = index.trace(),
                    .machine = index.machine(),
                    .trace_name = index.records().origin().trace_name,
                    .elf_name = index.analysis().elf_name,
                    .index_path = index.records().file().path().string(),
                    .index_size = index.records().file().size(),
                    .replay = index.analysis().replay,
                    .capabilities = capabilities_of(index),
                    .warnings = warnings_about(index)};
    std::vector<Cost> by_thread(index.trace().threads.size());
    const std::span<const Cost> costs = selection.totals().ops;
    for (size_t op = 0; op < costs.size(); ++op) by_thread[index.ops()[op].thread] += costs[op];
    for (size_t thread = 0; thread < by_thread.size(); ++thread) {
        if (!selection.has_thread(thread)) continue;
        summary.threads.push_back({index.trace().threads[thread].id, by_thread[thread],
                                   selection.unattributed_cycles(thread)});
        summary.cost += by_thread[thread];
        summary.unattributed_cycles += selection.unattributed_cycles(thread);
    }
    std::ranges::sort(summary.threads, {}, &ThreadSummary::id);
    summary.ticks = selection.elapsed_ticks();
    return summary;
}

}  // namespace cycleprof
