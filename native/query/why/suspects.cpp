#include "query/why/suspects.h"

#include <map>
#include <set>
#include "model/branch_predictor.h"
#include "query/rows.h"

namespace cycleprof {
namespace {

struct Pool {
    Suspect suspect;
    u64 worst_cycles = 0;

    void add(const Pool& more) {
        suspect.ops.insert(suspect.ops.end(), more.suspect.ops.begin(), more.suspect.ops.end());
        suspect.cycles += more.suspect.cycles;
        suspect.line_count += more.suspect.line_count;
        if (std::pair(more.worst_cycles, ~more.suspect.worst) <
            std::pair(worst_cycles, ~suspect.worst))
            return;
        suspect.worst = more.suspect.worst;
        worst_cycles = more.worst_cycles;
    }
};

std::vector<Suspect> by_kinship(Selection& selection, BroadCause cause,
                                const std::vector<OpId>& ops) {
    std::map<Kinship, Pool> pools;
    std::map<Kinship, std::set<RowKey>> lines;
    for (const OpId op : ops) {
        const StaticOp& it = selection.index().ops()[op];
        const Cost cost = selection.totals().ops[op];
        const Kinship kinship = kinship_of(cause, it, cost);
        const u64 cycles = cycles_of(cause, it, cost);
        pools.try_emplace(kinship, Pool{{.cause = cause, .kinship = kinship}})
            .first->second.add({{cause, no_id, {op}, op, cycles}, cycles});
        lines[kinship].insert(row_key(selection.profile(), op, CodeUnit::line));
    }
    std::vector<Suspect> suspects;
    suspects.reserve(pools.size());
    for (const auto& [kinship, pool] : pools)
        suspects.emplace_back(pool.suspect).line_count = lines[kinship].size();
    return suspects;
}

}  // namespace

Kinship kinship_of(BroadCause cause, const StaticOp& op, const Cost& cost) {
    // A predictor or a cache has had no chance to learn so few.
    constexpr u64 few_runs = 8;
    if (cost.micro_ops <= few_runs) return Kinship::cold_code;
    if (cause != BroadCause::branch || op.flow == Flow::branch) return Kinship::warm_code;
    if (op.flow == Flow::ret) return Kinship::returns;
    return is_direct(op) ? Kinship::cold_code : Kinship::indirect_jumps;
}

const Figure& figure_of(BroadCause cause) {
    switch (cause) {
        case BroadCause::memory: return figure_of(Cause::memory);
        case BroadCause::branch: return figure_of(Cause::branch);
        case BroadCause::frontend: return figure_of(Cause::frontend);
        case BroadCause::core: break;
    }
    return core_figure();
}

bool is_in_loader(const Index& index, OpId op) {
    const std::vector<Module>& modules = index.analysis().modules;
    const size_t module = index.ops()[op].module;
    return module < modules.size() && modules[module].kind == Module::Kind::loader;
}

bool is_in_system_header(const Profile& profile, OpId op) {
    const Index& index = profile.index();
    const u32 place = profile.ranked_place(op);
    return place != no_id && index.files()[index.places()[place].file].is_system_header != 0;
}

bool is_users_code(const Profile& profile, OpId op) {
    const Index& index = profile.index();
    return index.op_origins()[op].place != no_id &&
           !index.modules()[index.ops()[op].module].is_system && !is_in_system_header(profile, op);
}

u64 cycles_of(BroadCause cause, const StaticOp& op, const Cost& cost) {
    switch (cause) {
        case BroadCause::memory: return cost.access.stall_cycles;
        case BroadCause::branch:
            return op.flow == Flow::next ? 0 : cost.caused - cost.access.stall_cycles;
        case BroadCause::frontend: return cost.causes[Cause::frontend];
        case BroadCause::core: break;
    }
    return cost.core_cycles();
}

namespace {

/// By object, file, line and address.
auto pools_by_line(Selection& selection, BroadCause cause) {
    const Index& index = selection.index();
    const Totals& totals = selection.totals();
    std::map<std::tuple<ObjectId, u32, u32, u64>, Pool> by_line;
    const auto add = [&](OpId op, ObjectId object, u64 cycles) {
        if (is_in_loader(index, op)) return;
        const u32 place = selection.profile().ranked_place(op);
        const u32 function = index.op_origins()[op].function;
        // Code with no line goes by its function, and with no function by its address.
        std::tuple<ObjectId, u32, u32, u64> key{object, no_id, function,
                                                function == no_id ? index.ops()[op].pc.value : 0};
        if (place != no_id)
            key = {object, index.places()[place].file, index.places()[place].line, 0};
        by_line.try_emplace(key, Pool{{cause, object}})
            .first->second.add({{cause, object, {op}, op, cycles}, cycles});
    };
    if (cause == BroadCause::memory) {
        for (const AccessTotal& total : totals.accesses)
            add(total.op, total.object, total.cost.stall_cycles);
    } else {
        for (OpId op = 0; op < totals.ops.size(); ++op)
            if (const u64 cycles = cycles_of(cause, index.ops()[op], totals.ops[op]))
                add(op, no_id, cycles);
    }
    return by_line;
}

}  // namespace

std::vector<Suspect> find_suspects(Selection& selection, BroadCause cause, double least) {
    const Index& index = selection.index();
    const auto is_enough = [&](const Suspect& it) {
        return it.cycles != 0 && static_cast<double>(it.cycles) >= least;
    };
    std::vector<Suspect> suspects;
    std::map<u32, Pool> rest;
    for (auto& [key, line] : pools_by_line(selection, cause)) {
        const Suspect& suspect = line.suspect;
        line.suspect.line_count = 1;
        line.worst_cycles = suspect.cycles;
        if (is_enough(suspect)) {
            suspects.push_back(suspect);
        } else if (suspect.cycles != 0) {
            // A function's branches have nothing in common, and code with no function has none.
            const bool has_group = cause != BroadCause::branch && std::get<3>(key) == 0;
            const u32 wider = cause == BroadCause::memory
                                  ? suspect.object
                                  : index.op_origins()[suspect.worst].function;
            rest.try_emplace(has_group ? wider : no_id, Pool{{cause, suspect.object}})
                .first->second.add(line);
        }
    }
    std::vector<OpId> thin;
    for (const auto& [wider, group] : rest) {
        if (wider != no_id && is_enough(group.suspect)) {
            suspects.push_back(group.suspect);
        } else if (cause == BroadCause::branch || cause == BroadCause::frontend) {
            thin.insert(thin.end(), group.suspect.ops.begin(), group.suspect.ops.end());
        }
    }
    std::ranges::copy_if(by_kinship(selection, cause, thin), std::back_inserter(suspects),
                         is_enough);
    return suspects;
}

std::vector<Suspect> find_microcoded_divisions(Selection& selection, double least) {
    constexpr u64 many_ops = 8;
    const Index& index = selection.index();
    const CostTable& costs = selection.totals().ops;
    std::map<Location, std::vector<OpId>> by_pc;
    for (OpId op = 0; op < costs.size(); ++op)
        if (index.ops()[op].op_class == OpClass::divide)
            by_pc[{index.ops()[op].module, index.ops()[op].pc}];
    for (OpId op = 0; op < costs.size(); ++op)
        if (const auto found = by_pc.find({index.ops()[op].module, index.ops()[op].pc});
            found != by_pc.end())
            found->second.push_back(op);
    std::vector<Suspect> suspects;
    for (const auto& [pc, ops] : by_pc) {
        Cost sum;
        for (const OpId op : ops) sum += costs[op];
        const u64 cycles = sum.base_ticks / ticks_per_cycle;
        if (cycles != 0 && sum.micro_ops >= many_ops * sum.instructions &&
            static_cast<double>(cycles) >= least)
            suspects.push_back({.cause = BroadCause::core,
                                .ops = ops,
                                .worst = ops.front(),
                                .cycles = cycles,
                                .line_count = 1,
                                .is_microcode = true});
    }
    return suspects;
}

std::vector<Suspect> find_shared_objects(Selection& selection, double share) {
    constexpr u64 fewest_fills = 32;
    std::map<ObjectId, Pool> pools;
    std::map<ObjectId, u64> shared_fills;
    u64 all_fills = 0;
    for (const auto& [op, object, cost] : selection.totals().accesses) {
        all_fills += cost.line_fills();
        const u64 fills = cost.fills[static_cast<size_t>(Fill::coherence)];
        if (fills == 0) continue;
        shared_fills[object] += fills;
        pools.try_emplace(object, Pool{{BroadCause::memory, object}})
            .first->second.add({{BroadCause::memory, object, {op}, op, cost.stall_cycles}, fills});
    }
    std::vector<Suspect> suspects;
    for (auto& [object, pool] : pools) {
        const u64 fills = shared_fills[object];
        if (fills < fewest_fills ||
            static_cast<double>(fills) < share * static_cast<double>(all_fills))
            continue;
        std::set<Source> lines;
        for (const OpId op : pool.suspect.ops) lines.insert(selection.profile().source_of(op));
        pool.suspect.line_count = lines.size();
        pool.suspect.is_found_by_fills = true;
        suspects.push_back(pool.suspect);
    }
    return suspects;
}

}  // namespace cycleprof
