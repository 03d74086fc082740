#include "query/whatif/whatif.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "query/whatif/changed_costs.h"
#include "query/whatif/traced.h"
#include "query/whatif/trial.h"
#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

Machine with_settings(Machine machine, const std::vector<std::string>& settings) {
    apply_settings(machine, settings);
    require_whole(machine);
    return machine;
}

/// One for each value of the sweep, which gets its row.
std::vector<Variant> swept(const Variant& base, const Hypothesis& hypothesis, const Machine& start,
                           WhatIf& result) {
    constexpr size_t most_values = 32;
    const std::string_view sweep = hypothesis.sweep;
    const size_t equals = sweep.find('=');
    if (equals == std::string_view::npos)
        fail("{}: expected KEY=A,B,..., as in l1d.size=8KiB,16KiB,32KiB.", excerpt(sweep));
    result.sweep_key = trim(sweep.substr(0, equals));
    const std::vector<std::string_view> values = split(sweep.substr(equals + 1), ',');
    if (values.empty() || values.size() > most_values)
        fail("A sweep takes from 1 to {} values.", most_values);
    std::vector<Variant> variants;
    for (const std::string_view value : values) {
        std::vector<std::string> settings = hypothesis.settings;
        settings.push_back(fmt::format("{}={}", result.sweep_key, value));
        const Machine& machine = variants.emplace_back(base).machine =
            with_settings(start, settings);
        result.rows.push_back({std::string(trim(value)), {}, keys_of(machine) == keys_of(start)});
    }
    return variants;
}

void simulate(Selection& selection, const Hypothesis& hypothesis, WhatIf& result) {
    const AnalysisInfo& analysis = selection.index().analysis();
    if (!analysis.can_simulate)
        fail("This run cannot be simulated again: {}.", analysis.can_simulate.advice);
    const Machine& start = hypothesis.machine ? *hypothesis.machine : analysis.machine;
    Variant base{.favours = hypothesis.favours, .is_of_selection = !hypothesis.has_only_favours()};
    if (!hypothesis.layouts.empty()) {
        base.layouts = std::make_shared<EditedObjects>(selection, hypothesis.layouts);
        result.declarations = base.layouts->declarations;
        result.notes = base.layouts->notes;
    }
    if (hypothesis.sweep.empty()) base.machine = with_settings(start, hypothesis.settings);
    const std::vector<Variant> variants =
        hypothesis.sweep.empty() ? std::vector{base} : swept(base, hypothesis, start, result);

    // The trace's mispredicts hold for any machine that has the trace's predictor.
    const bool has_other_predictor = std::ranges::any_of(variants, [&](const Variant& it) {
        return it.machine.predictor != analysis.machine.predictor &&
               it.machine.predictor.value().kind != Predictor::Kind::perfect;
    });
    std::vector<Estimate> estimates =
        estimate(selection, whole_plan(selection), variants,
                 {hypothesis.is_from_scratch || has_other_predictor
                      ? Simulator::Mispredicts::own
                      : mispredicts_from(analysis.tells, selection.index().trace().traits),
                  result.rows.empty()});
    for (size_t at = 0; at < result.rows.size(); ++at)
        result.rows[at].saving = estimates[at].saving;
    result.estimate = std::move(*std::ranges::max_element(
        estimates, {}, [](const Estimate& it) { return it.saving.cycles; }));

    std::vector<std::string> unmodelled = analysis.machine.unmodelled;
    for (const std::string& part : start.unmodelled)
        if (std::ranges::count(unmodelled, part) == 0) unmodelled.push_back(part);
    if (!unmodelled.empty())
        result.notes.push_back(
            fmt::format("The model leaves out {}.", fmt::join(unmodelled, "; ")));
}

}  // namespace

WhatIf what_if(Selection& selection, const Hypothesis& hypothesis) {
    const AnalysisInfo& analysis = selection.index().analysis();
    const Favours& favours = hypothesis.favours;
    if (favours.has_hits()) require(analysis.tells.misses, "cache misses");
    if (!favours.predicted.empty()) require(analysis.tells.mispredicts, "mispredicts");
    WhatIf result{selection.coverage()};
    const bool is_retimed = analysis.cause_rule.empty() && analysis.machine.core;
    if (hypothesis.has_only_favours() && is_retimed &&
        (favours.predicted.empty() || !analysis.can_simulate)) {
        result.estimate = estimate_from_trace(selection, favours);
    } else if (hypothesis.has_only_favours() && !analysis.can_simulate) {
        fail("This trace tells too little of the pipeline to be timed again: see prof-summary.");
    } else {
        simulate(selection, hypothesis, result);
    }
    Selection whole_run(selection.profile(), {}, selection.progress());
    result.run_ticks =
        hypothesis.has_only_favours() ? whole_run.coverage().ticks : selection.elapsed_ticks();
    if (result.rows.empty())
        result.diff = diff_with(hypothesis.has_only_favours() ? whole_run : selection,
                                result.estimate.changes, selection.options().limit);
    return result;
}

}  // namespace cycleprof
