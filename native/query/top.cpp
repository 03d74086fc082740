#include "query/top.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "query/calls/loops.h"
#include "query/figures.h"
#include "query/rows.h"
#include "query/sums.h"
#include "query/types.h"

namespace cycleprof {
namespace {

struct SortKey {
    std::string_view name;
    const Figure* figure = nullptr;  ///< None for executions, which a cost does not hold.

    [[nodiscard]] u64 of(const Cost& cost, u64 executions) const {
        return figure == nullptr ? executions : figure->of(cost);
    }
};

bool is_of_data(const std::string& subject) {
    return subject == "vars" || subject == "types" || subject == "fields";
}

/// The sums of cycles come first, and the first is the default.
std::vector<SortKey> keys_for(const std::string& subject) {
    const bool has_executions = !is_of_data(subject) && subject != "functions" &&
                                subject != "modules" && subject != "files";
    std::vector<SortKey> keys;
    for (const Figure& figure : all_figures()) {
        const bool fits = is_of_data(subject) ? figure.fits_objects() : figure.fits_code();
        if (fits && figure.is_in(Figure::ranking)) keys.push_back({figure.key, &figure});
        if (has_executions && figure.key == "instructions") keys.push_back({"executions"});
    }
    std::ranges::stable_partition(keys, [](const SortKey& key) {
        return key.figure != nullptr && key.figure->unit != Figure::Unit::events &&
               key.figure->group == Figure::Group::none;
    });
    if (subject == "branches") std::swap(keys[0], keys[1]);
    return keys;
}

/// The ops that make one row.
struct OpGroup {
    std::vector<OpId> ops;
    Cost cost;
    ExecutionCounter counter;
    u64 executions = 0;
};

class CodeRanking {
public:
    CodeRanking(Selection& selection, CodeUnit unit, bool branches_only)
        : profile_(selection.profile()),
          index_(selection.index()),
          totals_(selection.totals()),
          unit_(unit) {
        std::map<RowKey, size_t> positions;
        for (OpId op = 0; op < totals_.ops.size(); ++op) {
            if (branches_only && index_.ops()[op].flow == Flow::next) continue;
            const auto [entry, added] =
                positions.try_emplace(row_key(profile_, op, unit), groups_.size());
            if (added) groups_.emplace_back();
            add(groups_[entry->second], op);
        }
        std::erase_if(groups_, [](const OpGroup& group) { return group.cost.micro_ops == 0; });
        for (OpGroup& group : groups_)
            group.executions =
                unit == CodeUnit::line ? group.counter.executions() : group.cost.instructions;
    }

    void rank(const SortKey& key, size_t limit, Top& top) {
        std::ranges::stable_sort(groups_, std::greater{}, [&](const OpGroup& group) {
            return std::pair(key.of(group.cost, group.executions), group.cost.ticks());
        });
        top.row_count = groups_.size();
        keep_first(groups_, limit);

        std::vector<u32> row_of_op(totals_.ops.size(), no_id);
        for (u32 row = 0; row < groups_.size(); ++row)
            for (const OpId op : groups_[row].ops) row_of_op[op] = row;
        std::vector<std::vector<Blame>> blames(groups_.size());
        for (const Blame& blame : totals_.blames)
            if (row_of_op[blame.victim] != no_id) blames[row_of_op[blame.victim]].push_back(blame);
        for (size_t row = 0; row < groups_.size(); ++row) {
            top.code.push_back(describe(groups_[row]));
            const auto culprits = blame_rows(profile_, totals_, blames[row], BlameSide::culprits);
            if (!culprits.empty()) top.code.back().culprit = culprits.front();
        }
    }

private:
    void add(OpGroup& group, OpId op) const {
        group.ops.push_back(op);
        group.cost += totals_.ops[op];
        if (const u32 place = unit_ == CodeUnit::line ? profile_.ranked_place(op) : no_id;
            place != no_id)
            group.counter.add(index_, op, place, totals_.ops[op]);
    }

    [[nodiscard]] CodeRow describe(const OpGroup& group) const {
        if (unit_ == CodeUnit::instruction)
            return instruction_rows(profile_, totals_, group.ops).front();
        const OpId costliest =
            std::ranges::max(group.ops, {}, [&](OpId op) { return totals_.ops[op].ticks(); });
        CodeRow row{.source = profile_.source_of(costliest),
                    .cost = group.cost,
                    .module = module_name_of(index_, costliest),
                    .thread = foreign_thread(index_, costliest)};
        if (unit_ == CodeUnit::line) {
            if (row.source.line) row.executions = group.executions;
            return row;
        }
        row.source = {};
        if (unit_ == CodeUnit::module) row.name = row.module;
        if (unit_ == CodeUnit::file) {
            row.source.file = profile_.source_of(costliest).file;
            row.name = row.source.file.value_or("(no line, in " + row.module.value_or("") + ")");
        }
        const u32 id = index_.op_origins()[costliest].function;
        if (id == no_id || unit_ != CodeUnit::function) return row;
        const Function& function = index_.functions()[id];
        row.name = index_.text(function.name);
        row.symbol = index_.text(function.symbol);
        row.pc = function.start;
        u32 place = index_.op_origins()[group.ops.front()].place;
        while (place != no_id && index_.places()[place].caller != no_id)
            place = index_.places()[place].caller;
        row.source = profile_.source_of_place(place);
        row.source.function = row.name;
        return row;
    }

    const Profile& profile_;
    const Index& index_;
    const Totals& totals_;
    CodeUnit unit_;
    std::vector<OpGroup> groups_;
};

void rank_data(Selection& selection, const std::string& subject, const SortKey& key, Top& top) {
    if (subject == "vars") {
        ObjectRows rows;
        for (const AccessTotal& total : selection.totals().accesses)
            rows.add(total.object, total.cost);
        top.objects = rows.rows(selection.profile());
    } else {
        top.objects = type_rows(selection, subject == "fields");
    }
    std::ranges::stable_sort(top.objects, std::greater{},
                             [&](const ObjectRow& row) { return key.figure->of(row.cost); });
    top.row_count = top.objects.size();
    keep_first(top.objects, selection.options().limit);
}

void rank_loops(Selection& selection, const SortKey& key, Top& top) {
    top.code = measure_loops(selection);
    std::ranges::stable_sort(top.code, std::greater{}, [&](const CodeRow& row) {
        return std::pair(key.of(row.cost, *row.executions), row.cost.ticks());
    });
    top.row_count = top.code.size();
    keep_first(top.code, selection.options().limit);
}

/// An order by blame may rest on an unknown figure: the ties are broken by known ones.
void require_figure(const Index& index, const std::string& subject, const SortKey& key) {
    if (is_of_data(subject))
        require(index.analysis().tells.addresses,
                "addresses, so accesses cannot be tied to variables");
    const bool is_by_blame = key.name == (is_of_data(subject) ? "stall_cycles" : "caused_cycles");
    if (is_by_blame && subject == "branches") figure_of(Cause::branch).require_known(index);
    if (!is_by_blame && key.figure != nullptr) key.figure->require_known(index);
}

void rank_code(Selection& selection, const std::string& subject, const SortKey& key, Top& top) {
    const bool is_of_branches = subject == "branches";
    const std::optional<CodeUnit> unit =
        is_of_branches ? CodeUnit::instruction : code_unit_named(subject);
    if (!unit) {
        fail(
            "Cannot rank {}: there are lines, functions, loops, vars, types, fields, branches, "
            "insns, files and modules.",
            subject);
    }
    CodeRanking(selection, *unit, is_of_branches).rank(key, selection.options().limit, top);
}

}  // namespace

std::vector<std::string> sort_keys(const std::string& subject) {
    std::vector<std::string> names;
    for (const SortKey& key : keys_for(subject)) names.emplace_back(key.name);
    return names;
}

Top rank(Selection& selection, const std::string& subject, const std::string& sort) {
    const std::vector<SortKey> keys = keys_for(subject);
    const Abilities& tells = selection.index().analysis().tells;
    Top top{.sort = sort};
    if (sort.empty())
        top.sort = subject == "branches" && !tells.mispredicts ? "cycles" : keys.front().name;
    const auto found = std::ranges::find(keys, top.sort, &SortKey::name);
    if (found == keys.end())
        fail("Cannot sort {} by {}. The keys are {}.", subject, sort,
             fmt::join(sort_keys(subject), ", "));
    const SortKey& key = *found;
    require_figure(selection.index(), subject, key);
    if (is_of_data(subject)) {
        rank_data(selection, subject, key, top);
    } else if (subject == "loops") {
        rank_loops(selection, key, top);
    } else {
        rank_code(selection, subject, key, top);
    }
    top.coverage = selection.coverage();
    return top;
}

}  // namespace cycleprof
