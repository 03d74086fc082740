// Reports on a line, an instruction and a function.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "query/line.h"
#include "query/locations.h"
#include "query/rows.h"
#include "samples/query/breakdown.h"
#include "samples/query/queries.h"

namespace cycleprof {
namespace {

/// Gathers the samples at some ops, and those in all that they call.
class CodeQuery {
public:
    CodeQuery(SampleSelection& selection, std::vector<bool> ops)
        : own(selection),
          beneath(selection.run().tables().stacks.size()),
          selection_(selection),
          ops_(std::move(ops)) {
        const SampledRun& run = selection.run();
        const std::vector<bool> passes = stacks_through(run, ops_);
        selection.scan([&](const Sample& sample, const Tally& tally) {
            if (!passes[sample.stack]) return;
            inclusive_ += tally;
            beneath[sample.stack] += tally;
            if (ops_[run.op_of(sample.stack)]) own.add(sample, tally);
        });
    }

    [[nodiscard]] bool has(OpId op) const { return ops_[op]; }

    /// Of its own samples.
    [[nodiscard]] Tally sum_where(const std::function<bool(OpId)>& counts) const {
        Tally sum;
        for (u32 stack = 0; stack < beneath.size(); ++stack)
            if (own.by_stack()[stack].samples != 0 && counts(selection_.run().op_of(stack)))
                sum += own.by_stack()[stack];
        return sum;
    }

    /// It is said to be in the module of its first op.
    [[nodiscard]] SampleReport report(SampleRow subject) const {
        const SampledRun& run = selection_.run();
        if (const auto first = std::ranges::find(ops_, true); first != ops_.end())
            subject.module = module_name_of(run.index(), static_cast<OpId>(first - ops_.begin()));
        if (selection_.has(SampledEvent::has_stacks)) subject.inclusive = inclusive_;
        SampleReport report = own.report(std::move(subject));
        report.tables["insns"] = own.code(CodeUnit::instruction);
        report.parts["self"] = own.total();
        return report;
    }

    Breakdown own;
    std::vector<Tally> beneath;  ///< By stack, for those that pass through the ops.

private:
    SampleSelection& selection_;
    std::vector<bool> ops_;
    Tally inclusive_;
};

std::vector<bool> marks_of(const Index& index, const std::vector<OpId>& ops) {
    std::vector<bool> marks(index.ops().size());
    for (const OpId op : ops) marks[op] = true;
    return marks;
}

class FunctionQuery {
public:
    FunctionQuery(SampleSelection& selection, const FunctionChoice& function)
        : run_(selection.run()),
          index_(run_.index()),
          routines_(function.routines.begin(), function.routines.end()),
          code_(selection, own_ops()) {
        SampleRow subject{.name = function.name};
        if (!function.routines.empty())
            subject.source = source_of_routine(index_, function.routines.front());
        subject.source.function = function.name;
        report = code_.report(subject);
        report.parts["inlined"] = code_.sum_where([&](OpId op) {
            const u32 place = own_place(op);
            return place != no_id && place != index_.op_origins()[op].place;
        });
        report.tables["lines"] = lines();
        if (selection.has(SampledEvent::has_stacks)) add_neighbours();
    }

    SampleReport report;

private:
    /// The innermost of the op's places that is in the function.
    [[nodiscard]] u32 own_place(OpId op) const {
        u32 place = index_.op_origins()[op].place;
        while (place != no_id && !routines_.contains(index_.places()[place].routine))
            place = index_.places()[place].caller;
        return place;
    }

    [[nodiscard]] std::vector<bool> own_ops() const {
        std::vector<bool> marks(index_.ops().size());
        for (OpId op = 0; op < marks.size(); ++op)
            marks[op] =
                own_place(op) != no_id ||
                routines_.contains(index_.functions()[index_.op_origins()[op].function].routine);
        return marks;
    }

    static SampleTable table_of(const std::map<Source, Tally>& sums) {
        std::vector<SampleRow> rows;
        rows.reserve(sums.size());
        for (const auto& [source, tally] : sums) rows.push_back({.tally = tally, .source = source});
        return ranked(std::move(rows), 0);
    }

    [[nodiscard]] SampleTable lines() const {
        std::map<Source, Tally> sums;
        const std::span<const Tally> own = code_.own.by_stack();
        for (u32 stack = 0; stack < own.size(); ++stack) {
            if (own[stack].samples == 0) continue;
            Source source = run_.profile().source_of_place(own_place(run_.op_of(stack)));
            source.function = report.subject.name;
            sums[source] += own[stack];
        }
        return table_of(sums);
    }

    /// Where the function was called from, given its outermost frame.
    [[nodiscard]] Source caller_of(u32 frame) const {
        u32 outer = no_id;
        for (u32 place = own_place(run_.op_of(frame)); place != no_id;
             place = index_.places()[place].caller)
            if (routines_.contains(index_.places()[place].routine))
                outer = index_.places()[place].caller;
        if (outer != no_id) return run_.profile().source_of_place(outer);
        const u32 caller = run_.tables().stacks[frame].caller;
        return caller == no_id ? Source{} : run_.profile().source_of(run_.op_of(caller));
    }

    /// In a recursion, the caller is that of the outermost call and the callee that of the
    /// innermost, so that each sample counts once.
    void add_neighbours() {
        std::map<Source, Tally> callers;
        std::map<Source, Tally> callees;
        for (u32 stack = 0; stack < code_.beneath.size(); ++stack) {
            const Tally& tally = code_.beneath[stack];
            if (tally.samples == 0) continue;
            u32 outermost = no_id;
            u32 callee = no_id;
            for (u32 frame = stack; frame != no_id; frame = run_.tables().stacks[frame].caller) {
                if (code_.has(run_.op_of(frame))) outermost = frame;
                if (outermost == no_id) callee = frame;
            }
            callers[caller_of(outermost)] += tally;
            if (callee != no_id) callees[run_.function_row(run_.op_of(callee)).source] += tally;
        }
        report.tables["callers"] = table_of(callers);
        report.tables["callees"] = table_of(callees);
    }

    const SampledRun& run_;
    const Index& index_;
    std::set<u32> routines_;
    CodeQuery code_;
};

}  // namespace

SampleReport sampled_line(SampleSelection& selection, const SourceLine& line) {
    if (is_users_line(selection.run().profile(), line)) selection.charge_callers();
    const SampledRun& run = selection.run();
    const Index& index = run.index();
    const std::vector<OpId> ops = ops_of_line(run.profile(), line);
    const CodeQuery code(selection, marks_of(index, ops));
    const auto copy_at = [&](OpId op) {
        return copy_of_line(index, line, index.op_origins()[op].place);
    };
    SampleRow subject{.source = {line.file.path, line.line}};
    if (!ops.empty()) subject.source = run.profile().source_of_place(copy_at(ops.front()));
    SampleReport report = code.report(subject);
    report.parts["self"] =
        code.sum_where([&](OpId op) { return copy_at(op) == index.op_origins()[op].place; });
    return report;
}

SampleReport sampled_instruction(SampleSelection& selection, Location pc) {
    const SampledRun& run = selection.run();
    const std::vector<OpId> ops = ops_in(run.index(), {pc.module, {pc.address, 1}});
    if (ops.empty()) fail("No sample is at {:#x}.", pc.address.value);
    return CodeQuery(selection, marks_of(run.index(), ops))
        .report(run.instruction_row(ops.front()));
}

SampleReport sampled_function(SampleSelection& selection, const FunctionChoice& function) {
    return FunctionQuery(selection, function).report;
}

}  // namespace cycleprof
