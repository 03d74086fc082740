#include <set>

#include "query/locations.h"
#include "samples/query/queries.h"

namespace cycleprof {

SampleReport sampled_source(SampleSelection& selection, const SourceLine& line, ListExtent extent) {
    const SampledRun& run = selection.run();
    if (is_users_line(run.profile(), line)) selection.charge_callers();
    const std::vector<ListedLine> lines = blank_lines(run.profile(), line, extent);
    std::vector<SampleRow> rows;
    for (const ListedLine& listed : lines) {
        using State = ListedLine::State;
        rows.push_back({.source = {line.file.path, listed.line},
                        .state = listed.state == State::no_code   ? "no_code"
                                 : listed.state == State::removed ? "removed"
                                                                  : "not_sampled"});
        if (selection.has(SampledEvent::has_stacks)) rows.back().inclusive = Tally{};
    }
    const LineFinder finder(run.index(), line, lines);
    const auto add_rows_at = [&](u32 stack, std::set<u32>& found) {
        for (const auto& [row, copy] : finder.lines_of(run.op_of(stack))) found.insert(row);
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

SampleReport sampled_code(SampleSelection& selection, CodeToList code) {
    const SampledRun& run = selection.run();
    const Index& index = run.index();
    const auto is_instruction = [&](OpId op) { return index.ops()[op].micro_op == 0; };
    std::map<Location, SampleRow> rows;
    std::map<OpId, SampleRow*> row_of_op;
    for (const CodeSpan span : code.spans) {
        for (const OpId op : ops_in(index, span))
            if (is_instruction(op))
                row_of_op[op] =
                    &(rows[{span.module, index.ops()[op].pc}] = run.instruction_row(op));
        if (code.texts.contains({span.module, span.range.start})) continue;
        for (const auto& [pc, text] : instruction_texts(run.profile(), span))
            code.texts.try_emplace({span.module, pc}, text);
    }
    const std::vector<Tally> by_stack = selection.by_stack();
    SampleReport report{selection.coverage()};
    for (u32 stack = 0; stack < by_stack.size(); ++stack) {
        const auto row = row_of_op.find(run.op_of(stack));
        if (row == row_of_op.end()) continue;
        row->second->tally += by_stack[stack];
        report.subject.tally += by_stack[stack];
    }
    SampleTable& table = report.tables["rows"];
    for (const auto& [pc, marks] : blank_instructions(index, code, is_instruction)) {
        SampleRow& row = table.rows.emplace_back(std::move(rows[pc]));
        row.marks = marks;
        if (row.pc) continue;
        row.pc = pc.address;
        row.source = source_at(run.profile(), pc);
        row.is_own = index.is_own(pc.module);
    }
    table.count = table.rows.size();
    return report;
}

}  // namespace cycleprof
