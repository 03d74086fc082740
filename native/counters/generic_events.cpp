#include "generic_events.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace cycleprof {
namespace {

constexpr auto generic_table = std::to_array<GenericEvent>({
    {"task-clock", "perf_count_sw_task_clock", true, PERF_COUNT_SW_TASK_CLOCK,
     "Nanoseconds on a processor, in the kernel too"},
    {"cpu-clock", "perf_count_sw_cpu_clock", true, PERF_COUNT_SW_CPU_CLOCK,
     "The same, by the processor's own timer"},
    {"page-faults", "faults perf_count_sw_page_faults", true, PERF_COUNT_SW_PAGE_FAULTS,
     "Page faults"},
    {"minor-faults", "perf_count_sw_page_faults_min", true, PERF_COUNT_SW_PAGE_FAULTS_MIN,
     "Page faults that read no disk"},
    {"major-faults", "perf_count_sw_page_faults_maj", true, PERF_COUNT_SW_PAGE_FAULTS_MAJ,
     "Page faults that read a disk"},
    {"context-switches", "cs perf_count_sw_context_switches", true, PERF_COUNT_SW_CONTEXT_SWITCHES,
     "Times that a thread left its processor", true},
    {"cpu-migrations", "migrations perf_count_sw_cpu_migrations", true,
     PERF_COUNT_SW_CPU_MIGRATIONS, "Moves to another processor", true},
    {"cgroup-switches", "perf_count_sw_cgroup_switches", true, PERF_COUNT_SW_CGROUP_SWITCHES,
     "Context switches to another cgroup", true},
    {"cycles", "papi_tot_cyc cpu-cycles perf_count_hw_cpu_cycles", false, PERF_COUNT_HW_CPU_CYCLES,
     "Cycles"},
    {"instructions", "papi_tot_ins perf_count_hw_instructions", false, PERF_COUNT_HW_INSTRUCTIONS,
     "Retired instructions"},
    {"branches", "papi_br_ins branch-instructions perf_count_hw_branch_instructions", false,
     PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "Retired branches"},
    {"branch-misses", "papi_br_msp perf_count_hw_branch_misses", false, PERF_COUNT_HW_BRANCH_MISSES,
     "Mispredicted branches"},
    {"cache-references", "perf_count_hw_cache_references", false, PERF_COUNT_HW_CACHE_REFERENCES,
     "Accesses to an outer cache, usually the last"},
    {"cache-misses", "perf_count_hw_cache_misses", false, PERF_COUNT_HW_CACHE_MISSES,
     "Misses in that cache"},
});

}  // namespace

const GenericEvent* find_generic_event(std::string_view name) {
    std::string plain(name);
    for (char& it : plain) it = static_cast<char>(std::tolower(static_cast<unsigned char>(it)));
    constexpr std::string_view prefix = "perf::";
    if (plain.starts_with(prefix)) plain.erase(0, prefix.size());
    plain.erase(std::min(plain.find(':'), plain.size()));
    for (const GenericEvent& event : generic_table)
        if (event.name == plain || std::ranges::count(split(event.other_names, ' '), plain) != 0)
            return &event;
    return nullptr;
}

bool has_modifiers(std::string_view name) {
    const size_t colon = name.rfind(':');
    return colon != std::string_view::npos && (colon == 0 || name[colon - 1] != ':');
}

std::vector<EventDescription> describe_generic_events() {
    std::vector<EventDescription> all;
    all.reserve(generic_table.size());
    for (const GenericEvent& it : generic_table)
        all.push_back({std::string(it.name), it.is_software ? "software" : "native",
                       std::string(it.meaning)});
    return all;
}

}  // namespace cycleprof
