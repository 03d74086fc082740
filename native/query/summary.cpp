#include "query/summary.h"

#include <algorithm>
#include "query/sums.h"

namespace cycleprof {
namespace {

Capability capability(const char* what, const Ability& ability, const char* basis = "measured",
                      const std::string& note = "") {
    return ability ? Capability{what, basis, note} : Capability{what, "unknown", ability.advice};
}

void add_timing(const Index& index, std::vector<Capability>& all) {
    const AnalysisInfo& analysis = index.analysis();
    const Abilities& tells = analysis.tells;
    const bool is_assumed = !index.machine().assumptions.empty();
    const Traits& traits = index.trace().traits;
    const char* const times = traits.is_modelled ? "modelled" : "measured";
    if (traits.is_modelled) {
        all.push_back({"instructions", "measured", ""});
        all.push_back({"cycles", times, "on " + index.machine().source});
        if (traits.is_complete)
            all.push_back(
                {"the kernel's own time", "unknown", "a system call only drains the pipeline"});
    } else {
        all.push_back(tells.commit_times
                          ? Capability{"cycles and instructions", times, ""}
                          : Capability{"each instruction's cycles", "modelled",
                                       "commits are estimated; " + tells.commit_times.advice});
    }
    all.push_back(capability("loads and stores", tells.accesses, "measured",
                             index.trace().is_estimated ? "in the windows" : ""));
    all.push_back(capability("FLOP counts", tells.flops));
    all.push_back(
        tells.mispredicts_are_inferred
            ? capability("mispredicts", tells.mispredicts, "modelled", "from the ops thrown away")
            : capability("mispredicts", tells.mispredicts, times));
    all.push_back(
        capability("load misses", tells.misses, times,
                   is_assumed && traits.misses_are_by_latency ? "the hit latency is assumed" : ""));
    all.push_back(capability("load latencies", tells.load_latencies, times));
    if (!traits.store_timing)
        all.push_back(capability("store latencies and misses", traits.store_timing));
    all.push_back(capability("pipeline stages", tells.stages, times));
    all.push_back({"causes and culprits", "modelled",
                   !analysis.cause_rule.empty() ? analysis.cause_rule
                   : is_assumed                 ? "on an inferred core"
                                                : "by re-timing"});
}

std::vector<Capability> capabilities_of(const Index& index) {
    const AnalysisInfo& analysis = index.analysis();
    const Abilities& tells = analysis.tells;
    std::vector<Capability> all;
    add_timing(index, all);
    all.push_back(capability("addresses and variables", tells.addresses));
    const std::string file = index.trace().traits.machine_file;
    const Ability fills =
        Ability::unless(!index.machine().l1d, !tells.addresses ? "no addresses"
                                              : file.empty() || !index.machine().source.empty()
                                                  ? "give the cache with prof-load -set"
                                                  : "give " + file);
    all.push_back(capability("line fills and their kinds", fills, "modelled", "by an LRU cache"));
    all.push_back(capability("other machines and layouts, and misses beyond the first level",
                             analysis.can_simulate, "modelled"));
    all.push_back(capability("registers and memory in a replay", tells.values, "measured",
                             index.trace().traits.is_complete
                                 ? "not the flags or x87's"
                                 : "once an instruction has shown them"));
    if (analysis.elf_identity == 0) {
        all.push_back({"lines, functions and objects", "unknown", "give the ELF file"});
    } else if (!analysis.has_debug_info) {
        all.push_back({"lines, types and local variables", "unknown", "build with -g"});
    }
    if (analysis.elf_identity != 0 && !analysis.runs_entry &&
        std::ranges::none_of(analysis.threads, &ThreadAnalysis::starts_at_entry))
        all.push_back({"blocks and frames older than the trace", "unknown", "it starts mid-run"});
    std::ranges::stable_sort(all, {}, &Capability::basis);
    return all;
}

double timed_share_of(const Index& index) {
    const u64 timed = index.analysis().timed_instructions;
    const u64 all =
        std::max(total_of(index.totals()).instructions,
                 timed + index.trace().warm_up_instructions + index.trace().unseen_instructions);
    return all == 0 ? 1 : static_cast<double>(timed) / static_cast<double>(all);
}

ThreadSummary summarise_thread(const Selection& selection, size_t thread, const Cost& cost) {
    const Index& index = selection.index();
    const ThreadInfo& info = index.trace().threads[thread];
    const ThreadAnalysis& analysed = index.analysis().threads[thread];
    const auto if_any = [](const std::string& text) {
        return text.empty() ? std::nullopt : std::optional(text);
    };
    return {info.id,
            cost,
            selection.unattributed_cycles(thread),
            info.core,
            if_any(info.name),
            if_any(analysed.program == no_id ? "" : index.modules()[analysed.program].name)};
}

}  // namespace

std::string basis_of(const Index& index) {
    if (!index.trace().traits.is_modelled) return "";
    return "modelled on " + index.machine().source +
           (index.trace().is_estimated ? ", and estimated from samples" : "");
}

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
                    .modules = index.analysis().modules,
                    .timed_share = timed_share_of(index),
                    .simulator_notes = notes_on_counters(index),
                    .capabilities = capabilities_of(index),
                    .warnings = warnings_about(index)};
    const std::span<const Cost> by_thread = selection.totals().threads;
    for (size_t thread = 0; thread < by_thread.size(); ++thread) {
        if (!selection.has_thread(thread)) continue;
        summary.threads.push_back(summarise_thread(selection, thread, by_thread[thread]));
        summary.cost += by_thread[thread];
        summary.unattributed_cycles += selection.unattributed_cycles(thread);
    }
    std::ranges::sort(summary.threads, {}, &ThreadSummary::id);
    if (index.analysis().can_simulate && !index.trace().traits.is_modelled)
        summary.modelled_cycles = index.analysis().modelled_cycles;
    summary.ticks = selection.elapsed_ticks();
    return summary;
}

}  // namespace cycleprof
