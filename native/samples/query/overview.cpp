#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "samples/query/breakdown.h"
#include "samples/query/queries.h"

namespace cycleprof {
namespace {

std::optional<std::string> unless_empty(std::string text) {
    return text.empty() ? std::nullopt : std::optional(std::move(text));
}

std::vector<SampleRow> thread_rows(const SampleTables& tables, std::span<const Tally> tallies) {
    std::vector<SampleRow> rows;
    for (size_t at = 0; at < tallies.size(); ++at) {
        if (tallies[at].samples == 0) continue;
        const SampledThread& thread = tables.threads[at];
        rows.push_back({.tally = tallies[at], .name = tables.text(thread.name), .id = thread.id});
        if (thread.process != no_id) rows.back().process = thread.process;
    }
    return rows;
}

std::vector<SampleRow> sampled_types(SampleSelection& selection, bool by_field) {
    const SampledRun& run = selection.run();
    AccessTypes(run.index()).require();
    const std::vector<Tally> by_stack = selection.by_stack();
    std::map<std::optional<std::string>, SampleRow> sums;
    for (u32 stack = 0; stack < by_stack.size(); ++stack) {
        if (by_stack[stack].samples == 0) continue;
        const SampleRow row = run.type_row(run.op_of(stack), by_field);
        sums.try_emplace(row.name, row).first->second.tally += by_stack[stack];
    }
    std::vector<SampleRow> rows;
    rows.reserve(sums.size());
    for (auto& [name, row] : sums) rows.push_back(std::move(row));
    return rows;
}

void require(const SampleSelection& selection, SampledEvent::Flag flag, std::string_view what) {
    if (!selection.has(flag))
        fail("The samples of {} have no {}.", selection.coverage().event.name, what);
}

}  // namespace

SampleSummary summarise_samples(SampleSelection& selection) {
    const SampledRun& run = selection.run();
    const SampleTables& tables = run.tables();
    const Index& index = run.index();
    Breakdown all(selection);
    std::vector<Tally> by_thread(tables.threads.size());
    selection.scan([&](const Sample& sample, const Tally& tally) {
        all.add(sample, tally);
        by_thread[sample.thread] += tally;
    });
    SampleSummary summary{.report = all.report({}),
                          .lost = tables.run.lost,
                          .index_size = index.records().file().size(),
                          .elf = unless_empty(index.analysis().elf_name),
                          .producer = unless_empty(index.trace().producer),
                          .processor = unless_empty(tables.text(tables.run.processor)),
                          .warnings = index.trace().caveats};
    for (u32 id = 0; id < tables.events.size(); ++id) summary.events.push_back(run.event(id));
    SampleReport& report = summary.report;
    report.tables.erase("objects");
    report.tables["threads"] = ranked(thread_rows(tables, by_thread), 0);
    report.tables["modules"] = all.code(CodeUnit::module);
    Tally kernel;
    for (u32 stack = 0; stack < tables.stacks.size(); ++stack)
        if (index.modules()[index.ops()[run.op_of(stack)].module].kind == Module::Kind::kernel)
            kernel += all.by_stack()[stack];
    const bool is_unknown = selection.has(SampledEvent::excludes_kernel) && kernel.samples == 0;
    report.parts["kernel"] = is_unknown ? std::nullopt : std::optional(kernel);
    report.words = {{"format", index.trace().format},
                    {"trace", index.records().origin().trace_name},
                    {"index", index.records().file().path().string()}};
    return summary;
}

SampleReport rank_samples(SampleSelection& selection, std::string_view subject,
                          const std::string& sort) {
    const std::optional<CodeUnit> unit = code_unit_named(subject);
    const bool has_callees = unit && unit != CodeUnit::instruction;
    const bool is_of_types = subject == "types" || subject == "fields";
    if (!unit && subject != "vars" && !is_of_types)
        fail(
            "Samples rank lines, functions, insns, files, modules, types, fields and vars, not "
            "\"{}\".",
            excerpt(subject));
    constexpr std::array keys{"value", "samples", "inclusive", "latency", "miss_samples"};
    if (std::ranges::count(keys, sort) == 0)
        fail("Samples sort by value, samples, inclusive, latency or misses, not \"{}\".",
             excerpt(sort));
    if (sort == "inclusive" && !has_callees)
        fail("Only lines, functions and modules have an inclusive figure.");
    if (sort == "latency") require(selection, SampledEvent::has_latencies, "latencies");
    if (sort == "miss_samples") require(selection, SampledEvent::has_sources, "cache levels");
    if (sort == "inclusive")
        require(selection, SampledEvent::has_stacks, "call stacks. Record with --call-graph dwarf");
    std::vector<SampleRow> rows;
    if (unit == CodeUnit::line || unit == CodeUnit::file) selection.charge_callers();
    if (is_of_types) {
        rows = sampled_types(selection, subject == "fields");
    } else if (!unit) {
        Breakdown all(selection);
        selection.scan([&](const Sample& sample, const Tally& tally) { all.add(sample, tally); });
        rows = all.objects();
    } else {
        const bool inclusive = selection.has(SampledEvent::has_stacks) && has_callees;
        rows = code_rows(selection.run(), selection.by_stack(), *unit, inclusive);
        if (sort != "inclusive")
            std::erase_if(rows, [](const SampleRow& row) { return row.tally.samples == 0; });
    }
    SampleReport report{selection.coverage(), {selection.coverage().total}};
    report.tables["rows"] = ranked(std::move(rows), selection.options().limit, sort);
    report.words["sort"] = sort;
    return report;
}

}  // namespace cycleprof
