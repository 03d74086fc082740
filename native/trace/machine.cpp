#include "trace/machine.h"

#include <algorithm>
#include <bit>

namespace cycleprof {
namespace {

constexpr u32 largest_queue = 1 << 14;
constexpr u32 longest_stage = 1 << 10;

bool is_size(u32 size) { return size >= 1 && size <= largest_queue; }

bool is_plausible(const Cache& cache) {
    return std::has_single_bit(cache.line_size) && cache.line_size >= 8 && cache.line_size <= 512 &&
           cache.sets >= 1 && is_size(cache.ways) && u64{cache.sets} * cache.ways <= 1 << 24 &&
           cache.outstanding_misses <= largest_queue &&
           u64{cache.misses_per_set} * cache.sets <= 1 << 24 && is_size(cache.prefetcher.entries) &&
           cache.prefetcher.degree <= 64;
}

bool is_plausible(const Core& core) {
    const auto sizes = {core.fetch_width,       core.reorder_buffer, core.load_queue,
                        core.store_queue,       core.commit_width,   core.spare_registers[0],
                        core.spare_registers[1]};
    const auto stages = {core.fetch_latency, core.rename_latency, core.dispatch_latency,
                         core.redirect_latency, core.retire_latency};
    const auto scheduler_fits = [](const Scheduler& scheduler) {
        return is_size(scheduler.window) && is_size(scheduler.issue_width) &&
               std::max(scheduler.issue_latency, scheduler.commit_latency) <= longest_stage;
    };
    const auto unit_fits = [&](const ExecutionUnit& unit) {
        return is_size(unit.ports) && unit.scheduler < core.schedulers.size() &&
               std::ranges::all_of(unit.classes, [](OpClass it) { return it <= last_op_class; });
    };
    return std::ranges::all_of(sizes, is_size) && std::ranges::max(stages) <= longest_stage &&
           !core.schedulers.empty() && std::ranges::all_of(core.schedulers, scheduler_fits) &&
           std::ranges::all_of(core.units, unit_fits) &&
           std::ranges::max(core.latencies) <= longest_stage && core.fetch_queue <= longest_stage;
}

bool is_plausible(const MainMemory& memory) {
    return !memory.dram || (is_size(memory.dram->banks) && memory.dram->row_size != 0);
}

bool is_plausible(const Tlb& tlb) {
    return is_size(tlb.entries) && is_size(tlb.ways) && tlb.entries % tlb.ways == 0 &&
           std::has_single_bit(tlb.page_size);
}

bool is_plausible(const Predictor& it) {
    constexpr u32 most_entries = 1 << 22;
    return it.index_bits >= 4 && it.index_bits <= 22 && it.local_bits >= 1 && it.local_bits <= 16 &&
           it.history_bits <= 1000 && is_size(it.btb_ways) && it.btb_entries >= it.btb_ways &&
           it.btb_entries <= most_entries && it.indirect_entries <= most_entries &&
           it.return_stack <= largest_queue && it.kind <= Predictor::Kind::tage;
}

}  // namespace

std::string Machine::served_by(u32 access_latency) const {
    if (access_latency <= hit_latency()) return "L1";
    if (levels.size() < 2) return "beyond L1";
    if (access_latency >= levels.back().latency) return levels.back().name;
    const auto level = std::ranges::find(levels, access_latency, &MemoryLevel::latency);
    return level == levels.end() ? "in flight" : level->name;
}

std::string Machine::served_by(const StaticOp& op, const Timing& timing) const {
    switch (timing.supplier) {
        case Supplier::store_queue: return "store queue";
        case Supplier::l1: return "L1";
        case Supplier::beyond_l1: return "beyond L1";
        case Supplier::in_flight: return "in flight";
        case Supplier::l2: return "L2";
        case Supplier::l3: return "L3";
        case Supplier::memory: return "memory";
        case Supplier::other_cache: return "other L1";
        default: break;
    }
    if (!timing.is(Timing::has_latency)) return "";
    return served_by(access_latency(op.op_class, timing.latency));
}

bool Machine::is_plausible() const {
    const auto all_fit = [](const auto&... part) {
        return ((!part || cycleprof::is_plausible(*part)) && ...);
    };
    return all_fit(l1d, l1i, l2, l3, memory, dtlb, itlb, l2tlb, predictor, core);
}

}  // namespace cycleprof
