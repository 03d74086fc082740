#include <fmt/format.h>

#include "base/text.h"
#include "query/summary.h"

namespace cycleprof {
namespace {

/// Our totals that differ from the simulator's own, as "cycles: 5 here, 7 there".
std::vector<std::string> disagreements(const Index& index) {
    Cost total;
    for (const Cost& cost : index.totals().ops) total += cost;
    const std::initializer_list<std::pair<const char*, u64>> ours{
        {"cycles", index.trace().span()},
        {"instructions", total.instructions},
        {"loads", total.access.loads},
        {"stores", total.access.stores},
        {"load_misses", total.access.load_misses}};
    std::vector<std::string> found;
    for (const auto& [name, count] : ours) {
        const auto theirs = index.machine().counters.find(name);
        if (theirs != index.machine().counters.end() && theirs->second != count) {
            found.push_back(fmt::format("{} {} against {}", with_commas(count), name,
                                        with_commas(theirs->second)));
        }
    }
    return found;
}

void warn_about_completeness(const Index& index, std::vector<std::string>& warnings) {
    const TraceInfo& trace = index.trace();
    const Machine& machine = index.machine();
    const std::vector<std::string> differences = disagreements(index);
    const auto counted = machine.counters.find("cycles");
    const bool has_counters = counted != machine.counters.end();
    const std::string extent = fmt::format("It is indexed up to cycle {}.",
                                           with_commas(static_cast<u64>(trace.last_cycle.value)));
    if (has_counters ? differences.empty() : trace.reaches_exit) return;
    if (!trace.cut.empty()) {
        warnings.push_back(fmt::format("The trace is cut off: {}. {}", trace.cut, extent));
    } else if (!has_counters) {
        warnings.push_back(
            "The trace ends before the program does: it is cut off, or the simulator "
            "stopped at a limit. " +
            extent);
    } else if (counted->second > trace.span() && !trace.reaches_exit) {
        warnings.push_back(
            fmt::format("The trace is cut off, or {} is another run's: that counts {} "
                        "cycles. {}",
                        machine.source, with_commas(counted->second), extent));
    } else {
        warnings.push_back(
            fmt::format("The trace's totals are not those of {} ({}). If that file is "
                        "another run's, misses and causes may be wrong.",
                        machine.source, fmt::join(differences, "; ")));
    }
}

}  // namespace

std::vector<std::string> warnings_about(const Index& index) {
    std::vector<std::string> warnings;
    const AnalysisInfo& analysis = index.analysis();
    warn_about_completeness(index, warnings);
    for (const auto& [problem, lines] : index.trace().skipped) {
        warnings.push_back(fmt::format("Skipped lines {}: {}, the first at line {}.", problem,
                                       with_commas(lines.count), lines.first_line));
    }
    if (!analysis.machine.assumptions.empty()) {
        warnings.push_back(fmt::format(
            "No result.xml describes the machine, so {}{}. Put it beside the trace, or name it "
            "with prof-load -config.",
            analysis.machine.l1d ? "" : "line fills are unknown; ",
            fmt::join(analysis.machine.assumptions, "; ")));
    }
    if (!index.trace().has_values) {
        warnings.emplace_back(
            "The trace has no register values, so heap and stack objects are unknown, and the ELF "
            "is checked by its mnemonics alone. A replay has breakpoints, stepi and their reverse, "
            "but no variables, backtrace, next or finish.");
    }
    if (analysis.replay && analysis.replay->loads_contradicted != 0) {
        warnings.push_back(
            fmt::format("{} loads read other values than the ELF and the stores before them had "
                        "put there, so a replay may show stale memory before those loads.",
                        with_commas(analysis.replay->loads_contradicted)));
    }
    if (analysis.elf_identity == 0) return warnings;
    if (!analysis.has_debug_info) {
        warnings.push_back(
            fmt::format("{} has no debug information, so costs are by symbol and "
                        "address. Build it with -g for lines and types.",
                        analysis.elf_name));
    }
    for (size_t thread = 0; thread < analysis.threads.size(); ++thread) {
        if (analysis.threads[thread].has_program) continue;
        warnings.push_back(
            fmt::format("Thread {} ran another program than {}, so it has no lines "
                        "or variables.",
                        index.trace().threads[thread].id, analysis.elf_name));
    }
    return warnings;
}

}  // namespace cycleprof
