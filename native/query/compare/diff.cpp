#include "query/compare/diff.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "query/compare/inventory.h"
#include "query/sums.h"

namespace cycleprof {
namespace {

template <typename Item>
using Key = std::function<std::string(const Item&)>;

/// For each of `items`, its partner among `known`, or `no_id`. Each key in turn pairs those that it
/// singles out on both sides; under the last, namesakes pair in their order.
template <typename Item>
std::vector<u32> pair_up(const std::vector<Item>& known, const std::vector<Item>& items,
                         const std::vector<Key<Item>>& keys) {
    std::vector<u32> partners(items.size(), no_id);
    std::vector<bool> is_taken(known.size());
    for (const Key<Item>& key : keys) {
        std::map<std::string, std::array<std::vector<u32>, 2>> sides;
        for (u32 at = 0; at < known.size(); ++at)
            if (!is_taken[at]) sides[key(known[at])][0].push_back(at);
        for (u32 at = 0; at < items.size(); ++at)
            if (partners[at] == no_id) sides[key(items[at])][1].push_back(at);
        for (const auto& [name, side] : sides) {
            if (side[0].size() != side[1].size() || (side[0].size() > 1 && &key != &keys.back()))
                continue;
            for (size_t at = 0; at < side[0].size(); ++at)
                is_taken[partners[side[1][at]] = side[0][at]] = true;
        }
    }
    return partners;
}

u64 ticks_of(const Cost& cost) { return cost.ticks(); }

u64 ticks_of(const AccessCost& cost) { return cost.stall_cycles * ticks_per_cycle; }

u64 events_of(const Cost& cost) { return cost.micro_ops; }

u64 events_of(const AccessCost& cost) { return cost.accesses(); }

template <typename Figures>
DiffTable<Figures> table_of(std::vector<DiffRow<Figures>> rows, size_t limit) {
    using Row = DiffRow<Figures>;
    for (Row& row : rows)
        for (auto& side : row.runs)
            if (side && events_of(side->cost) == 0) side.reset();
    std::erase_if(rows, [](const Row& row) {
        return std::ranges::none_of(row.runs, [](const auto& side) { return side.has_value(); });
    });
    const auto ticks = [](const auto& side) { return side ? ticks_of(side->cost) : 0; };
    const auto weight = [&](const Row& row) {
        const auto [least, most] = std::ranges::minmax_element(row.runs, {}, ticks);
        const bool is_everywhere =
            std::ranges::all_of(row.runs, [](const auto& side) { return side.has_value(); });
        return std::tuple(ticks(*most) - ticks(*least), !is_everywhere, ticks(*most));
    };
    DiffTable<Figures> table{.row_count = rows.size()};
    for (Row& row : rows) {
        row.change_ticks = static_cast<i64>(ticks(row.runs.back()) - ticks(row.runs.front()));
        table.changed_count += std::get<0>(weight(row)) != 0 || std::get<1>(weight(row)) ? 1 : 0;
    }
    std::ranges::stable_sort(rows, std::greater{}, weight);
    keep_first(rows, limit);
    table.rows = std::move(rows);
    return table;
}

/// Each run is matched with the latest version of all that the runs before it had.
class Comparison {
public:
    explicit Comparison(size_t run_count) : run_count_(run_count) {}

    void add(const Inventory& inventory) {
        add_functions(inventory);
        add_lines(inventory);
        add_objects(inventory);
        inlined_.push_back(inventory.inlined);
        ++run_;
    }

    void finish(size_t limit, Diff& diff) {
        for (size_t at = 0; at < functions_.size(); ++at)
            for (size_t run = 0; run < run_count_; ++run)
                if (!functions_[at].runs[run] && inlined_[run].contains(known_functions_[at].name))
                    functions_[at].inlined_in.push_back(run);
        diff.functions = table_of(std::move(functions_), limit);
        diff.lines = table_of(std::move(lines_), limit);
        diff.objects = table_of(std::move(objects_), limit);
    }

private:
    using Function = Inventory::Function;
    using Body = Inventory::Body;

    struct NamedObject {
        ObjectRow row;
        std::string name;  ///< For a site that is named after its line, the row of that line.
    };

    template <typename Figures>
    u32 new_row(std::vector<DiffRow<Figures>>& rows) const {
        rows.emplace_back().runs.resize(run_count_);
        return static_cast<u32>(rows.size() - 1);
    }

    void add_functions(const Inventory& inventory) {
        const std::vector<u32> partners = pair_up<Function>(
            known_functions_, inventory.functions,
            {[](const Function& it) {
                 return it.linkage_name + " " + last_component(it.source.file);
             },
             [](const Function& it) { return it.linkage_name; },
             [](const Function& it) { return it.name + " " + last_component(it.source.file); },
             [](const Function& it) { return it.name; }});
        for (size_t at = 0; at < partners.size(); ++at) {
            const Function& function = inventory.functions[at];
            const u32 row = partners[at] == no_id ? new_row(functions_) : partners[at];
            known_functions_.resize(functions_.size());
            known_functions_[row] = function;
            if (!functions_[row].name) functions_[row].name = function.source.function;
            functions_[row].runs[run_] = {function.source, function.cost};
        }
    }

    void add_lines(const Inventory& inventory) {
        const std::vector<u32> partners =
            pair_up<Body>(known_bodies_, inventory.bodies,
                          {[](const Body& it) { return it.name + " " + it.file; },
                           [](const Body& it) { return it.name; },
                           [](const Body& it) {
                               return it.name + " " + it.file + " " + std::to_string(it.first_line);
                           },
                           [](const Body& it) { return it.name + " " + it.file; }});
        row_of_place_.clear();
        for (size_t at = 0; at < partners.size(); ++at) {
            if (partners[at] == no_id) {
                known_bodies_.emplace_back();
                versions_.emplace_back();
            }
            const size_t known = partners[at] == no_id ? known_bodies_.size() - 1 : partners[at];
            const Body& body = inventory.bodies[at];
            known_bodies_[known] = {body.name, body.file, body.first_line};
            add_version(body, inventory.elf_identity, versions_[known]);
        }
        for (const Inventory::Line& line : inventory.lineless) {
            const auto [row, added] = lineless_.try_emplace(line.source);
            if (added) row->second = new_row(lines_);
            lines_[row->second].runs[run_] = {line.source, line.cost};
        }
    }

    /// One run's lines of a function, with their rows.
    struct Version {
        u64 elf_identity;
        u32 first_line;
        std::vector<LinePrint> prints;
        std::vector<u32> rows;
    };

    void add_version(const Body& body, u64 elf_identity, std::vector<Version>& earlier) {
        Version own{elf_identity, body.first_line, {}, std::vector<u32>(body.lines.size(), no_id)};
        for (const Inventory::Line& line : body.lines) own.prints.push_back(line.print);
        for (const Version& version : earlier) {
            const std::vector<u32> pairs =
                version.elf_identity == elf_identity
                    ? pair_by_shift(version.prints, own.prints, 0)
                    : align_lines(version.prints, own.prints,
                                  i64{own.first_line} - version.first_line);
            for (size_t at = 0; at < pairs.size(); ++at) {
                const u32 row = version.rows[at];
                if (pairs[at] == no_id || own.rows[pairs[at]] != no_id || lines_[row].runs[run_])
                    continue;
                own.rows[pairs[at]] = row;
                lines_[row].runs[run_].emplace();
            }
        }
        for (size_t at = 0; at < own.rows.size(); ++at) {
            const Inventory::Line& line = body.lines[at];
            if (own.rows[at] == no_id) own.rows[at] = new_row(lines_);
            lines_[own.rows[at]].runs[run_] = {line.source, line.cost};
            row_of_place_[short_place(body.file, line.print.line)] = own.rows[at];
        }
        earlier.push_back(std::move(own));
    }

    void add_objects(const Inventory& inventory) {
        std::vector<NamedObject> objects;
        for (const ObjectRow& row : inventory.objects) {
            const auto line = row_of_place_.find(row.object.name);
            objects.push_back(
                {row, std::to_string(static_cast<int>(row.object.kind)) + " " +
                          (line == row_of_place_.end() ? row.object.name
                                                       : std::to_string(line->second))});
        }
        std::ranges::stable_sort(objects, {}, [](const NamedObject& it) { return it.row.object; });
        const auto by_file = [](const NamedObject& it) {
            return it.name + " " + last_component(it.row.object.source.file);
        };
        const auto by_function = [](const NamedObject& it) {
            return it.name + " " + it.row.object.source.function.value_or("");
        };
        const std::vector<u32> partners = pair_up<NamedObject>(
            known_objects_, objects,
            {[&](const NamedObject& it) { return by_function(it) + by_file(it); }, by_function,
             [](const NamedObject& it) { return it.name; }, by_function});
        for (size_t at = 0; at < partners.size(); ++at) {
            const ObjectName& object = objects[at].row.object;
            const u32 row = partners[at] == no_id ? new_row(objects_) : partners[at];
            known_objects_.resize(objects_.size());
            known_objects_[row] = objects[at];
            if (!objects_[row].name) objects_[row].name = object.name;
            objects_[row].kind = object.kind;
            objects_[row].runs[run_] = {object.source, objects[at].row.cost};
        }
    }

    size_t run_count_;
    size_t run_ = 0;
    std::vector<DiffRow<Cost>> functions_;
    std::vector<Function> known_functions_;
    std::vector<std::set<std::string>> inlined_;
    std::vector<DiffRow<Cost>> lines_;
    std::vector<Body> known_bodies_;
    std::vector<std::vector<Version>> versions_;
    std::map<Source, u32> lineless_;
    std::map<std::string, u32> row_of_place_;  ///< By "FILE:LINE" in the latest run.
    std::vector<DiffRow<AccessCost>> objects_;
    std::vector<NamedObject> known_objects_;
};

}  // namespace

Diff compare(const std::vector<Selection*>& selections) {
    Diff diff;
    std::vector<Inventory> inventories;
    for (Selection* selection : selections) {
        const Cost cost = total_of(selection->totals());
        diff.runs.push_back(
            {&selection->index(), selection->coverage(), selection->elapsed_ticks(), cost});
        inventories.push_back(take_inventory(selection->profile(), selection->totals()));
    }
    match(inventories, selections.front()->options().limit, diff);
    return diff;
}

void match(const std::vector<Inventory>& runs, size_t limit, Diff& diff) {
    Comparison comparison(runs.size());
    for (const Inventory& run : runs) comparison.add(run);
    comparison.finish(limit, diff);
}

}  // namespace cycleprof
