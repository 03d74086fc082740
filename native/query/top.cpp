#include "query/top.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "query/calls/loops.h"
#include "query/rows.h"
#include "query/sums.h"

namespace cycleprof {
namespace {

struct SortKey {
    std::string_view name;
    u64 (*of)(const Cost& cost, u64 executions);
    bool fits_objects = false;
};

constexpr auto all_sort_keys = std::to_array<SortKey>({
    {"cycles", [](const Cost& cost, u64) { return cost.ticks(); }},
    {"caused_cycles", [](const Cost& cost, u64) { return cost.caused; }},
    {"stall_cycles", [](const Cost& cost, u64) { return cost.stall; }, true},
    {"instructions", [](const Cost& cost, u64) { return cost.instructions; }},
    {"executions", [](const Cost&, u64 executions) { return executions; }},
    {"accesses", [](const Cost& cost, u64) { return cost.access.accesses(); }, true},
    {"loads", [](const Cost& cost, u64) { return cost.access.loads; }, true},
    {"stores", [](const Cost& cost, u64) { return cost.access.stores; }, true},
    {"load_misses", [](const Cost& cost, u64) { return cost.access.load_misses; }, true},
    {"line_fills", [](const Cost& cost, u64) { return cost.access.line_fills(); }, true},
    {"mispredicts", [](const Cost& cost, u64) { return cost.mispredicts; }},
    {"flops", [](const Cost& cost, u64) { return cost.flops; }},
    {"base", [](const Cost& cost, u64) { return cost.base_ticks; }},
    {"memory", [](const Cost& cost, u64) { return cost.causes[Cause::memory]; }},
    {"branch", [](const Cost& cost, u64) { return cost.causes[Cause::branch]; }},
    {"frontend", [](const Cost& cost, u64) { return cost.causes[Cause::frontend]; }},
    {"core", [](const Cost& cost, u64) { return cost.core_cycles(); }},
});

/// The ops that make one row.
struct OpGroup {
    std::vector<OpId> ops;
    Cost cost;
    ExecutionCounter counter;
    u64 executions = 0;
};

enum class Subject : u8 { lines, functions, insns, branches, modules };

class CodeRanking {
public:
    CodeRanking(Selection& selection, Subject subject)
        : profile_(selection.profile()),
          index_(selection.index()),
          totals_(selection.totals()),
          subject_(subject) {
        std::map<Key, size_t> positions;
        for (OpId op = 0; op < totals_.ops.size(); ++op) {
            if (!belongs(index_.ops()[op])) continue;
            const auto [entry, added] = positions.try_emplace(key_of(op), groups_.size());
            if (added) groups_.emplace_back();
            add(groups_[entry->second], op);
        }
        std::erase_if(groups_, [](const OpGroup& group) { return group.cost.micro_ops == 0; });
        for (OpGroup& group : groups_)
            group.executions =
                subject == Subject::lines ? group.counter.executions() : group.cost.instructions;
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
    using Key = std::tuple<std::optional<u32>, u32, u64>;

    [[nodiscard]] bool belongs(const StaticOp& op) const {
        return subject_ != Subject::branches || op.flow != Flow::next;
    }

    [[nodiscard]] Key key_of(OpId op) const {
        if (subject_ == Subject::modules) return {std::nullopt, 0, index_.ops()[op].module};
        const std::optional<u32> thread = foreign_thread(index_, op);
        if (subject_ == Subject::insns || subject_ == Subject::branches)
            return {thread, 0, index_.ops()[op].pc.value};
        const u32 place = subject_ == Subject::lines ? profile_.ranked_place(op) : no_id;
        if (place == no_id)
            return {thread, no_id,
                    pair_key(index_.ops()[op].module, index_.op_origins()[op].function)};
        return {thread, index_.places()[place].file, index_.places()[place].line};
    }

    void add(OpGroup& group, OpId op) const {
        group.ops.push_back(op);
        group.cost += totals_.ops[op];
        if (const u32 place = subject_ == Subject::lines ? profile_.ranked_place(op) : no_id;
            place != no_id)
            group.counter.add(index_, op, place, totals_.ops[op]);
    }

    [[nodiscard]] CodeRow describe(const OpGroup& group) const {
        if (subject_ == Subject::insns || subject_ == Subject::branches)
            return instruction_rows(profile_, totals_, group.ops).front();
        const OpId costliest =
            std::ranges::max(group.ops, {}, [&](OpId op) { return totals_.ops[op].ticks(); });
        CodeRow row{.source = profile_.source_of(costliest),
                    .cost = group.cost,
                    .module = module_name_of(index_, costliest),
                    .thread = foreign_thread(index_, costliest)};
        if (subject_ == Subject::lines) {
            if (row.source.line) row.executions = group.executions;
            return row;
        }
        row.source = {};
        if (subject_ == Subject::modules) row.name = row.module;
        const u32 id = index_.op_origins()[costliest].function;
        if (id == no_id || subject_ == Subject::modules) return row;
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
    Subject subject_;
    std::vector<OpGroup> groups_;
};

void rank_objects(Selection& selection, const SortKey& key, Top& top) {
    ObjectRows rows;
    for (const AccessTotal& total : selection.totals().accesses) rows.add(total.object, total.cost);
    top.objects = rows.rows(selection.profile());
    std::ranges::stable_sort(top.objects, std::greater{}, [&](const ObjectRow& row) {
        return key.of({.stall = row.cost.stall_cycles, .access = row.cost}, 0);
    });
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

/// A default order may rest on an unknown figure: the ties are broken by known ones.
void require_figure(const Abilities& tells, const std::string& subject, const std::string& sort) {
    if (subject == "vars")
        require(tells.addresses, "addresses, so accesses cannot be tied to variables");
    if (sort == "loads" || sort == "stores" || sort == "accesses")
        require(tells.accesses, "loads and stores");
    if (sort == "load_misses" || sort == "memory") require(tells.misses, "cache misses");
    if (sort == "mispredicts" || sort == "branch" ||
        (subject == "branches" && sort == "caused_cycles"))
        require(tells.mispredicts, "mispredicts");
    if (sort == "flops") require(tells.flops, "FLOP counts");
    if (sort == "frontend") require(tells.stages, "pipeline stages");
}

Subject subject_named(const std::string& name) {
    if (name == "lines") return Subject::lines;
    if (name == "functions") return Subject::functions;
    if (name == "modules") return Subject::modules;
    if (name == "insns") return Subject::insns;
    if (name == "branches") return Subject::branches;
    fail("Cannot rank {}: there are lines, functions, loops, vars, branches, insns and modules.",
         name);
}

}  // namespace

std::vector<std::string> sort_keys(const std::string& subject) {
    std::vector<std::string> names;
    for (const SortKey& key : all_sort_keys) {
        const bool fits = subject == "vars" ? key.fits_objects
                                            : (subject != "functions" && subject != "modules") ||
                                                  key.name != "executions";
        if (fits) names.emplace_back(key.name);
    }
    if (subject == "branches") std::swap(names[0], names[1]);
    return names;
}

Top rank(Selection& selection, const std::string& subject, const std::string& sort) {
    const std::vector<std::string> keys = sort_keys(subject);
    const Abilities& tells = selection.index().analysis().tells;
    Top top{.sort = !sort.empty()                                 ? sort
                    : subject == "branches" && !tells.mispredicts ? "cycles"
                                                                  : keys.front()};
    if (std::ranges::find(keys, top.sort) == keys.end())
        fail("Cannot sort {} by {}. The keys are {}.", subject, sort, fmt::join(keys, ", "));
    if (top.sort == "line_fills" && !selection.index().machine().l1d)
        fail("Line fills are unknown without the cache's geometry: see prof-summary.");
    require_figure(tells, subject, top.sort);
    const SortKey& key = *std::ranges::find(all_sort_keys, top.sort, &SortKey::name);
    if (subject == "vars") {
        rank_objects(selection, key, top);
    } else if (subject == "loops") {
        rank_loops(selection, key, top);
    } else {
        CodeRanking(selection, subject_named(subject)).rank(key, selection.options().limit, top);
    }
    top.coverage = selection.coverage();
    return top;
}

}  // namespace cycleprof
