#include "query/listing.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "index/block_filter.h"
#include "query/locations.h"
#include "query/rows.h"

namespace cycleprof {
namespace {

constexpr u32 longest_short_function = 40;
constexpr u32 context_lines = 10;
constexpr u32 longest_tail = 10'000;  ///< Of lines that follow a file's last code.
constexpr u64 longest_short_code = 256;
/// Between two instructions of interest, this many bytes of others are shown too.
constexpr u64 widest_gap = 32;

std::pair<u32, u32> lines_to_list(const std::vector<TabledLine>& tabled, u32 line,
                                  ListExtent extent) {
    if (extent.last) {
        if (*extent.last < line) fail("Line {} comes before line {}.", *extent.last, line);
        return {line,
                std::min(*extent.last,
                         std::max(line, tabled.empty() ? 0 : tabled.back().line) + longest_tail)};
    }
    std::map<u32, u32> function_ends;
    for (const TabledLine& it : tabled)
        if (it.function_line != 0) function_ends[it.function_line] = it.line;
    std::pair<u32, u32> around{line - std::min(line - 1, context_lines), line + context_lines};
    // Of nested functions, the innermost.
    for (auto function = function_ends.upper_bound(line); function != function_ends.begin();) {
        const auto [first, last] = *--function;
        if (last < line) continue;
        if (extent.whole_function || last - first < longest_short_function) return {first, last};
        return {std::max(first, around.first), std::min(last, around.second)};
    }
    return around;
}

using RunsByModule = std::map<u32, std::vector<RunSet::Run>>;

std::vector<CodeSpan> spans_of(const RunsByModule& runs) {
    std::vector<CodeSpan> spans;
    for (const auto& [module, unmerged] : runs) {
        const RunSet set(unmerged);
        for (const RunSet::Run run : set.runs())
            spans.push_back({module, {{run.first}, run.last - run.first + 1}});
    }
    return spans;
}

/// A range may end inside an instruction: what counts is where each one starts.
RunsByModule runs_around(const Index& index, const std::vector<OpId>& ops) {
    std::set<Location> pcs;
    for (const OpId op : ops)
        if (index.ops()[op].micro_op == 0) pcs.insert({index.ops()[op].module, index.ops()[op].pc});
    RunsByModule all;
    for (const auto [module, pc] : pcs) {
        std::vector<RunSet::Run>& runs = all[module];
        if (runs.empty() || pc.value - runs.back().last > widest_gap)
            runs.push_back({pc.value, pc.value});
        runs.back().last = pc.value;
    }
    return all;
}

[[noreturn]] void fail_as_foreign(u32 thread) {
    fail(
        "Thread {0} ran another program than GDB's, so GDB has none of that code. Use prof-top "
        "-thread {0} insns, or load the trace with that ELF first.",
        thread);
}

void require_own_program(const Selection& selection) {
    const Index& index = selection.index();
    for (size_t thread = 0; thread < index.trace().threads.size(); ++thread) {
        const std::vector<u32>& modules = index.analysis().threads[thread].modules;
        if (selection.has_thread(thread) && !modules.empty() && !index.is_own(modules.front()))
            fail_as_foreign(index.trace().threads[thread].id);
    }
}

/// Those in the user's program. The addresses of the others mean something else there.
std::vector<OpId> own_among(const Index& index, std::vector<OpId> ops) {
    const std::optional<u32> other =
        ops.empty() ? std::nullopt : foreign_thread(index, ops.front());
    std::erase_if(ops, [&](OpId op) { return foreign_thread(index, op).has_value(); });
    if (other && ops.empty()) fail_as_foreign(*other);
    return ops;
}

RunSet::Run run_of(const Function& function) {
    return {function.start.value, function.start.value + std::max<u64>(function.size, 1) - 1};
}

}  // namespace

std::vector<ListedLine> blank_lines(const Profile& profile, const SourceLine& line,
                                    ListExtent extent) {
    const std::vector<TabledLine> tabled =
        file_with_source(profile, line.file.full_path).program->lines_of(line.file.full_path);
    const auto [first, last] = lines_to_list(tabled, line.line, extent);
    std::vector<ListedLine> lines;
    for (u32 number = first; number <= last; ++number) lines.push_back({number});
    std::set<u32> headings;
    for (const TabledLine& it : tabled) headings.insert(it.function_line);
    for (const TabledLine& it : tabled)
        if (it.line >= first && it.line <= last && (it.has_code || !headings.contains(it.line)))
            lines[it.line - first].state =
                it.has_code ? ListedLine::State::not_run : ListedLine::State::removed;
    return lines;
}

Source source_at(const Profile& profile, Location pc) {
    Source source;
    const LoadedFile file = profile.modules().file(pc.module);
    if (!file) return source;
    for (const InlineFrame& frame : file.program->frames_at(file.in_file(pc.address))) {
        const bool is_users = !frame.source.file.is_system_header();
        if (is_users || !source.line) source = {frame.source.file.path, frame.source.line};
        if (is_users) break;
    }
    return source;
}

LineFinder::LineFinder(const Index& index, const SourceLine& line,
                       const std::vector<ListedLine>& lines)
    : index_(index), first_(lines.front().line), count_(lines.size()) {
    for (const SourceFile& file : index.files())
        is_listed_file_.push_back(index.text(file.full_path) == line.file.full_path);
}

std::map<u32, u32> LineFinder::lines_of(OpId op) const {
    std::map<u32, u32> found;
    for (u32 id = index_.op_origins()[op].place; id != no_id; id = index_.places()[id].caller) {
        const Place& place = index_.places()[id];
        if (is_listed_file_[place.file] && place.line >= first_ && place.line - first_ < count_)
            found.try_emplace(place.line - first_, id);
    }
    return found;
}

Listing list_source(Selection& selection, const SourceLine& line, ListExtent extent) {
    const Index& index = selection.index();
    Listing listing{selection.coverage(),
                    {line.file.path, line.line},
                    blank_lines(selection.profile(), line, extent)};
    const LineFinder finder(index, line, listing.lines);
    std::map<u32, ExecutionCounter> counters;
    const CostTable& costs = selection.totals().ops;
    for (OpId op = 0; op < costs.size(); ++op) {
        for (const auto& [at, copy] : finder.lines_of(op)) {
            ListedLine& listed = listing.lines[at];
            listed.cost += costs[op];
            if (listed.cost.micro_ops != 0) listed.state = ListedLine::State::ran;
            counters[at].add(index, op, copy, costs[op]);
        }
    }
    for (const auto& [at, counter] : counters) listing.lines[at].executions = counter.executions();
    return listing;
}

std::map<Location, InstructionMarks> blank_instructions(const Index& index, const CodeToList& code,
                                                        const std::function<bool(OpId)>& counts) {
    std::map<Location, InstructionMarks> all;
    for (const auto& [pc, text] : code.texts) all[pc].text = text;
    std::set<Location> starts;
    for (const CodeSpan span : code.spans) {
        starts.insert({span.module, span.range.start});
        for (const OpId op : ops_in(index, span))
            if (counts(op)) all.try_emplace({span.module, index.ops()[op].pc});
    }
    for (auto& [pc, marks] : all) {
        marks.is_asked = code.asked.contains(pc);
        marks.is_after_gap = pc != all.begin()->first && starts.contains(pc);
    }
    return all;
}

Disassembly list_instructions(Selection& selection, const CodeToList& code) {
    const Profile& profile = selection.profile();
    const Index& index = selection.index();
    if (selection.has_one_thread()) require_own_program(selection);
    const auto is_own = [&](OpId op) { return !foreign_thread(index, op); };
    // The modules of the user's process share one address space.
    std::map<Address, InstructionMarks> wanted;
    for (auto& [pc, marks] : blank_instructions(index, code, is_own))
        wanted.try_emplace(pc.address, std::move(marks));
    std::vector<OpId> ops;
    for (OpId op = 0; op < index.ops().size(); ++op)
        if (wanted.contains(index.ops()[op].pc) && is_own(op)) ops.push_back(op);
    const std::vector<CodeRow> ran = instruction_rows(profile, selection.totals(), ops);
    Disassembly listed{selection.coverage()};
    auto next = ran.begin();
    for (const auto& [pc, marks] : wanted) {
        if (next != ran.end() && next->pc == pc) {
            listed.instructions.emplace_back(*next++, marks);
            continue;
        }
        CodeRow& row =
            listed.instructions.emplace_back(CodeRow{.executions = 0, .pc = pc}, marks).first;
        if (const std::optional<u32> module = module_holding(profile, pc)) {
            row.source = source_at(profile, {*module, pc});
            row.module = index.modules()[*module].name;
        }
    }
    return listed;
}

std::vector<OpId> ops_in(const Index& index, CodeSpan code) {
    std::vector<OpId> ops;
    for (OpId op = 0; op < index.ops().size(); ++op)
        if (index.ops()[op].module == code.module && code.range.contains(index.ops()[op].pc))
            ops.push_back(op);
    return ops;
}

std::vector<CodeSpan> code_around(const Profile& profile, const std::vector<OpId>& ops) {
    const Index& index = profile.index();
    if (std::ranges::any_of(ops, [&](OpId op) { return op >= index.ops().size(); }))
        fail("Those instructions are another trace's.");
    const std::vector<OpId> own = own_among(index, ops);
    RunsByModule runs = runs_around(index, own);
    std::set<u32> functions;
    for (const OpId op : own) functions.insert(index.op_origins()[op].function);
    if (functions.size() == 1 && !functions.contains(no_id))
        if (const Function& only = index.functions()[*functions.begin()];
            only.size <= longest_short_code)
            runs[only.module].push_back(run_of(only));
    return spans_of(runs);
}

std::vector<CodeSpan> code_of(const Profile& profile, const std::vector<u32>& routines) {
    const Index& index = profile.index();
    const std::set<u32> wanted(routines.begin(), routines.end());
    const auto is_compiled_for_it = [&](OpId op) {
        const u32 function = index.op_origins()[op].function;
        return function != no_id && wanted.contains(index.functions()[function].routine);
    };
    std::vector<OpId> ops;
    for (OpId op = 0; op < index.ops().size(); ++op) {
        bool is_in_it = is_compiled_for_it(op);
        for (u32 id = index.op_origins()[op].place; id != no_id; id = index.places()[id].caller)
            is_in_it |= wanted.contains(index.places()[id].routine);
        if (is_in_it) ops.push_back(op);
    }
    ops = own_among(index, std::move(ops));
    RunsByModule runs = runs_around(index, ops);
    std::set<u32> functions;
    for (const OpId op : ops)
        if (is_compiled_for_it(op)) functions.insert(index.op_origins()[op].function);
    for (const u32 function : functions)
        runs[index.functions()[function].module].push_back(run_of(index.functions()[function]));
    return spans_of(runs);
}

}  // namespace cycleprof
