#include "query/line.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "query/line_walk.h"
#include "query/listing.h"
#include "query/locations.h"
#include "query/rows.h"

namespace cycleprof {
namespace {

void require_code(const Program& program, const SourceLine& line) {
    std::vector<u32> lines;
    for (const TabledLine& tabled : program.lines_of(line.file.full_path))
        if (tabled.has_code) lines.push_back(tabled.line);
    const auto next = std::ranges::lower_bound(lines, line.line);
    if (next != lines.end() && *next == line.line) return;
    const std::string asked = short_place(line.file.path, line.line);
    std::vector<std::string> nearest;
    if (next != lines.begin()) nearest.push_back(short_place(line.file.path, *std::prev(next)));
    if (next != lines.end()) nearest.push_back(short_place(line.file.path, *next));
    if (nearest.empty())
        fail("{} has no code in {}, nor has any line of that file.", asked,
             program.elf().path().filename().string());
    fail("{} has no code: no instruction was compiled for it. The nearest {} {}.", asked,
         nearest.size() == 1 ? "line with code is" : "lines with code are",
         fmt::join(nearest, " and "));
}

class LineQuery {
public:
    LineQuery(Selection& selection, const SourceLine& line)
        : selection_(selection),
          index_(selection.index()),
          copy_of_op_(index_.ops().size(), no_id) {
        report_.source = {line.file.path, line.line};
        ops_ = ops_of_line(selection.profile(), line);
        for (const OpId op : ops_)
            copy_of_op_[op] = copy_of_line(index_, line, index_.op_origins()[op].place);
    }

    LineQuery(Selection& selection, Location pc)
        : selection_(selection),
          index_(selection.index()),
          copy_of_op_(index_.ops().size(), no_id),
          ops_(ops_in(index_, {pc.module, {pc.address, 1}})) {
        if (ops_.empty()) fail("No instruction at {:#x} runs in this trace.", pc.address.value);
        report_.source = selection.profile().source_of(ops_.front());
        report_.pc = pc.address;
        for (const OpId op : ops_) copy_of_op_[op] = 0;
    }

    LineReport run() {
        report_.coverage = selection_.coverage();
        sum_costs();
        find_blames();
        std::vector<LineOp> ops;
        ops.reserve(ops_.size());
        for (const OpId op : ops_) ops.push_back({op, copy_of_op_[op]});
        walk_line(selection_, ops, !report_.pc, report_);
        return std::move(report_);
    }

private:
    void sum_costs() {
        const Totals& totals = selection_.totals();
        std::set<u32> copies;
        for (const OpId op : ops_) {
            const Place copy = report_.pc ? Place{} : index_.places()[copy_of_op_[op]];
            const Place own = report_.pc ? Place{} : index_.places()[index_.op_origins()[op].place];
            report_.cost += totals.ops[op];
            if (own.file == copy.file && own.line == copy.line) report_.self += totals.ops[op];
            counter_.add(index_, op, copy_of_op_[op], totals.ops[op]);
            const std::string function = index_.text(copy.function);
            if (copies.insert(copy_of_op_[op]).second && !function.empty() &&
                std::ranges::count(report_.functions, function) == 0)
                report_.functions.push_back(function);
        }
        if (!report_.functions.empty()) report_.source.function = report_.functions.front();
        report_.copies = copies.size();
        report_.executions = counter_.executions();
        report_.instructions = instruction_rows(selection_.profile(), totals, ops_);
        ObjectRows objects;
        for (const AccessTotal& total : totals.accesses)
            if (copy_of_op_[total.op] != no_id) objects.add(total.object, total.cost);
        report_.objects = objects.rows(selection_.profile());
    }

    void find_blames() {
        const Totals& totals = selection_.totals();
        std::vector<Blame> suffered;
        std::vector<Blame> caused;
        for (const Blame& blame : totals.blames) {
            if (copy_of_op_[blame.victim] != no_id) suffered.push_back(blame);
            if (copy_of_op_[blame.culprit] != no_id) caused.push_back(blame);
        }
        report_.culprits = blame_rows(selection_.profile(), totals, suffered, BlameSide::culprits);
        report_.victims = blame_rows(selection_.profile(), totals, caused, BlameSide::victims);
    }

    Selection& selection_;
    const Index& index_;
    std::vector<u32> copy_of_op_;
    std::vector<OpId> ops_;
    ExecutionCounter counter_;
    LineReport report_;
};

}  // namespace

SourceLine find_line(const Profile& profile, std::string_view file, u32 line,
                     std::optional<Address> near) {
    const std::optional<u32> holder = near ? module_holding(profile, *near) : std::nullopt;
    const LoadedFile loaded = holder && profile.modules().file(*holder)
                                  ? profile.modules().file(*holder)
                                  : file_with_source(profile, file);
    const Program& program = *loaded.program;
    const std::string elf = program.elf().path().filename().string();
    if (!program.has_debug_info() && !program.elf().debug_problem().empty())
        fail("{} {}", elf, program.elf().debug_problem());
    if (!program.has_debug_info())
        fail(
            "{} has no debug information, and so no lines. Build it with -g, or use prof-top "
            "functions.",
            elf);
    std::vector<SourcePath> files =
        program.find_files(file, near ? std::optional(loaded.in_file(*near)) : std::nullopt);
    // A module whose file is not at hand is known only through the index.
    if (files.empty()) {
        for (const SourceFile& known : profile.index().files()) {
            const SourcePath path{profile.index().text(known.path),
                                  profile.index().text(known.full_path)};
            if (path.answers_to(file)) files.push_back(path);
        }
    }
    if (files.empty()) fail("No source file of {} is named {}.", elf, file);
    if (files.size() > 1) {
        fail("{} may be {} or {}. Give more of its path.", file, files[0].full_path,
             files[1].full_path);
    }
    return {files.front(), line};
}

SourceLine line_at(const Profile& profile, Location pc) {
    const LoadedFile file = profile.modules().file(pc.module);
    if (!file) fail("That code's file is not at hand, so it has no lines.");
    const std::vector<InlineFrame> frames = file.program->frames_at(file.in_file(pc.address));
    if (frames.empty()) {
        const NamedRange* function = file.elf().function_at(file.in_file(pc.address));
        fail(
            "There is no line information for {:#x}{}. prof-top functions and prof-top insns need "
            "none.",
            pc.address.value, function == nullptr ? "" : " in " + demangle(function->name));
    }
    const auto users = std::ranges::find_if(
        frames, [](const InlineFrame& frame) { return !frame.source.file.is_system_header(); });
    return (users == frames.end() ? frames.front() : *users).source;
}

u32 copy_of_line(const Index& index, const SourceLine& line, u32 place) {
    for (; place != no_id; place = index.places()[place].caller) {
        const Place& at = index.places()[place];
        if (at.line == line.line &&
            index.text(index.files()[at.file].full_path) == line.file.full_path)
            break;
    }
    return place;
}

std::vector<OpId> ops_of_line(const Profile& profile, const SourceLine& line) {
    const Index& index = profile.index();
    std::vector<OpId> ops;
    for (OpId op = 0; op < index.ops().size(); ++op)
        if (copy_of_line(index, line, index.op_origins()[op].place) != no_id) ops.push_back(op);
    if (ops.empty()) require_code(*file_with_source(profile, line.file.full_path).program, line);
    return ops;
}

LineReport report_instruction(Selection& selection, Location pc) {
    return LineQuery(selection, pc).run();
}

LineReport report_line(Selection& selection, const SourceLine& line) {
    return LineQuery(selection, line).run();
}

}  // namespace cycleprof
