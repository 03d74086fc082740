// What the analysis derives for each record, and the sums of that.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>

#include "base/types.h"
#include "index/catalog.h"
#include "trace/cause.h"
#include "trace/misses.h"
#include "trace/record.h"

namespace cycleprof {

/// Shares of a cycle are whole numbers of ticks, so that they add up exactly.
/// This is the least common multiple of 1 to 16.
inline constexpr u32 ticks_per_cycle = 720720;

/// Those that are shown as one, `core`.
inline constexpr std::array core_causes{Cause::dependency, Cause::busy_unit, Cause::issue_width,
                                        Cause::other};

/// Every cause once: `first`, then those that neither list has, then `last`.
constexpr std::array<Cause, cause_count> order_causes(std::initializer_list<Cause> first,
                                                      std::initializer_list<Cause> last) {
    std::array<Cause, cause_count> order{};
    size_t count = 0;
    for (const Cause cause : first) order.at(count++) = cause;
    for (size_t number = 0; number < cause_count; ++number)
        if (const auto cause = static_cast<Cause>(number);
            std::ranges::count(first, cause) + std::ranges::count(last, cause) == 0)
            order.at(count++) = cause;
    for (const Cause cause : last) order.at(count++) = cause;
    return order;
}

inline constexpr auto all_causes = order_causes({}, {});

template <typename Count>
struct PerCause {
    std::array<Count, cause_count> cycles{};

    Count& operator[](Cause cause) { return cycles[static_cast<size_t>(cause)]; }
    Count operator[](Cause cause) const { return cycles[static_cast<size_t>(cause)]; }
    friend bool operator==(const PerCause&, const PerCause&) = default;
};

/// The cycles charged to one record.
struct Charge {
    u32 share = 0;  ///< Ticks of the cycle in which it committed.
    u32 stall = 0;  ///< Cycles in which nothing committed. `causes` add up to this.
    PerCause<u32> causes;
    u32 caused = 0;  ///< `memory` or `branch` cycles of any record that are blamed on this one.
    OpId blamed_load = no_id;
    ObjectId blamed_object = no_id;
    /// For its `branch` cycles, less `own_redirect`: those after its own mispredict.
    OpId blamed_branch = no_id;
    u32 own_redirect = 0;
    u32 weight = 1;  ///< Of its window: how many times the record counts in a total.

    [[nodiscard]] u64 ticks() const { return share + u64{stall} * ticks_per_cycle; }

    friend bool operator==(const Charge&, const Charge&) = default;
};

enum class Fill : u8 { none, compulsory, capacity, conflict, coherence };
inline constexpr size_t fill_kind_count = 5;

/// What one access met in memory.
struct AccessOutcome {
    u64 offset = 0;  ///< In its object; for the heap, in its block.
    ObjectId object = no_id;
    ObjectId evicted = no_id;     ///< The object whose line its fill threw out.
    ObjectId evicted_by = no_id;  ///< The object that had thrown out the line that it fills.
    Fill fill = Fill::none;
    bool missed = false;
    Misses modelled;  ///< Beyond the first level.

    friend bool operator==(const AccessOutcome&, const AccessOutcome&) = default;
};

struct AccessCost {
    u64 loads = 0;
    u64 stores = 0;
    u64 atomics = 0;
    u64 load_misses = 0;
    u64 stall_cycles = 0;                      ///< Blamed on these loads.
    std::array<u64, fill_kind_count> fills{};  ///< By `Fill`; nothing counts under `none`.
    u64 l2_misses = 0;
    u64 l3_misses = 0;
    u64 tlb_misses = 0;

    void add(Access access, const AccessOutcome& outcome, const Charge& charge) {
        const u64 weight = charge.weight;
        loads += access == Access::load ? weight : 0;
        stores += access == Access::store ? weight : 0;
        atomics += access == Access::atomic ? weight : 0;
        load_misses += outcome.missed ? weight : 0;
        stall_cycles += charge.caused * weight;
        fills[static_cast<size_t>(outcome.fill)] += outcome.fill == Fill::none ? 0 : weight;
        if (outcome.modelled.kinds != 0) add(outcome.modelled, weight);
    }
    void add(Misses misses, u64 weight) {
        l2_misses += misses.has(Misses::l2) ? weight : 0;
        l3_misses += misses.has(Misses::l3) ? weight : 0;
        tlb_misses += misses.has(Misses::tlb) ? weight : 0;
    }
    AccessCost& operator+=(const AccessCost& other);
    [[nodiscard]] u64 accesses() const { return loads + stores + atomics; }
    [[nodiscard]] u64 line_fills() const { return fills[1] + fills[2] + fills[3] + fills[4]; }
};

/// A cost without its accesses.
struct CodeCost {
    u64 base_ticks = 0;
    u64 stall = 0;
    PerCause<u64> causes;
    u64 caused = 0;
    u64 micro_ops = 0;
    u64 instructions = 0;
    u64 mispredicts = 0;
    u64 flops = 0;

    CodeCost& operator+=(const CodeCost& other);
    [[nodiscard]] u64 core_cycles() const {
        u64 sum = 0;
        for (const Cause cause : core_causes) sum += causes[cause];
        return sum;
    }
    [[nodiscard]] u64 ticks() const { return base_ticks + stall * ticks_per_cycle; }
};

struct Cost : CodeCost {
    AccessCost access;

    Cost& operator+=(const Cost& other);
};

/// These are made of `u64` counts alone, so they are summed and stored word by word, and a new
/// member needs no more code for that. query/figures.cpp says what is shown of them.
template <typename T>
concept AnyCost = std::same_as<T, Cost> || std::same_as<T, CodeCost> || std::same_as<T, AccessCost>;

template <AnyCost T>
using CostWords = std::array<u64, sizeof(T) / sizeof(u64)>;

template <AnyCost T>
CostWords<T> words_of(const T& counts) {
    static_assert(std::has_unique_object_representations_v<T>);
    return std::bit_cast<CostWords<T>>(counts);
}

/// Adds one timed record to a cost.
inline void add_record(CodeCost& cost, const StaticOp& op, const Record& record,
                       const Charge& charge) {
    const u64 weight = charge.weight;
    cost.base_ticks += charge.share * weight;
    cost.caused += charge.caused * weight;
    cost.micro_ops += weight;
    cost.instructions += op.micro_op == 0 ? weight : 0;
    cost.mispredicts += record.is(Record::mispredicted) ? weight : 0;
    cost.flops += op.flops * weight;

    if (charge.stall == 0) return;
    cost.stall += charge.stall * weight;
    for (size_t cause = 0; cause < cause_count; ++cause)
        cost.causes.cycles[cause] += charge.causes.cycles[cause] * weight;
}

inline void add_record(Cost& cost, const StaticOp& op, const Record& record, const Charge& charge,
                       const AccessOutcome& outcome) {
    add_record(cost, op, record, charge);
    if (op.access != Access::none) cost.access.add(op.access, outcome, charge);
}

/// One op's accesses to one object.
struct AccessTotal {
    OpId op = 0;
    ObjectId object = 0;
    AccessCost cost;
};

/// Cycles that one op lost to one load and its object, or to one branch.
struct Blame {
    OpId victim = 0;
    OpId culprit = 0;
    ObjectId object = no_id;
    u32 is_branch = 0;
    u64 cycles = 0;
};

}  // namespace cycleprof
