#include "query/calls/func.h"

#include <algorithm>

namespace cycleprof {
namespace {

Source site_of(const Profile& profile, u32 caller, u32 place) {
    if (place != no_id) return profile.source_of_place(place);
    return {.function = source_of_routine(profile.index(), caller).function};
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
