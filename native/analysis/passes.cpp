#include "analysis/passes.h"

#include <algorithm>

#include "analysis/cache_model.h"
#include "analysis/checkpointer.h"
#include "analysis/objects/object_finder.h"
#include "analysis/timing/retimer.h"
#include "analysis/timing/stall_rule.h"
#include "analysis/timing/stall_splitter.h"
#include "base/parallel.h"
#include "index/block_filter.h"
#include "index/charge_codec.h"
#include "index/sections.h"
#include "index/totals.h"

namespace cycleprof {
namespace {

/// The blocks go past the passes as on a conveyor, a step in each round. Within a round no two
/// passes change the same data, so the result does not depend on which threads run them.
class Passes {
public:
    Passes(const Records& records, const Origin& origin, std::span<const Program* const> programs,
           AnalysisInfo info, IndexWriter& writer)
        : records_(records),
          ops_(records.ops()),
          count_(records.blocks().size()),
          info_(std::move(info)),
          writer_(writer),
          catalog_(ops_, programs),
          objects_(records, info_.threads, programs, origin.allocators, catalog_, recent_),
          totals_(ops_) {
        const TraceInfo& trace = records.trace();
        if (info_.machine.l1d) cache_.emplace(*info_.machine.l1d, trace.threads);
        if (info_.replay) {
            checkpointer_.emplace(programs[info_.replay->thread]->elf(),
                                  info_.threads[info_.replay->thread].starts_at_entry,
                                  programs.size(), *info_.replay, writer);
        }
        for (const ThreadInfo& thread : trace.threads) {
            const Cycle first_cycle = std::max(thread.first_cycle, trace.first_cycle);
            threads_.push_back(
                std::make_unique<Thread>(Thread{{recent_, first_cycle}, StallRule(recent_)}));
            if (!info_.machine.core) continue;
            retimers_.push_back(
                std::make_unique<Retimer>(info_.machine, first_cycle, !trace.needs_decoding));
            splitters_.emplace_back(later_recent_, info_.machine, !trace.needs_decoding);
        }
    }

    void run(Progress& progress) {
        // The slowest first. A pass that amends the block before its own takes one more step.
        static constexpr auto passes = std::to_array<Pass>({
            {&Passes::follow, 1, 1},
            {&Passes::time<&Retimer::time_as_run>, 2},
            {&Passes::time<&Retimer::time_all_predicted>, 2},
            {&Passes::decode, 0},
            {&Passes::time<&Retimer::time_all_hit>, 2},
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
            if (round >= last_step) append(carrier(round - last_step));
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
        std::string heap_events;
        std::string charges;
        std::string filter;
    };

    struct Thread {
        CommitAccounting accounting;
        StallRule rule;
    };

    Carrier& carrier(size_t number) { return carriers_[number % carriers_.size()]; }
    Block& block_or_none(size_t number) { return number < count_ ? carrier(number).block : none_; }

    static Step step_at(Carrier& it, size_t at) {
        Block& block = it.block;
        return {block.first + at, *it.ops[at],        block.records[at],  block.stages[at],
                block.values[at], block.outcomes[at], block.transfers[at]};
    }

    void decode(size_t number) {
        Carrier& it = carrier(number);
        Block& block = it.block;
        records_.read(number, Block::with_stages | Block::with_values, block);
        block.charges.assign(block.size(), {});
        block.outcomes.assign(block.size(), {});
        block.transfers.assign(block.size(), {});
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
        objects_.take(step);

        // Onikiri runs atomics outside its caches.
        const bool bypasses = op.access == Access::atomic && !records_.trace().needs_decoding;
        if (cache_ && record.is(Record::has_address) && !bypasses)
            cache_->access(op, record.address, timed, step.outcome);
        if (!timed) return;
        step.outcome.missed = info_.tells.misses && info_.machine.missed(op, record);
        Thread& thread = *threads_[op.thread];
        const Gap gap = thread.accounting.charge(step);
        if (retimers_.empty()) return thread.rule.take(step, gap);
        retimers_[op.thread]->take(step,
                                   ops_following(std::span(it.ops).subspan(at), threads_.size()),
                                   gap, it.retimed[op.thread]);
    }

    void checkpoint(size_t number) {
        if (!checkpointer_) return;
        Carrier& it = carrier(number);
        checkpointer_->begin_block(number);
        for (size_t at = 0; at < it.ops.size(); ++at) checkpointer_->take(step_at(it, at));
    }

    template <void (Retimer::*timeline)(RetimedBlock&)>
    void time(size_t number) {
        for (size_t thread = 0; thread < retimers_.size(); ++thread)
            (*retimers_[thread].*timeline)(carrier(number).retimed[thread]);
    }

    void split_stalls(size_t number) {
        later_recent_.move_to(block_or_none(number - 1), block_or_none(number));
        for (size_t thread = 0; thread < splitters_.size(); ++thread) {
            if (number < count_) splitters_[thread].take(carrier(number).retimed[thread]);
            splitters_[thread].settle_before({number * records_per_block});
        }
    }

    void encode(size_t number) {
        Carrier& it = carrier(number);
        const Block& block = it.block;
        for (size_t at = 0; at < block.size(); ++at)
            totals_.add(block.records[at], block.charges[at], block.outcomes[at]);
        it.charges = encode_charges(block, ops_, columns_);
        it.filter = summarise_block(block, ops_);
    }

    /// During a round, the checkpointer alone may write.
    void append(const Carrier& it) {
        heap_events_.push_back(writer_.append(it.heap_events));
        charges_.push_back(writer_.append(it.charges));
        filters_.push_back(writer_.append(it.filter));
    }

    void write_checkpoints() {
        const Checkpoints tables = checkpointer_ ? checkpointer_->tables() : Checkpoints{};
        writer_.write(sections::registers, tables.registers);
        writer_.write(sections::checkpoints, tables.chunks);
        writer_.write(sections::memory_resets, tables.resets);
    }

    void finish() {
        if (cache_) {
            const std::vector<CacheModel::Use> uses = cache_->finish();
            for (ObjectId id = 0; id < uses.size(); ++id) {
                catalog_.object(id).fetched_bytes = uses[id].fetched_bytes;
                catalog_.object(id).used_bytes = uses[id].used_bytes;
            }
        }
        for (size_t thread = 0; thread < threads_.size(); ++thread)
            info_.threads[thread].last_commit = threads_[thread]->accounting.last_commit();
        writer_.write(sections::charges, charges_);
        writer_.write(sections::filters, filters_);
        writer_.write(sections::op_costs, totals_.totals().ops);
        writer_.write(sections::access_costs, totals_.totals().accesses);
        writer_.write(sections::blames, totals_.totals().blames);
        writer_.write(sections::heap_events, heap_events_);
        write_checkpoints();
        catalog_.write(writer_);
        writer_.write(sections::analysis, to_text(info_));
    }

    const Records& records_;
    std::span<const StaticOp> ops_;
    size_t count_;
    AnalysisInfo info_;
    IndexWriter& writer_;

    std::array<Carrier, last_step + 1> carriers_;
    Block none_;
    RecentBlocks recent_;
    RecentBlocks later_recent_;
    CatalogBuilder catalog_;
    ObjectFinder objects_;
    std::optional<CoherentCaches> cache_;
    std::optional<Checkpointer> checkpointer_;
    std::vector<std::unique_ptr<Thread>> threads_;
    std::vector<std::unique_ptr<Retimer>> retimers_;  ///< These two are by thread, or empty.
    std::vector<StallSplitter> splitters_;

    TotalsBuilder totals_;
    ColumnSet columns_;
    std::vector<Extent> charges_;
    std::vector<Extent> filters_;
    std::vector<Extent> heap_events_;
};

}  // namespace

void run_passes(const Records& records, const Origin& origin,
                std::span<const Program* const> programs, AnalysisInfo info, IndexWriter& writer,
                Progress& progress) {
    std::make_unique<Passes>(records, origin, programs, std::move(info), writer)->run(progress);
}

}  // namespace cycleprof
