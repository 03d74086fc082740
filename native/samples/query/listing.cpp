#include <elf.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "isa/assembly.h"
#include "samples/query/lookup.h"
#include "samples/query/queries.h"

namespace cycleprof {
namespace {

constexpr u64 most_code_bytes = 1 << 20;

/// For a library, which a GDB with no process has not read.
void decode(const Program& program, AddressRange code, std::map<Address, SampleRow>& rows) {
    const ElfFile& elf = program.elf();
    if (elf.machine() != EM_X86_64 && elf.machine() != EM_AARCH64) return;
    const Dialect dialect = elf.machine() == EM_X86_64 ? Dialect::intel : Dialect::a64;
    const u64 base = image_base(image_of(code.start));
    for (Address pc = code.start; code.contains(pc);) {
        const std::optional<Assembly> found =
            disassemble(dialect, elf.bytes_at(pc - base), pc - base);
        if (found) {
            rows[pc].text =
                found->mnemonic + (found->operands.empty() ? "" : " ") + found->operands;
            pc = pc + found->length;
            continue;
        }
        // Its length is unknown too. The next sample is at the start of an instruction.
        const auto next = rows.upper_bound(pc);
        if (next == rows.end()) return;
        pc = next->first;
    }
}

}  // namespace

std::string instruction_text(const SampledRun& run, std::string_view module, Address shown) {
    std::map<Address, SampleRow> rows;
    for (u32 image = 0; image < run.image_count() && rows.empty(); ++image) {
        const Program* program = run.image_name(image) == module ? run.program_of(image) : nullptr;
        if (program != nullptr && image_of(shown) == 0) decode(*program, {shown, 1}, rows);
    }
    return rows.empty() ? "" : rows.begin()->second.text.value_or("");
}

SampleReport sampled_source(SampleSelection& selection, const SourceLine& line, ListExtent extent) {
    const SampledRun& run = selection.run();
    const Index& index = run.index();
    const Profile owner = profile_with_file(run, line.file.full_path);
    std::vector<SampleRow> rows;
    for (const ListedLine& listed : blank_lines(owner.program(), line, extent)) {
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

SampleReport sampled_code(SampleSelection& selection, const std::vector<AddressRange>& code,
                          const std::vector<Address>& known, const std::vector<Address>& asked) {
    const SampledRun& run = selection.run();
    const Index& index = run.index();
    std::map<Address, SampleRow> rows;
    std::map<OpId, SampleRow*> row_of_op;
    for (const AddressRange range : code) {
        if (image_of(range.start) >= run.image_count()) fail("That code is another recording's.");
        for (const OpId op : ops_in(index, range))
            if (index.ops()[op].micro_op == 0)
                row_of_op[op] = &(rows[index.ops()[op].pc] = run.instruction_row(op));
        const Program* program = run.program_of(image_of(range.start));
        const bool is_decoded = std::ranges::count(known, range.start) != 0;
        if (program != nullptr && !is_decoded && range.size <= most_code_bytes)
            decode(*program, range, rows);
    }
    for (const Address pc : known) rows.try_emplace(pc);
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
        const u32 image = image_of(pc);
        if (!row.pc) {
            row.pc = pc - image_base(image);
            if (const Program* program = run.program_of(image))
                row.source = source_at(*program, *row.pc);
            row.is_own = image == 0;
        }
        row.is_asked = std::ranges::count(asked, pc) != 0;
        row.is_after_gap =
            !table.rows.empty() && std::ranges::count(code, pc, &AddressRange::start) != 0;
        table.rows.push_back(std::move(row));
    }
    table.count = table.rows.size();
    return report;
}

}  // namespace cycleprof
