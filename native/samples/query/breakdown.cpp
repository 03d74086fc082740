#include "samples/query/breakdown.h"

#include <algorithm>
#include <numeric>

#include "query/sums.h"

namespace cycleprof {
namespace {

constexpr u64 timeline_parts = 64;

void widen(LevelRow& level, std::optional<u64> latency) {
    if (!latency) return;
    level.shortest = std::min(level.shortest.value_or(*latency), *latency);
    level.longest = std::max(level.longest.value_or(*latency), *latency);
}

SampleRow row_of(const SampledRun& run, OpId op, CodeUnit unit) {
    if (unit == CodeUnit::instruction) return run.instruction_row(op);
    if (unit == CodeUnit::module) return run.module_row(op);
    if (unit == CodeUnit::file) {
        const SampleRow line = run.line_row(op);
        return {.source = {line.source.file},
                .name = line.source.file.value_or("(no line, in " + line.module.value_or("") + ")"),
                .module = line.module};
    }
    return unit == CodeUnit::line ? run.line_row(op) : run.function_row(op);
}

}  // namespace

SampleTable ranked(std::vector<SampleRow> rows, size_t limit, std::string_view sort) {
    const auto field = sort == "samples"        ? &Tally::samples
                       : sort == "latency"      ? &Tally::latency
                       : sort == "miss_samples" ? &Tally::misses
                                                : &Tally::value;
    const bool is_inclusive = sort == "inclusive";
    std::vector<size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater{}, [&](size_t at) {
        const Tally& own = rows[at].tally;
        const u64 with_callees = rows[at].inclusive.value_or(own).value;
        return std::tuple(is_inclusive ? with_callees : own.*field, own.value, own.latency,
                          with_callees, ~at);
    });
    keep_first(order, limit);
    SampleTable table{.count = rows.size()};
    for (const size_t at : order) table.rows.push_back(std::move(rows[at]));
    return table;
}

std::vector<SampleRow> code_rows(const SampledRun& run, std::span<const Tally> by_stack,
                                 CodeUnit unit, bool inclusive) {
    std::vector<SampleRow> rows;
    std::vector<u32> last_stack;  // That a row's inclusive tally has, so a recursion counts once.
    std::map<RowKey, u32> row_of_key;
    std::vector<u32> row_of_op(run.index().ops().size(), no_id);
    const auto row_at = [&](u32 stack) {
        const OpId op = run.op_of(stack);
        if (row_of_op[op] != no_id) return row_of_op[op];
        const auto [entry, added] =
            row_of_key.try_emplace(row_key(run.profile(), op, unit), rows.size());
        if (added) {
            rows.push_back(row_of(run, op, unit));
            if (inclusive) rows.back().inclusive = Tally{};
            last_stack.push_back(no_id);
        }
        return row_of_op[op] = entry->second;
    };
    for (u32 stack = 0; stack < by_stack.size(); ++stack) {
        if (by_stack[stack].samples == 0) continue;
        const u32 own = row_at(stack);
        rows[own].tally += by_stack[stack];
        for (u32 at = stack; inclusive && at != no_id; at = run.tables().stacks[at].caller) {
            const u32 row = row_at(at);
            if (std::exchange(last_stack[row], stack) != stack)
                *rows[row].inclusive += by_stack[stack];
        }
    }
    return rows;
}

std::vector<bool> stacks_through(const SampledRun& run, const std::vector<bool>& ops) {
    const std::span<const StackNode> stacks = run.tables().stacks;
    std::vector<bool> passes(stacks.size());
    for (u32 at = 0; at < stacks.size(); ++at)
        passes[at] =
            ops[run.op_of(at)] || (stacks[at].caller != no_id && passes[stacks[at].caller]);
    return passes;
}

Breakdown::Breakdown(const SampleSelection& selection)
    : selection_(selection), by_stack_(selection.run().tables().stacks.size()) {
    const SampleCoverage& coverage = selection.coverage();
    history_.part_ns = (coverage.last_ns - coverage.first_ns) / timeline_parts + 1;
    history_.timeline.resize(timeline_parts);
}

void Breakdown::add(const Sample& sample, const Tally& tally) {
    total_ += tally;
    by_stack_[sample.stack] += tally;
    if (selection_.has(SampledEvent::has_addresses)) by_object_[sample.object] += tally;
    if (selection_.has(SampledEvent::has_sources)) {
        LevelRow& level = by_source_[sample.source];
        level.tally += tally;
        if (sample.latency != 0) widen(level, sample.latency);
    }
    ++history_.timeline[(sample.time - selection_.coverage().first_ns) / history_.part_ns];
    const Options& options = selection_.options();
    if (options.misses_only && tally.misses == 0) return;
    ++history_.count;
    if (options.limit == 0 || first_.size() < options.limit) first_.push_back(sample);
}

SampleTable Breakdown::code(CodeUnit unit) const {
    return ranked(code_rows(selection_.run(), by_stack_, unit), 0);
}

std::vector<SampleRow> Breakdown::objects() const {
    std::vector<SampleRow> rows;
    rows.reserve(by_object_.size());
    for (const auto& [id, tally] : by_object_) {
        rows.push_back(id == no_id ? SampleRow{.name = "(no address)", .kind = ObjectKind::unknown}
                                   : selection_.run().object_row(id));
        rows.back().tally = tally;
    }
    return rows;
}

SampleHistory Breakdown::history() const {
    const SampledRun& run = selection_.run();
    SampleHistory history = history_;
    for (const Sample& sample : first_) {
        SampleEntry entry{sample, run.instruction_row(run.op_of(sample.stack))};
        entry.place.id = run.tables().threads[sample.thread].id;
        if (sample.area != no_id)
            entry.element = run.profile().element_at({sample.offset, sample.object});
        history.entries.push_back(std::move(entry));
    }
    for (const auto& [bits, sums] : by_source_) {
        const DataSource source(bits);
        LevelRow& level = history.levels[source.missed() ? source.served_by() : "unknown"];
        level.tally += sums.tally;
        widen(level, sums.shortest);
        widen(level, sums.longest);
    }
    return history;
}

SampleReport Breakdown::report(SampleRow subject) const {
    subject.tally = total_;
    SampleReport report{selection_.coverage(), std::move(subject)};
    report.history = history();
    if (selection_.has(SampledEvent::has_addresses))
        report.tables["objects"] = ranked(objects(), 0);
    return report;
}

}  // namespace cycleprof
