#include "query/stat.h"

#include <algorithm>
#include "query/sums.h"

namespace cycleprof {
namespace {

/// The C and C++ libraries may have been built with debug information too.
bool is_library_source(std::string_view path) {
    const auto parts = {"/newlib/",       "/picolibc",     "/libgcc/",
                        "/sysdeps/",      "/glibc",        "/libgloss/",
                        "/libstdc++-v3/", "/libgfortran/", "/cycleprof/runtime/"};
    return std::ranges::any_of(
        parts, [&](const char* part) { return path.find(part) != std::string_view::npos; });
}

void split_own_code(Selection& selection, StatReport& report) {
    const Index& index = selection.index();
    std::vector<bool> is_own;
    for (const SourceFile& file : index.files())
        is_own.push_back(file.is_system_header == 0 &&
                         !is_library_source("/" + index.text(file.full_path)));
    std::map<u32, Cost> others;
    const CostTable& costs = selection.totals().ops;
    Cost& own = report.own.emplace();
    for (OpId op = 0; op < costs.size(); ++op) {
        if (costs[op].micro_ops == 0) continue;
        const u32 place = selection.profile().ranked_place(op);
        const bool is_users = place != no_id &&
                              !index.modules()[index.ops()[op].module].is_system &&
                              is_own[index.places()[place].file];
        (is_users ? own : others[index.op_origins()[op].function]) += costs[op];
    }
    for (const auto& [function, cost] : others) {
        CodeRow& row = report.other_functions.emplace_back(CodeRow{.cost = cost});
        if (function != no_id) {
            row.name = index.text(index.functions()[function].name);
            row.module = index.modules()[index.functions()[function].module].name;
        }
    }
    std::ranges::stable_sort(report.other_functions, std::greater{},
                             [](const CodeRow& row) { return row.cost.ticks(); });
    keep_first(report.other_functions, selection.options().limit);
}

}  // namespace

StatReport report_stat(Selection& selection, std::optional<Clock> clock) {
    const Machine& machine = selection.index().machine();
    if (!clock && machine.clock_hz != 0)
        clock = Clock{static_cast<double>(machine.clock_hz), machine.source};
    StatReport report{
        .coverage = selection.coverage(), .ticks = selection.elapsed_ticks(), .clock = clock};
    report.cost = total_of(selection.totals());
    if (selection.index().analysis().has_debug_info) split_own_code(selection, report);
    const Options& options = selection.options();
    // The passes were counted for all of the region.
    if (const Region* region = options.focus.get();
        region != nullptr && region->records && !options.from && !options.to && !options.thread) {
        report.passes = region->passes;
        report.unfinished_passes = region->unfinished_passes;
        report.pass_ticks = region->pass_ticks;
    }
    return report;
}

}  // namespace cycleprof
