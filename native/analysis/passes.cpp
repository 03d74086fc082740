#include "analysis/passes.h"

#include <algorithm>

#include "analysis/background_of.h"
#include "analysis/cache_model.h"
#include "analysis/checkpointer.h"
#include "analysis/modules/linked_code.h"
#include "analysis/objects/object_finder.h"
#include "analysis/timing/retimer.h"
#include "analysis/timing/simulated_runs.h"
#include "analysis/timing/stall_rule.h"
#include "analysis/timing/stall_splitter.h"
#include "analysis/timing/window_joiner.h"
#include "base/parallel.h"
#include "index/charges_writer.h"
#include "index/sections.h"

namespace cycleprof {
namespace {

/// The blocks go past the passes as on a conveyor, a step in each round. Within a round no two
/// passes change the same data, so the result does not depend on which threads run them.
class Passes {
public:
    Passes(const Records& records, const Origin& origin, ModuleLayout& layout, AnalysisInfo info,
           IndexWriter& writer)
        : records_(records),
          ops_(records.ops()),
          count_(records.blocks().size()),
          info_(std::move(info)),
          writer_(writer),
          modules_(layout.modules),
          catalog_(modules_),
          linked_code_(ops_, info_.threads.size(), modules_, catalog_),
          objects_(records, layout, origin.allocators, catalog_, recent_),
          windows_(records.trace()),
          charges_(ops_, info_.threads.size(), writer) {
        const TraceInfo& trace = records.trace();
        if (info_.machine.l1d) cache_.emplace(*info_.machine.l1d, trace.threads);
        if (info_.replay) {
            const ProcessModules& process = layout.process_of(info_.replay->thread);
            checkpointer_.emplace(layout.isa_of(process), background_of(trace, info_, modules_),
                                  info_.threads.size(), *info_.replay, writer);
        }
        for (size_t thread = 0; thread < trace.threads.size(); ++thread) {
            const Cycle first_cycle = windows_.first_cycle(thread);
            threads_.push_back(std::make_unique<Thread>(
                Thread{{recent_, first_cycle}, StallRule(recent_, info_.tells)}));
            if (!info_.machine.core || !info_.cause_rule.empty()) continue;
            retimers_.push_back(std::make_unique<Retimer>(info_.machine, first_cycle,
                                                          trace.traits.keeps_to_the_model()));
            splitters_.emplace_back(later_recent_, info_.machine, trace.traits);
        }
        if (info_.can_simulate) simulated_.emplace(info_.machine, trace, info_.tells);
    }

    void run(Progress& progress) {
        // The slowest first. A pass that amends the block before its own takes one more step.
        static constexpr auto passes = std::to_array<Pass>({
            {&Passes::follow, 1, 1},
            {&Passes::time_as_run, 2},
            {&Passes::time_all_predicted, 2},
            {&Passes::decode, 0},
            {&Passes::time_all_hit, 2},
            {&Passes::encode, last_step},
            {&Passes::split_stalls, 3, 1},
            {&Passes::checkpoint, 1},
        });
        for (size_t round = 0; round < count_ + last_step; ++round) {
            progress.update("Analysing        ", round, count_ + last_step);
            std::vector<Pass> due;
            for (const Pass& pass : passes)
                if (round - pass.step < count_ + pass.more_blocks) due.push_back(pass);
            in_parallel(due.size(), [&](size_t, size_t task) {
                (this->*due[task].work)(round - due[task].step);
            });
            // During a round, the checkpointer alone may write.
            if (round >= last_step)
                charges_.append(carrier(round - last_step).encoded,
                                carrier(round - last_step).heap_events);
        }
        finish();
    }

private:
    struct Pass {
        void (Passes::*work)(size_t number);
        size_t step;
        size_t more_blocks = 0;
    };
    static constexpr size_t last_step = 5;

    struct Carrier {
        Block block;
        std::vector<const StaticOp*> ops;
        std::vector<RetimedBlock> retimed;  ///< By thread.
        std::vector<Misses> misses;         ///< By record, or empty.
        std::string heap_events;
        ChargesWriter::Encoded encoded;
    };

    struct Thread {
        CommitAccounting accounting;
        StallRule rule;
    };

    Carrier& carrier(size_t number) { return carriers_[number % carriers_.size()]; }
    Block& block_or_none(size_t number) { return number < count_ ? carrier(number).block : none_; }

    static Step step_at(Carrier& it, size_t at) {
        Block& block = it.block;
        return {
            block.first + at, *it.ops[at],        block.records[at],   block.stages[at],
            block.values[at], block.outcomes[at], block.transfers[at], block.interludes_before(at)};
    }

    void decode(size_t number) {
        Carrier& it = carrier(number);
        Block& block = it.block;
        records_.read(number,
                      Block::with_stages | Block::with_values | Block::with_interludes |
                          (simulated_ ? Block::with_flushed_ops : 0),
                      block);
        block.charges.assign(block.size(), {});
        block.outcomes.assign(block.size(), {});
        block.transfers.assign(block.size(), {});
        windows_.join(block);
        it.ops.resize(block.size());
        for (size_t at = 0; at < block.size(); ++at) it.ops[at] = &ops_[block.records[at].op];
        it.retimed.resize(retimers_.size());
        for (RetimedBlock& retimed : it.retimed) {
            retimed.ops.clear();
            retimed.stalls.clear();
        }
    }

    void follow(size_t number) {
        recent_.move_to(block_or_none(number - 1), block_or_none(number));
        if (number < count_) {
            Carrier& it = carrier(number);
            for (size_t at = 0; at < it.ops.size(); ++at) follow(it, at);
            it.heap_events = encode_heap_events(objects_.take_heap_events());
        }
        for (const auto& thread : threads_)
            thread->accounting.settle_before({number * records_per_block});
    }

    void follow(Carrier& it, size_t at) {
        const Step step = step_at(it, at);
        const StaticOp& op = step.op;
        const Record& record = step.record;
        const bool timed = !record.is(Record::warm_up);
        linked_code_.take(step);
        objects_.take(step);
        const bool bypasses =
            op.access == Access::atomic && records_.trace().traits.atomics_bypass_caches;
        if (cache_) {
            for (const Interlude& interlude : step.interludes)
                if (const auto* lines = interlude.as<WarmLines>())
                    cache_->warm(interlude.thread, *lines);
            if (op.access != Access::none && record.is(Record::has_address) &&
                !record.is(Record::glimpsed) && !bypasses)
                cache_->access(op, record, timed, step.outcome);
        }
        if (!timed) return;
        step.outcome.missed = info_.tells.misses && info_.machine.missed(op, record);
        // Its first try may be cancelled before the trace shows that it missed.
        step.outcome.missed |= info_.tells.misses && reissues_loads_ &&
                               step.stages.retry_cycles != 0 && step.outcome.fill != Fill::none;
        Thread& thread = *threads_[record.thread];
        const Gap gap = thread.accounting.charge(step);
        if (retimers_.empty()) return thread.rule.take(step, gap);
        retimers_[record.thread]->take(step,
                                       ops_following(it.ops, it.block.records, at, threads_.size()),
                                       gap, it.retimed[record.thread]);
    }

    void checkpoint(size_t number) {
        if (!checkpointer_) return;
        Carrier& it = carrier(number);
        for (size_t at = 0; at < it.ops.size(); ++at) checkpointer_->take(step_at(it, at));
    }

    template <void (Retimer::*timeline)(RetimedBlock&)>
    void time(size_t number) {
        for (size_t thread = 0; thread < retimers_.size(); ++thread)
            (*retimers_[thread].*timeline)(carrier(number).retimed[thread]);
    }

    SimulatedRuns::Input input_at(size_t number) {
        Carrier& it = carrier(number);
        return {it.block, it.ops, it.retimed};
    }

    void time_as_run(size_t number) {
        simulated_ ? simulated_->time_as_run(input_at(number), carrier(number).misses)
                   : time<&Retimer::time_as_run>(number);
    }

    void time_all_hit(size_t number) {
        simulated_ ? simulated_->time_all_hit(input_at(number))
                   : time<&Retimer::time_all_hit>(number);
    }

    void time_all_predicted(size_t number) {
        simulated_ ? simulated_->time_all_predicted(input_at(number))
                   : time<&Retimer::time_all_predicted>(number);
    }

    void split_stalls(size_t number) {
        later_recent_.move_to(block_or_none(number - 1), block_or_none(number));
        for (size_t thread = 0; thread < splitters_.size(); ++thread) {
            if (number < count_) splitters_[thread].take(carrier(number).retimed[thread]);
            splitters_[thread].settle_before({number * records_per_block});
        }
    }

    /// A cause that is shown as unknown must have no cycles, or the rest would not add up.
    void check_causes(const Block& block) const {
        const Abilities& tells = info_.tells;
        for (const Charge& charge : block.charges) {
            if (charge.stall == 0) continue;
            u64 shown = 0;
            for (size_t at = 0; at < cause_count; ++at) {
                const auto cause = static_cast<Cause>(at);
                const bool is_hidden = (cause == Cause::memory && !tells.misses) ||
                                       (cause == Cause::branch && !tells.mispredicts) ||
                                       (cause == Cause::frontend && !tells.stages);
                shown += is_hidden ? 0 : charge.causes[cause];
            }
            if (shown != charge.stall)
                throw std::logic_error(
                    fmt::format("A stall of {} cycles has causes for {}.", charge.stall, shown));
        }
    }

    void encode(size_t number) {
        Carrier& it = carrier(number);
        for (size_t at = 0; at < it.misses.size(); ++at)
            it.block.outcomes[at].modelled.kinds = it.misses[at].kinds & ~Misses::l1;
        check_causes(it.block);
        it.encoded = charges_.encode(it.block);
    }

    void write_checkpoints() {
        const Checkpoints tables = checkpointer_ ? checkpointer_->tables() : Checkpoints{};
        writer_.write(sections::registers, tables.registers);
        writer_.write(sections::checkpoints, tables.chunks);
        writer_.write(sections::memory_resets, tables.resets);
    }

    void finish() {
        carriers_ = {};  // The totals are about to need the room.
        objects_.finish();
        if (cache_) {
            const std::vector<CacheModel::Use> uses = cache_->finish();
            for (ObjectId id = 0; id < uses.size(); ++id) {
                catalog_.object(id).fetched_bytes = uses[id].fetched_bytes;
                catalog_.object(id).used_bytes = uses[id].used_bytes;
            }
        }
        for (size_t thread = 0; thread < threads_.size(); ++thread)
            windows_.describe(thread, info_.threads[thread]);
        info_.modules = modules_.all();
        if (simulated_) info_.modelled_cycles = simulated_->cycles_as_run();
        info_.timed_instructions = charges_.timed_instructions();
        charges_.finish(records_.op_counts());
        write_checkpoints();
        catalog_.write(writer_);
        writer_.write(sections::analysis, to_text(info_));
    }

    const Records& records_;
    std::span<const StaticOp> ops_;
    size_t count_;
    AnalysisInfo info_;
    bool reissues_loads_ = info_.machine.core && info_.machine.core->reissues_loads;
    IndexWriter& writer_;

    std::array<Carrier, last_step + 1> carriers_;
    Block none_;
    RecentBlocks recent_;
    RecentBlocks later_recent_;
    ModuleMap& modules_;
    CatalogBuilder catalog_;
    LinkedCode linked_code_;
    ObjectFinder objects_;
    WindowJoiner windows_;
    std::optional<CoherentCaches> cache_;
    std::optional<Checkpointer> checkpointer_;
    std::vector<std::unique_ptr<Thread>> threads_;
    std::vector<std::unique_ptr<Retimer>> retimers_;  ///< These two are by thread, or empty.
    std::vector<StallSplitter> splitters_;
    std::optional<SimulatedRuns> simulated_;

    ChargesWriter charges_;
};

}  // namespace

void run_passes(const Records& records, const Origin& origin, ModuleLayout& layout,
                AnalysisInfo info, IndexWriter& writer, Progress& progress) {
    std::make_unique<Passes>(records, origin, layout, std::move(info), writer)->run(progress);
}

}  // namespace cycleprof
