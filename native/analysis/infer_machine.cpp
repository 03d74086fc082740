#include "analysis/infer_machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace cycleprof {
namespace {

/// The most events seen in one cycle. Their cycles may come somewhat out of order.
class WidthMeter {
public:
    void count(Cycle cycle) {
        if (cycle == unknown_cycle) return;
        auto& [owner, events] = cycles_[static_cast<u64>(cycle.value) % cycles_.size()];
        events = owner == cycle ? events + 1 : 1;
        owner = cycle;
        widest_ = std::max(widest_, events);
    }
    [[nodiscard]] u32 widest() const { return std::min(widest_, 64U); }

private:
    std::array<std::pair<Cycle, u32>, 256> cycles_{};
    u32 widest_ = 1;
};

class Shortest {
public:
    void see(u32 cycles) { least_ = std::min(least_, cycles); }
    void see(Cycle from, Cycle to) {
        if (from != unknown_cycle && to >= from)
            see(static_cast<u32>(std::min<i64>(to - from, 1000)));
    }
    [[nodiscard]] u32 get() const { return least_ == no_id ? 0 : least_; }

private:
    u32 least_ = no_id;
};

/// A stage is as long as its quickest passage, and as wide as its busiest cycle.
class CoreMeter {
public:
    void see(const Record& record, const Stages& stages) {
        fetch_width_.count(stages.fetch);
        issue_width_.count(stages.select);
        commit_width_.count(record.commit);
        fetch_.see(stages.fetch, stages.rename);
        rename_.see(stages.rename, stages.dispatch);
        dispatch_.see(stages.dispatch, stages.select);
        issue_.see(stages.select, stages.execute);
        commit_.see(stages.complete, record.commit);
        retire_.see(record.commit, stages.retire);
        while (!in_flight_.empty() &&
               (in_flight_.front() < stages.fetch || in_flight_.size() > 4096))
            in_flight_.pop_front();
        in_flight_.push_back(stages.retire);
        capacity_ = std::max(capacity_, static_cast<u32>(in_flight_.size()));
    }

    [[nodiscard]] Core core() const {
        return {.fetch_width = fetch_width_.widest(),
                .fetch_line_size = 64,
                .fetch_latency = fetch_.get(),
                .rename_latency = rename_.get(),
                .dispatch_latency = dispatch_.get(),
                .reorder_buffer = capacity_,
                .load_queue = capacity_,
                .store_queue = capacity_,
                .spare_registers = {capacity_, capacity_},
                .commit_width = commit_width_.widest(),
                .retire_latency = retire_.get(),
                .schedulers = {{capacity_, issue_width_.widest(), issue_.get(), commit_.get()}}};
    }

private:
    WidthMeter fetch_width_, issue_width_, commit_width_;
    Shortest fetch_, rename_, dispatch_, issue_, commit_, retire_;
    std::deque<Cycle> in_flight_;
    u32 capacity_ = 1;
};

}  // namespace

void infer_machine(const Records& records, Machine& machine) {
    if (!machine.levels.empty() && machine.core) return;
    Shortest hit;
    CoreMeter meter;
    Block block;
    // A sample spread over the run shows the limits as well as all of it does.
    const size_t stride = records.blocks().size() / 64 + 1;
    for (size_t number = 0; number < records.blocks().size(); number += stride) {
        records.read(number, Block::with_stages, block);
        for (size_t at = 0; at < block.size(); ++at) {
            const Record& record = block.records[at];
            if (record.is(Record::warm_up)) continue;
            meter.see(record, block.stages[at]);
            if (record.is(Record::has_latency))
                hit.see(machine.access_latency(records.ops()[record.op].op_class, record.latency));
        }
    }
    if (machine.levels.empty()) {
        machine.levels.push_back({"L1", hit.get()});
        machine.assumptions.push_back(fmt::format(
            "a first-level hit is assumed to take {} cycles, as the quickest load did", hit.get()));
    }
    if (!machine.core) {
        machine.core = meter.core();
        machine.assumptions.emplace_back(
            "causes come from a rough core that is inferred from the trace");
    }
}

}  // namespace cycleprof
