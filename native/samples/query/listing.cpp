#include <elf.h>

#include <algorithm>
#include <set>

#include "query/locations.h"
#include "samples/query/queries.h"

namespace cycleprof {
SampleReport sampled_source(SampleSelection& selection, const SourceLine& line, ListExtent extent) {
    const SampledRun& run = selection.run();
    const Index& index = run.index();

    std::vector<SampleRow> rows;
    for (const ListedLine& listed : blank_lines(run.profile(), line, extent)) {
        using State = ListedLine::State;
        rows.push_back({.source = {line.file.path, listed.line},
                        .state = listed.state == State::no_code   ? "no_code"
                                 : listed.state == State::removed ? "removed"
                                                                  : "not_sampled"});
        if (selection.has(SampledEvent::has_stacks)) rows.back().inclusive = Tally{};
    }
    std::vector<bool> is_listed_file;
    for (const SourceFile& file : index.files())
        is_listed_file.push_back(index.text(file.full_path) == line.file.full_path);
    const u32 first = *rows.front().source.line;
    const auto add_rows_at = [&](u32 stack, std::set<u32>& found) {
        const u32 innermost = index.op_origins()[run.op_of(stack)].place;
        for (u32 id = innermost; id != no_id; id = index.places()[id].caller) {
            const Place& place = index.places()[id];
            if (is_listed_file[place.file] && place.line - first < rows.size())
                found.insert(place.line - first);
        }
    };
    const std::vector<Tally> by_stack = selection.by_stack();
    Tally total;
    for (u32 stack = 0; stack < by_stack.size(); ++stack) {
        if (by_stack[stack].samples == 0) continue;
        std::set<u32> found;
        add_rows_at(stack, found);
        if (!found.empty()) total += by_stack[stack];
        for (const u32 row : found) rows[row].tally += by_stack[stack];
        for (u32 frame = stack; frame != no_id; frame = run.tables().stacks[frame].caller)
            add_rows_at(frame, found);
        for (const u32 row : found) {
            rows[row].state = "sampled";
            if (rows[row].inclusive) *rows[row].inclusive += by_stack[stack];
        }
    }
    SampleReport report{selection.coverage(), {total, {}, {line.file.path, line.line}}};
    report.words["path"] = line.file.full_path;
    report.tables["rows"] = {rows, rows.size()};
    return report;
}

SampleReport sampled_code(SampleSelection& selection, const std::vector<CodeSpan>& code,
                          const std::vector<Location>& known, const std::vector<Location>& asked) {
    const SampledRun& run = selection.run();
    const Index& index = run.index();
    std::map<Location, SampleRow> rows;
    std::map<OpId, SampleRow*> row_of_op;
    std::set<Location> starts;
    for (const CodeSpan span : code) {
        const Location start{span.module, span.range.start};
        starts.insert(start);
        for (const OpId op : ops_in(index, span))
            if (index.ops()[op].micro_op == 0)
                row_of_op[op] =
                    &(rows[{span.module, index.ops()[op].pc}] = run.instruction_row(op));
        if (std::ranges::count(known, start) != 0) continue;
        for (const auto& [pc, text] : instruction_texts(run.profile(), span))
            rows[{span.module, pc}].text = text;
    }
    for (const Location pc : known) rows.try_emplace(pc);
    const std::vector<Tally> by_stack = selection.by_stack();
    SampleReport report{selection.coverage()};
    for (u32 stack = 0; stack < by_stack.size(); ++stack) {
        const auto row = row_of_op.find(run.op_of(stack));
        if (row == row_of_op.end()) continue;
        row->second->tally += by_stack[stack];
        report.subject.tally += by_stack[stack];
    }
    SampleTable& table = report.tables["rows"];
    for (auto& [pc, row] : rows) {
        if (!row.pc) {
            row.pc = pc.address;
            row.source = source_at(run.profile(), pc);
            row.is_own = index.is_own(pc.module);
        }
        row.is_asked = std::ranges::count(asked, pc) != 0;
        row.is_after_gap = !table.rows.empty() && starts.contains(pc);
        table.rows.push_back(std::move(row));
    }
    table.count = table.rows.size();
    return report;
}

}  // namespace cycleprof
