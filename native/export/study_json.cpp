#include "export/study_json.h"

#include "export/json_parts.h"
#include "query/why/suspects.h"

namespace cycleprof {
namespace {

using cycleprof::describe;

Json describe(const std::optional<Spread>& ticks) {
    if (!ticks) return nullptr;
    return {{"count", ticks->count},
            {"min", cycles(ticks->least)},
            {"median", cycles(ticks->median)},
            {"mean", cycles(ticks->mean)},
            {"max", cycles(ticks->most)}};
}

Json describe(const Saving& saving) {
    return {{"saved_cycles", saving.cycles}, {"saved_range", {saving.low, saving.high}}};
}

Json describe(const std::vector<Fix>& fixes) {
    Json all = Json::array();
    for (const Fix& fix : fixes)
        all.push_back(
            joined({{{"whatif", fix.whatif}}, describe(fix.saving), {{"advice", fix.advice}}}));
    return all;
}

class StudyWriter : public JsonLists<StudyWriter> {
public:
    explicit StudyWriter(const Index& index) : JsonLists(index) {}

    using JsonLists::write;

    [[nodiscard]] Json write(const FunctionReport& report) const {
        Json callees = Json::array();
        for (const TreeRow& row : report.tree)
            if (row.depth == 1) callees.push_back(write(row));
        return joined({{{"name", report.name}},
                       describe(report.source),
                       {{"instances", report.instances},
                        {"calls", report.sums.calls},
                        {"recursive_calls", report.sums.recursive_calls},
                        {"inlined_calls", report.sums.inlined_calls},
                        {"partial_calls", report.sums.partial_calls},
                        {"self", write(report.self)},
                        {"inlined", write(report.sums.inlined)},
                        {"inclusive", write(report.inclusive)},
                        {"call_cycles", describe(report.sums.call_ticks)},
                        {"first_call_cycles",
                         report.sums.first_ticks ? cycles(*report.sums.first_ticks) : Json()},
                        {"later_call_cycles", describe(report.sums.later_ticks)},
                        {"slowest", report.slowest ? write(*report.slowest) : Json()},
                        {"per_call", list(report.per_call)},
                        {"callers", list(report.callers)},
                        {"callees", callees},
                        {"tree", list(report.tree)},
                        {"coverage", write(report.coverage)}}});
    }

    static Json write(const CallRow& row) {
        const MeteredCall& call = row.call;
        Json arguments;
        if (row.arguments) {
            arguments = Json::array();
            for (const Argument& it : *row.arguments)
                arguments.push_back({{"name", it.name}, {"value", it.value}});
        }
        return {{"start_cycle", call.start},
                {"cycles", cycles(call.ticks)},
                {"instructions", call.instructions},
                {"position", call.position.value},
                {"thread", row.thread},
                {"partial", !call.is_whole()},
                {"unwound", call.ending == Ending::unwound},
                {"inlined", call.activation.is_inlined()},
                {"caller", describe(row.caller)},
                {"arguments", arguments}};
    }

    static Json write(const CallerRow& row) {
        return joined({{{"name", row.site.function}},
                       describe(row.site),
                       {{"calls", row.calls},
                        {"cycles", row.is_recursive ? Json() : cycles(row.ticks)},
                        {"inlined", row.is_inlined},
                        {"tail_call", row.is_tail_call},
                        {"recursive", row.is_recursive}}});
    }

    [[nodiscard]] Json write(const TreeRow& row) const {
        return joined({{{"name", row.function.function}},
                       describe(row.function),
                       {{"depth", row.depth},
                        {"inlined", row.is_inlined},
                        {"calls", row.calls},
                        {"recursive_calls", row.recursive_calls},
                        {"self_cycles", cycles(row.self.ticks())}},
                       write(row.inclusive)});
    }

    [[nodiscard]] Json write(const StatReport& report) const {
        const double elapsed = static_cast<double>(report.ticks) / ticks_per_cycle;
        const auto per_cycle = [&](const Json& count, double scale) {
            return count.is_null() || elapsed == 0 ? Json()
                                                   : Json(count.get<double>() / elapsed * scale);
        };
        const std::optional<Clock>& clock = report.clock;
        const auto millions = [&](const Json& count) {
            return clock ? per_cycle(count, clock->hertz / 1e6) : Json();
        };
        const Json cost = write(report.cost);
        return joined({cost,
                       {{"cycles", cycles(report.ticks)},
                        {"cpi", cpi(report.ticks, report.cost.instructions)},
                        {"ipc", per_cycle(cost["instructions"], 1)},
                        {"flops_per_cycle", per_cycle(cost["flops"], 1)},
                        {"mips", millions(cost["instructions"])},
                        {"mflops", millions(cost["flops"])},
                        {"seconds", clock ? Json(elapsed / clock->hertz) : Json()},
                        {"clock_hz", clock ? Json(clock->hertz) : Json()},
                        {"clock_source", clock ? Json(clock->source) : Json()},
                        {"own", report.own ? write(*report.own) : Json()},
                        {"other_functions", list(report.other_functions)},
                        {"passes", report.passes},
                        {"partial_passes", report.passes ? Json(report.unfinished_passes) : Json()},
                        {"pass_cycles", describe(report.pass_ticks)},
                        {"coverage", write(report.coverage)}}});
    }

    [[nodiscard]] Json write(const Listing& listing) const {
        return {{"file", listing.source.file},
                {"line", listing.source.line},
                {"rows", list(listing.lines)},
                {"coverage", write(listing.coverage)}};
    }

    [[nodiscard]] Json write(const ListedLine& line) const {
        constexpr std::array states{"no_code", "removed", "not_run", "ran"};
        return joined({{{"line", line.line}, {"state", name_in(states, line.state)}},
                       write(line.cost),
                       {{"executions", line.executions},
                        {"cycles_per_execution", cpi(line.cost.ticks(), line.executions)}}});
    }

    [[nodiscard]] Json write(const WhyReport& report) const {
        const Thresholds& thresholds = report.thresholds;
        return {{"findings", list(report.findings)},
                {"finding_count", report.finding_count},
                {"outside_cycles", report.outside_cycles},
                {"tested", list(report.causes)},
                {"tried_share", report.tried_share},
                {"why_untried", report.why_untried.empty() ? Json() : Json(report.why_untried)},
                {"thresholds",
                 {{"cause", thresholds.cause},
                  {"finding", thresholds.finding},
                  {"kind", thresholds.kind},
                  {"line_use", thresholds.line_use}}},
                {"coverage", write(report.coverage)}};
    }

    static Json write(const TestedCause& it) {
        return {{"cause", figure_of(it.cause).key},
                {"cycles", it.is_known ? Json(it.cycles) : Json()},
                {"holds", it.holds},
                {"found_cycles", it.found_cycles}};
    }

    static Json write(const Finding& it) {
        Json phase;
        if (it.phase)
            phase = {{"first_cycle", it.phase->first},
                     {"last_cycle", it.phase->last},
                     {"cycles", it.phase->cycles}};
        return joined(
            {{{"cause", figure_of(it.cause).key},
              {"kind", it.kind},
              {"title", it.title},
              {"cycles", it.cycles}},
             describe(it.source),
             {{"pc", address(it.pc)},
              {"thread", it.thread},
              {"line_count", it.line_count},
              {"object", it.object},
              {"field", it.field},
              {"stride", it.stride},
              {"phase", phase},
              {"evidence", it.evidence},
              {"advice", it.advice},
              {"command", it.command},
              {"fixes", describe(it.fixes)},
              {"rejected_fixes", describe(it.rejected)},
              {"untried_advice", it.untried_advice.empty() ? Json() : Json(it.untried_advice)}}});
    }
};

Json signed_cycles(i64 ticks) {
    Json size = cycles(static_cast<u64>(std::abs(ticks)));
    if (ticks >= 0) return size;
    return size.is_number_float() ? Json(-size.get<double>()) : Json(-size.get<i64>());
}

Json across(const Json& runs, i64 change_ticks) {
    return {{"before", runs.front()},
            {"after", runs.back()},
            {"change", signed_cycles(change_ticks)},
            {"runs", runs}};
}

template <typename Figures>
Json write_rows(const Diff& diff, const DiffTable<Figures>& table) {
    Json rows = Json::array();
    for (const DiffRow<Figures>& row : table.rows) {
        Json runs = Json::array();
        Json named;
        for (size_t run = 0; run < row.runs.size(); ++run) {
            const auto& side = row.runs[run];
            runs.push_back(side ? joined({describe(side->source),
                                          JsonParts(*diff.runs[run].index).write(side->cost)})
                                : Json());
            if (side && named.is_null()) named = describe(side->source);
        }
        named["name"] = row.name;
        if (row.kind) named["kind"] = name_in(kind_names, *row.kind);
        rows.push_back(
            joined({named, across(runs, row.change_ticks), {{"inlined_in", row.inlined_in}}}));
        const auto tells_misses = [](const Diff::Run& run) {
            return run.index->analysis().tells.misses.known;
        };
        if (row.kind && !(tells_misses(diff.runs.front()) && tells_misses(diff.runs.back())))
            rows.back()["change"] = nullptr;
    }
    return rows;
}

template <typename Figures>
Json counts_of(const DiffTable<Figures>& table) {
    return {{"rows", table.row_count}, {"changed", table.changed_count}};
}

/// A what-if says how long each row takes, but not why.
template <typename Figures>
Json write_supposed_rows(const Diff& diff, const DiffTable<Figures>& table) {
    Json rows = write_rows(diff, table);
    for (Json& row : rows) {
        Json& after = row["after"];
        for (const char* key : {"causes", "core_causes"})
            if (after.contains(key))
                for (Json& cycles : after[key]) cycles = nullptr;
        for (const char* key : {"line_fills", "caused_cycles"})
            if (after.contains(key)) after[key] = nullptr;
        row["runs"].back() = after;
    }
    return rows;
}

Json counts_of(const Diff& diff) {
    return {{"functions", counts_of(diff.functions)},
            {"lines", counts_of(diff.lines)},
            {"objects", counts_of(diff.objects)}};
}

}  // namespace

std::string to_json(const FunctionReport& report, const Index& index) {
    return dump_json(StudyWriter(index).write(report));
}

std::string to_json(const StatReport& report, const Index& index) {
    return dump_json(StudyWriter(index).write(report));
}

std::string to_json(const Listing& listing, const Index& index) {
    return dump_json(StudyWriter(index).write(listing));
}

std::string to_json(const Disassembly& listing, const Index& index) {
    const JsonParts parts(index);
    Json rows = Json::array();
    for (const auto& [row, marks] : listing.instructions)
        rows.push_back(joined({parts.write(row), describe(marks)}));
    return dump_json(Json{{"rows", std::move(rows)}, {"coverage", parts.write(listing.coverage)}});
}

std::string to_json(const WhatIf& result, const Index& index) {
    const JsonParts parts(index);
    const Estimate& estimate = result.estimate;
    const FavourCounts& favoured = estimate.favoured;
    Json modelled;
    if (const auto& both = estimate.modelled_cycles)
        modelled = {{"before", both->first}, {"after", both->second}};
    Json rows = Json::array();
    for (const WhatIf::SweepRow& row : result.rows)
        rows.push_back(joined({{{"key", result.sweep_key}, {"value", row.value}},
                               describe(row.saving),
                               {{"current", row.is_current}}}));
    return dump_json(
        joined({describe(estimate.saving),
                {{"run_cycles", cycles(result.run_ticks)},
                 {"modelled_cycles", modelled},
                 {"loads", favoured.loads},
                 {"load_misses", if_known(parts.tells().misses, favoured.load_misses)},
                 {"branches", favoured.branches},
                 {"mispredicts", if_known(parts.tells().mispredicts, favoured.mispredicts)},
                 {"blamed_cycles", favoured.blamed_cycles},
                 {"functions", write_supposed_rows(result.diff, result.diff.functions)},
                 {"lines", write_supposed_rows(result.diff, result.diff.lines)},
                 {"objects", write_supposed_rows(result.diff, result.diff.objects)},
                 {"counts", counts_of(result.diff)},
                 {"rows", rows},
                 {"declarations", result.declarations},
                 {"notes", result.notes},
                 {"coverage", parts.write(result.coverage)}}}));
}

std::string to_json(const WhyReport& report, const Index& index) {
    return dump_json(StudyWriter(index).write(report));
}

std::string to_json(const Diff& diff) {
    Json totals = Json::array();
    for (const Diff::Run& run : diff.runs) {
        totals.push_back(joined({JsonParts(*run.index).write(run.cost),
                                 {{"cycles", cycles(run.ticks)},
                                  {"cpi", cpi(run.ticks, run.cost.instructions)},
                                  {"elf", run.index->analysis().elf_name},
                                  {"coverage", JsonParts(*run.index).write(run.coverage)}}}));
    }
    return dump_json(Json{{"total", across(totals, static_cast<i64>(diff.runs.back().ticks -
                                                                    diff.runs.front().ticks))},
                          {"functions", write_rows(diff, diff.functions)},
                          {"lines", write_rows(diff, diff.lines)},
                          {"objects", write_rows(diff, diff.objects)},
                          {"counts", counts_of(diff)}});
}

}  // namespace cycleprof
