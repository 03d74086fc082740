#include "query/why/suspects.h"

#include <map>
#include <set>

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

}  // namespace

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

std::vector<Suspect> find_suspects(Selection& selection, BroadCause cause, double least) {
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
    const auto is_enough = [&](const Suspect& it) {
        return it.cycles != 0 && static_cast<double>(it.cycles) >= least;
    };
    std::vector<Suspect> suspects;
    std::map<u32, Pool> rest;
    for (auto& [key, line] : by_line) {
        const Suspect& suspect = line.suspect;
        line.suspect.line_count = 1;
        line.worst_cycles = suspect.cycles;
        if (is_enough(suspect)) {
            suspects.push_back(suspect);
        } else if (suspect.cycles != 0 && std::get<3>(key) == 0) {
            const u32 wider = cause == BroadCause::memory
                                  ? suspect.object
                                  : index.op_origins()[suspect.worst].function;
            rest.try_emplace(wider, Pool{{cause, suspect.object}}).first->second.add(line);
        }
    }
    for (const auto& [wider, group] : rest)
        if (is_enough(group.suspect)) suspects.push_back(group.suspect);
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
