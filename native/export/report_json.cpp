#include "export/report_json.h"

#include <fmt/format.h>

#include "export/figures_json.h"
#include "export/json.h"
#include "export/json_parts.h"
#include "export/study_json.h"
#include "query/line.h"
#include "query/locations.h"
#include "query/summary.h"
#include "query/sums.h"
#include "query/top.h"
#include "query/views/object_reports.h"
#include "query/views/stacks.h"

namespace cycleprof {
namespace {

constexpr size_t most_instructions = 4000;
constexpr size_t most_rows = 300;
constexpr size_t most_files = 40;
constexpr size_t phase_count = 240;
constexpr u32 deepest_recursion = 40;
constexpr double least_frame = 0.0005;

/// How many lines, functions and objects get a report of their own.
struct Depth {
    size_t lines;
    size_t functions;
    size_t objects;
};

/// The index has these reports ready only for the whole run. For a part, each takes a scan.
Depth depth_for(Selection& selection) {
    constexpr size_t short_run = 256;
    const bool is_quick =
        selection.index().records().blocks().size() <= short_run ||
        (selection.coverage().is_whole_run && selection.profile().user_ranges().empty());
    return is_quick ? Depth{100, 60, 24} : Depth{10, 5, 8};
}

std::string array_of(const std::vector<std::string>& texts) {
    return fmt::format("[{}]", fmt::join(texts, ","));
}

Json describe_time(Cycle first, const EvenParts& parts, const std::vector<Stretch>& stretches) {
    Json leaders = Json::array();
    for (const Stretch& it : stretches)
        leaders.push_back({{"first", it.first}, {"count", it.count}, {"function", it.function}});
    return {{"first_cycle", first},
            {"cycles", parts.extent},
            {"columns", parts.count},
            {"stretches", leaders}};
}

std::string phases_json(const Selection& selection) {
    const Phases phases = sum_phases(selection, phase_count);
    Json json = describe_time(phases.first_cycle, phases.cycles, phases.stretches);
    for (const Cost& cost : phases.parts)
        json["parts"].push_back(JsonParts(selection.index()).write(cost));
    return dump_json(json);
}

std::string stacks_json(const Stacks& stacks, const Index& index) {
    Json rows = Json::array();
    for (const TreeRow& row : stacks.rows)
        rows.push_back(joined({describe(row.function),
                               {{"depth", row.depth},
                                {"inlined", row.is_inlined},
                                {"calls", row.calls},
                                {"self_cycles", cycles(row.self.ticks())}},
                               JsonParts(index).write(row.inclusive)}));
    return dump_json(rows);
}

std::string map_json(const AccessMap& map) {
    Json json = describe_time(map.first_cycle, map.cycles, map.stretches);
    json.update({{"has_offsets", map.has_offsets},
                 {"lowest", address(Address{map.lowest})},
                 {"row_size", map.row_size},
                 {"elements", map.elements}});
    std::vector<u64> accesses;
    std::vector<u64> misses;
    for (const AccessMap::Cell& cell : map.cells) {
        accesses.push_back(cell.accesses);
        misses.push_back(cell.misses);
    }
    json.update({{"accesses", accesses}, {"misses", misses}});
    return dump_json(json);
}

std::string objects_json(Selection& selection, const WhyReport& why, size_t most) {
    std::vector<std::string> texts;
    if (!selection.index().analysis().tells.addresses) return array_of(texts);
    std::vector<ObjectId> named(why.findings.size());
    std::ranges::transform(why.findings, named.begin(), &Finding::object_id);
    for (const ObjectReport& it : report_objects(selection, most, named))
        texts.push_back(fmt::format(R"({{"report":{},"map":{},"close_up":{}}})",
                                    to_json(it.report, selection.index()), map_json(it.map),
                                    it.close_up ? map_json(*it.close_up) : "null"));
    return array_of(texts);
}

/// Those with the most inclusive cycles, and those with the most of their own.
std::string functions_json(Selection& selection, const Stacks& stacks, size_t most) {
    const Index& index = selection.index();
    std::vector<u64> weights(index.routines().size());
    for (const TreeRow& row : stacks.rows)
        if (row.routine < weights.size())
            weights[row.routine] += row.inclusive.ticks() + 4 * row.self.ticks();
    const CostTable& costs = selection.totals().ops;
    for (OpId op = 0; op < costs.size(); ++op)
        if (const u32 function = index.op_origins()[op].function; function != no_id)
            weights[index.functions()[function].routine] += costs[op].ticks();
    std::vector<std::pair<u64, FunctionChoice>> functions;
    for (FunctionChoice& function : all_functions(index)) {
        u64 weight = 0;
        for (const u32 routine : function.routines) weight += weights[routine];
        if (weight != 0) functions.emplace_back(weight, std::move(function));
    }
    std::ranges::stable_sort(functions, std::greater{}, [](const auto& it) { return it.first; });
    keep_first(functions, most);
    std::vector<std::string> texts;
    for (const auto& [weight, function] : functions) {
        FunctionReport report = report_function(selection, function);
        std::erase_if(report.tree, [](const TreeRow& row) { return row.depth > 1; });
        Json code = Json::array();
        for (const auto [module, range] : code_of(selection.profile(), function.routines))
            code.push_back({range.start.value, range.size});
        texts.push_back(
            fmt::format(R"({{"report":{},"code":{}}})", to_json(report, index), dump_json(code)));
    }
    return array_of(texts);
}

/// Nothing if no file of the trace has that path, or several have.
std::optional<SourcePath> file_of(const Index& index, const Source& source) {
    std::optional<SourcePath> found;
    for (const SourceFile& file : index.files()) {
        if (index.text(file.path) != source.file) continue;
        if (found) return std::nullopt;
        found = {*source.file, index.text(file.full_path)};
    }
    return found;
}

/// The costliest, and those of the findings.
std::string lines_json(Selection& selection, const Top& lines, const WhyReport& why, size_t most) {
    std::vector<Source> sources;
    const auto add = [&](const Source& it) {
        const Source line{it.file, it.line};
        if (it.line && sources.size() < most && std::ranges::count(sources, line) == 0)
            sources.push_back(line);
    };
    for (const Finding& finding : why.findings) add(finding.source);
    for (const CodeRow& row : lines.code) add(row.source);
    std::vector<std::string> texts;
    for (const Source& source : sources)
        if (const auto file = file_of(selection.index(), source))
            texts.push_back(
                to_json(report_line(selection, {*file, *source.line}), selection.index()));
    return array_of(texts);
}

/// The whole of each file that has a finding or one of `lines`.
std::string listings_json(Selection& selection, const Top& lines, const WhyReport& why) {
    const Index& index = selection.index();
    std::vector<std::string> paths;
    std::vector<std::string> texts;
    std::vector<CodeRow> rows;
    rows.reserve(why.findings.size());
    for (const Finding& finding : why.findings) rows.push_back({.source = finding.source});
    rows.insert(rows.end(), lines.code.begin(), lines.code.end());
    for (const CodeRow& row : rows) {
        if (!selection.profile().has_program() || paths.size() == most_files) break;
        if (!row.source.line || std::ranges::count(paths, *row.source.file) != 0) continue;
        paths.push_back(*row.source.file);
        const auto file = file_of(index, row.source);
        if (!file) continue;
        const std::vector<TabledLine> tabled =
            file_with_source(selection.profile(), file->full_path)
                .program->lines_of(file->full_path);
        u32 last = tabled.empty() ? 1 : std::max(tabled.back().line, 1U);
        for (const Place& place : index.places())
            if (place.line > last && index.text(index.files()[place.file].path) == file->path)
                last = place.line;
        Listing listing = list_source(selection, {*file, 1}, {last});
        std::erase_if(listing.lines,
                      [](const ListedLine& it) { return it.state == ListedLine::State::no_code; });
        texts.push_back(to_json(listing, index));
    }
    return array_of(texts);
}

}  // namespace

std::string report_json(const Selection& selection, const Thresholds& thresholds) {
    const Index& index = selection.index();
    const auto limited_to = [&](size_t limit) {
        Options options = selection.options();
        options.limit = limit;
        options.now.reset();
        return Selection(selection.profile(), options, selection.progress());
    };
    Selection brief = limited_to(Options{}.limit);
    Selection wide = limited_to(most_instructions);
    const auto ranking = [&](const char* subject, size_t most) {
        Top top = rank(wide, subject, "");
        keep_first(top.code, most);
        keep_first(top.objects, most);
        return top;
    };
    const Depth depth = depth_for(brief);
    const WhyReport why = search_for_bottlenecks(brief, thresholds);
    const Top lines = ranking("lines", most_rows);
    const Stacks stacks = sum_stacks(brief, deepest_recursion, least_frame);
    const std::vector<std::pair<const char*, std::string>> parts{
        {"figures", figures_json()},
        {"summary", to_json(summarise(brief), index)},
        {"why", to_json(why, index)},
        {"phases", phases_json(brief)},
        {"stacks", stacks_json(stacks, index)},
        {"top_lines", to_json(lines, index)},
        {"top_functions", to_json(ranking("functions", most_rows), index)},
        {"top_loops", to_json(ranking("loops", most_rows / 3), index)},
        {"top_branches", to_json(ranking("branches", most_rows / 3), index)},
        {"top_insns", to_json(ranking("insns", most_instructions), index)},
        {"top_vars",
         index.analysis().tells.addresses ? to_json(ranking("vars", most_rows), index) : "null"},
        {"lines", lines_json(brief, lines, why, depth.lines)},
        {"functions", functions_json(brief, stacks, depth.functions)},
        {"objects", objects_json(brief, why, depth.objects)},
        {"listings", listings_json(brief, lines, why)}};
    std::string text;
    for (const auto& [key, json] : parts)
        text += fmt::format("{}\"{}\":{}", text.empty() ? "{" : ",", key, json);
    return text + "}";
}

}  // namespace cycleprof
