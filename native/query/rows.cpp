#include "query/rows.h"

#include <fmt/format.h>
#include <algorithm>
#include <tuple>

#include "base/hash.h"

namespace cycleprof {
namespace {

/// A blame is stored under the index's own object. A range that the user has named since takes it
/// over if most of that load's stall is there.
ObjectId blamed_object(const Profile& profile, const Totals& totals, const Blame& blame) {
    if (profile.user_ranges().empty()) return blame.object;
    const AccessTotal* worst = nullptr;
    for (const AccessTotal& total : totals.accesses) {
        const bool is_candidate =
            total.op == blame.culprit &&
            (total.object == blame.object || profile.is_user_range(total.object));
        if (is_candidate &&
            (worst == nullptr || total.cost.stall_cycles > worst->cost.stall_cycles))
            worst = &total;
    }
    return worst == nullptr ? blame.object : worst->object;
}

}  // namespace

std::optional<CodeUnit> code_unit_named(std::string_view subject) {
    if (subject == "insns") return CodeUnit::instruction;
    if (subject == "lines") return CodeUnit::line;
    if (subject == "functions") return CodeUnit::function;
    if (subject == "files") return CodeUnit::file;
    if (subject == "modules") return CodeUnit::module;
    return std::nullopt;
}

RowKey row_key(const Profile& profile, OpId op, CodeUnit unit) {
    const Index& index = profile.index();
    const u32 module = index.ops()[op].module;
    if (unit == CodeUnit::module) return {std::nullopt, 0, module};
    const std::optional<u32> thread = foreign_thread(index, op);
    // The user's process has one address space. Samples keep each other file's own addresses.
    if (unit == CodeUnit::instruction)
        return {thread, thread || index.is_own(module) ? no_id : module, index.ops()[op].pc.value};
    const u32 place = unit == CodeUnit::function ? no_id : profile.ranked_place(op);
    if (unit == CodeUnit::file)
        return {thread, place == no_id ? no_id : index.places()[place].file,
                place == no_id ? module : 0};
    if (place == no_id) return {thread, no_id, pair_key(module, index.op_origins()[op].function)};
    return {thread, index.places()[place].file, index.places()[place].line};
}

std::vector<ObjectRow> ObjectRows::rows(const Profile& profile) const {
    std::map<ObjectName, ObjectRow> merged;
    std::vector<ObjectRow> rows;
    for (const auto& [id, cost] : costs_) {
        ObjectRow row{profile.name_of(id), cost};
        if (profile.is_user_range(id)) {
            row.size = profile.user_ranges()[id - profile.index().objects().size()].range.size;
            rows.push_back(row);
            continue;
        }
        const Object& object = profile.index().objects()[id];
        if (object.size != 0) row.size = object.size;
        if (object.kind != ObjectKind::heap) {
            rows.push_back(row);
            continue;
        }
        ObjectRow& site = merged.try_emplace(row.object, ObjectRow{row.object}).first->second;
        site.cost += cost;
        site.size = std::max(site.size, row.size);
        site.blocks = site.blocks.value_or(0) + object.blocks;
    }
    for (const auto& [name, row] : merged) rows.push_back(row);
    std::ranges::stable_sort(rows, std::greater{}, [](const ObjectRow& row) {
        return std::tuple(row.cost.stall_cycles, row.cost.load_misses, row.cost.accesses());
    });
    return rows;
}

std::vector<BlameRow> blame_rows(const Profile& profile, const Totals& totals,
                                 const std::vector<Blame>& blames, BlameSide side) {
    using Key = std::tuple<Source, Cause, std::optional<std::string>>;
    std::map<Key, std::map<Address, u64>> by_line;
    for (const Blame& blame : blames) {
        const OpId op = side == BlameSide::culprits ? blame.culprit : blame.victim;
        std::optional<std::string> object;
        if (blame.object != no_id)
            object = profile.name_of(blamed_object(profile, totals, blame)).name;
        const Cause cause = blame.is_branch != 0 ? Cause::branch : Cause::memory;
        by_line[{profile.source_of(op), cause, object}][profile.index().ops()[op].pc] +=
            blame.cycles;
    }
    std::vector<BlameRow> rows;
    for (const auto& [key, by_pc] : by_line) {
        const auto worst =
            std::ranges::max_element(by_pc, {}, [](const auto& it) { return it.second; });
        BlameRow row{std::get<0>(key), std::get<1>(key), std::get<2>(key), worst->first};
        for (const auto& [pc, cycles] : by_pc) row.cycles += cycles;
        rows.push_back(row);
    }
    std::ranges::stable_sort(rows, std::greater{}, &BlameRow::cycles);
    return rows;
}

void ExecutionCounter::add(const Index& index, OpId op, u32 place, const Cost& cost) {
    const u64 in_whole_run = index.totals().ops[op].instructions;
    if (in_whole_run == 0) return;
    Candidate& candidate = copies_[place][index.ops()[op].pc];
    candidate.is_own = index.op_origins()[op].place == place;
    candidate.in_whole_run += in_whole_run;
    candidate.count += cost.instructions;
    candidate.first = std::min(candidate.first, op);
}

/// A loop in an inlined callee does not run the line that calls it any more often.
const ExecutionCounter::Candidates::value_type& ExecutionCounter::anchor_among(
    const Candidates& all) {
    return *std::ranges::max_element(all, {}, [](const auto& it) {
        return std::tuple(it.second.is_own, it.second.in_whole_run, ~it.second.first);
    });
}

u64 ExecutionCounter::executions() const {
    u64 sum = 0;
    for (const auto& [copy, candidates] : copies_) sum += anchor_among(candidates).second.count;
    return sum;
}

std::map<u32, Address> ExecutionCounter::anchors() const {
    std::map<u32, Address> pcs;
    for (const auto& [copy, candidates] : copies_)
        pcs.emplace(copy, anchor_among(candidates).first);
    return pcs;
}

std::vector<CodeRow> instruction_rows(const Profile& profile, const Totals& totals,
                                      const std::vector<OpId>& ops) {
    std::map<std::pair<std::optional<u32>, Address>, CodeRow> by_pc;
    for (const OpId id : ops) {
        if (totals.ops[id].micro_ops == 0) continue;
        const StaticOp& op = profile.index().ops()[id];
        const std::optional<u32> thread = foreign_thread(profile.index(), id);
        const auto [entry, added] = by_pc.try_emplace({thread, op.pc});
        if (added) {
            entry->second = {.source = profile.source_of(id),
                             .pc = op.pc,
                             .name = std::string(op.mnemonic()),
                             .module = module_name_of(profile.index(), id),
                             .thread = thread};
        }
        entry->second.is_branch |= op.flow != Flow::next;
        entry->second.cost += totals.ops[id];
        entry->second.executions = entry->second.cost.instructions;
    }
    std::vector<CodeRow> rows;
    rows.reserve(by_pc.size());
    for (auto& [pc, row] : by_pc) rows.push_back(std::move(row));
    return rows;
}

std::optional<u32> foreign_thread(const Index& index, OpId op) {
    const u32 module = index.ops()[op].module;
    const u32 thread = index.first_thread_with(module);
    return index.is_own(module) || thread == no_id
               ? std::nullopt
               : std::optional(index.trace().threads[thread].id);
}

}  // namespace cycleprof
