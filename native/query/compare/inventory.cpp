#include "query/compare/inventory.h"

#include <algorithm>

#include "base/checksum.h"
#include "query/calls/routines.h"
#include "query/names.h"
#include "query/rows.h"

namespace cycleprof {
namespace {

void list_functions(const Profile& profile, const CostTable& costs, Inventory& inventory) {
    const Index& index = profile.index();
    std::map<u32, Cost> by_routine;
    for (OpId op = 0; op < costs.size(); ++op) {
        const u32 function = index.op_origins()[op].function;
        if (costs[op].micro_ops != 0)
            by_routine[function == no_id ? no_id : index.functions()[function].routine] +=
                costs[op];
    }
    for (const auto& [id, cost] : by_routine) {
        const Source source = source_of_routine(index, id);
        inventory.functions.push_back(
            {plain_function_name(source.function.value_or("")),
             id == no_id ? "" : index.text(index.routines()[id].linkage_name), source, cost});
    }
    for (const Place& place : index.places())
        if (place.caller != no_id) inventory.inlined.insert(index.text(place.function));
}

/// All lines that ever ran, selected or not, since each helps to place its neighbours.
void list_lines(const Profile& profile, const CostTable& costs, Inventory& inventory) {
    struct Sums {
        u32 place = no_id;
        Inventory::Line line;
        ExecutionCounter counter;
    };

    const Index& index = profile.index();
    std::map<std::pair<u32, u32>, Sums> by_line;
    std::map<Source, Cost> lineless;
    for (OpId op = 0; op < costs.size(); ++op) {
        const u32 id = profile.ranked_place(op);
        if (id == no_id) {
            Source source = profile.source_of(op);
            if (index.analysis().elf_identity == 0) source.pc = index.ops()[op].pc;
            lineless[source] += costs[op];
            continue;
        }
        const Place& place = index.places()[id];
        Sums& sums = by_line[{place.file, place.line}];
        sums.place = std::min(sums.place, id);
        sums.line.cost += costs[op];
        sums.line.print.columns |= place.columns;
        sums.line.print.mnemonics += checksum(index.ops()[op].mnemonic());
        if (op < index.totals().ops.size()) sums.counter.add(index, op, id, index.totals().ops[op]);
    }
    for (const auto& [source, cost] : lineless) inventory.lineless.push_back({source, {}, cost});
    std::map<std::tuple<u32, u32, std::string>, size_t> bodies;
    for (auto& [where, sums] : by_line) {
        const Place& place = index.places()[sums.place];
        sums.line.source = profile.source_of_place(sums.place);
        sums.line.print.line = place.line;
        sums.line.print.executions = sums.counter.executions();
        const Routine routine =
            place.routine == no_id ? Routine{} : index.routines()[place.routine];
        const u32 first_line = routine.file == place.file ? routine.line : 0;
        const std::string name = without_template_arguments(index.text(routine.name));
        const auto [body, added] =
            bodies.try_emplace({place.file, first_line, name}, bodies.size());
        if (added)
            inventory.bodies.push_back({name, last_component(sums.line.source.file), first_line});
        inventory.bodies[body->second].lines.push_back(std::move(sums.line));
    }
}

}  // namespace

std::string last_component(const std::optional<std::string>& path) {
    return Path(path.value_or("")).filename().string();
}

Inventory take_inventory(const Profile& profile, const Totals& selected) {
    Inventory inventory{profile.index().analysis().elf_identity};
    list_functions(profile, selected.ops, inventory);
    list_lines(profile, selected.ops, inventory);
    ObjectRows objects;
    for (const AccessTotal& total : selected.accesses) objects.add(total.object, total.cost);
    inventory.objects = objects.rows(profile);
    return inventory;
}

}  // namespace cycleprof
