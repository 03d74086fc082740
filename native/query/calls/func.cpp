#include "query/calls/func.h"

#include <algorithm>
#include <cmath>
#include "query/calls/loops.h"

namespace cycleprof {
namespace {

Source site_of(const Profile& profile, u32 caller, u32 place) {
    if (place != no_id) return profile.source_of_place(place);
    return {.function = source_of_routine(profile.index(), caller).function};
}

/// A sampled run has the exact count of each instruction, and so of the calls of a function whose
/// first one heads no loop.
void count_calls_exactly(Selection& selection, const FunctionChoice& function, CallSums& sums) {
    const Index& index = selection.index();
    const std::vector<CodeRow> loops = measure_loops(selection);
    u64 entries = 0;
    for (OpId op = 0; op < index.ops().size(); ++op) {
        const u32 id = index.op_origins()[op].function;
        if (id == no_id) continue;
        const Function& it = index.functions()[id];
        if (it.kind != Function::Kind::whole || it.start != index.ops()[op].pc ||
            std::ranges::count(function.routines, it.routine) == 0)
            continue;
        if (std::ranges::count(loops, it.start, &CodeRow::pc) != 0) return;
        entries += selection.totals().ops[op].instructions;
    }
    const u64 estimate = sums.calls - sums.inlined_calls;
    if (entries < sums.partial_calls - std::min(sums.partial_calls, sums.inlined_calls)) return;
    const auto scale = [&](u64& calls) {
        calls = static_cast<u64>(std::llround(static_cast<double>(calls) /
                                              static_cast<double>(std::max<u64>(estimate, 1)) *
                                              static_cast<double>(entries)));
    };
    for (auto& [caller, counts] : sums.callers)
        if (!std::get<2>(caller)) scale(counts.first);
    scale(sums.recursive_calls);
    sums.calls = entries + sums.inlined_calls;
}

std::vector<CallerRow> list_callers(const Profile& profile, const CallSums& sums) {
    std::map<std::tuple<Source, bool, bool, bool>, CallerRow> by_line;
    for (const auto& [key, counts] : sums.callers) {
        const auto [caller, place, is_inlined, is_tail, is_recursive] = key;
        const Source site = site_of(profile, caller, place);
        CallerRow& row = by_line[{site, is_inlined, is_tail, is_recursive}];
        row = {
            site,        row.calls + counts.first, row.ticks + counts.second, is_inlined, is_tail,
            is_recursive};
    }
    std::vector<CallerRow> rows;
    rows.reserve(by_line.size());
    for (const auto& [key, row] : by_line) rows.push_back(row);
    std::ranges::stable_sort(rows, std::greater{}, &CallerRow::ticks);
    return rows;
}

}  // namespace

FunctionReport report_function(Selection& selection, const FunctionChoice& function) {
    const Profile& profile = selection.profile();
    const Index& index = selection.index();
    FunctionReport report{selection.coverage(), function.name, sum_calls(selection, function)};
    if (index.trace().is_estimated && report.coverage.is_whole_run)
        count_calls_exactly(selection, function, report.sums);
    const CallSums& sums = report.sums;
    for (const u32 id : function.routines) {
        report.source = source_of_routine(index, id);
        report.instances.push_back(report.source.function.value_or(""));
    }
    report.source.function = function.name;
    ArgumentReader arguments(profile);
    const auto describe = [&](const MeteredCall& call) {
        const Activation& how = call.activation;
        CallRow row{call, index.trace().threads[how.thread].id,
                    site_of(profile, call.caller, how.site)};
        if (!how.is_inlined() && how.start != Activation::Start::unseen)
            row.arguments = arguments.read(call.position);
        return row;
    };
    for (const MeteredCall& call : sums.earliest) report.per_call.push_back(describe(call));
    if (sums.slowest) report.slowest = describe(*sums.slowest);
    report.callers = list_callers(profile, sums);
    report.tree = sums.tree.rows(index);
    TreeRow& root = report.tree.front();
    root.function = report.source;
    root.calls = sums.calls;
    root.recursive_calls = sums.recursive_calls;
    report.inclusive = root.inclusive;
    report.self = sums.inlined;
    report.self += root.self;
    return report;
}

}  // namespace cycleprof
