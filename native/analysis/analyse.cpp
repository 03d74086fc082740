#include "analysis/analyse.h"

#include <algorithm>

#include "analysis/cache_model.h"
#include "analysis/checkpointer.h"
#include "analysis/infer_machine.h"
#include "analysis/objects/object_finder.h"
#include "analysis/program_check.h"
#include "analysis/timing/retimer.h"
#include "base/worker.h"
#include "index/block_filter.h"
#include "index/charge_codec.h"
#include "index/sections.h"
#include "index/totals.h"

namespace cycleprof {
namespace {

/// Takes each record through the passes, and writes each block once no pass can amend it.
class Analysis {
public:
    Analysis(const Records& records, const Origin& origin, const Program* program,
             AnalysisInfo info, IndexWriter& writer)
        : records_(records),
          ops_(records.ops()),
          info_(std::move(info)),
          writer_(writer),
          catalog_(ops_, info_.threads, program),
          objects_(records, info_.threads, program, origin.allocators, catalog_, window_),
          totals_(ops_) {
        if (info_.machine.l1d) cache_.emplace(*info_.machine.l1d);
        if (const auto own = std::ranges::find_if(info_.threads, &ThreadAnalysis::has_program);
            own != info_.threads.end()) {
            info_.replay = {.thread = static_cast<u32>(own - info_.threads.begin()),
                            .first_record = ~u64{0}};
            checkpointer_.emplace(program->elf(), own->starts_at_entry, *info_.replay, writer);
        }
        const Cycle first_cycle = records.trace().first_cycle;
        for (size_t thread = 0; thread < info_.threads.size(); ++thread) {
            threads_.push_back(std::make_unique<Thread>(
                Thread{{window_, first_cycle}, {window_, info_.machine, first_cycle}}));
        }
    }

    void run(Progress& progress) {
        const size_t count = records_.blocks().size();
        for (size_t number = 0; number < count; ++number) {
            progress.update("Analysing        ", number, count);
            window_.advance();
            Block& block = window_.current();
            records_.read(number, Block::with_stages | Block::with_values, block);
            block.charges.assign(block.size(), {});
            block.touches.assign(block.size(), {});
            block.transfers.assign(block.size(), {});

            block_ops_.clear();
            for (const Record& record : block.records) block_ops_.push_back(&ops_[record.op]);
            for (size_t at = 0; at < block.size(); ++at) take(step_at(at));
            retime_and_checkpoint(number);
            heap_events_.push_back(writer_.append(encode_heap_events(objects_.take_heap_events())));
            if (number > 0) write(window_.previous());
        }
        window_.previous() = {};  // It is written, so no pass may amend it.
        write(window_.current());
        finish();
    }

private:
    struct Thread {
        CommitAccounting accounting;
        Retimer retimer;
    };

    Step step_at(size_t at) {
        Block& block = window_.current();
        return {block.first + at, *block_ops_[at],   block.records[at],  block.stages[at],
                block.values[at], block.touches[at], block.transfers[at]};
    }

    /// The two halves of this are of about one size, and share nothing that changes.
    void retime_and_checkpoint(size_t number) {
        std::jthread other_half = start_worker([this] {
            for (const auto& thread : threads_) thread->retimer.time_with_misses();
        });
        for (const auto& thread : threads_) thread->retimer.time_without_misses();
        if (checkpointer_) {
            checkpointer_->begin_block(number);
            for (size_t at = 0; at < block_ops_.size(); ++at)
                if (block_ops_[at]->thread == info_.replay->thread)
                    checkpointer_->take(step_at(at));
        }
        other_half.join();
        for (const auto& thread : threads_) thread->retimer.finish_batch();
    }

    void take(const Step& step) {
        const StaticOp& op = step.op;
        const Record& record = step.record;
        const bool timed = !record.is(Record::warm_up);
        objects_.take(step);

        // Onikiri runs atomics outside its caches.
        if (cache_ && record.is(Record::has_address) && op.access != Access::atomic) {
            cache_->access(records_.trace().threads[op.thread].address_space,
                           {record.address, op.access_size}, timed, step.touch);
        }
        if (!timed) return;
        const Machine& machine = info_.machine;
        step.touch.missed =
            record.is(Record::has_latency) &&
            machine.access_latency(op.op_class, record.latency) > machine.hit_latency();
        Thread& thread = *threads_[op.thread];
        const std::span ops = std::span(block_ops_).subspan(step.index - window_.current().first);
        thread.retimer.take(step, ops_following(ops, threads_.size()),
                            thread.accounting.charge(step));
    }

    void write(const Block& block) {
        for (const auto& thread : threads_) {
            thread->accounting.settle_before(block.first + block.size());
            thread->retimer.settle_before(block.first + block.size());
        }
        for (size_t at = 0; at < block.size(); ++at)
            totals_.add(block.records[at], block.charges[at], block.touches[at]);
        charges_.push_back(writer_.append(encode_charges(block, ops_, columns_)));
        filters_.push_back(writer_.append(summarise_block(block, ops_)));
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
    AnalysisInfo info_;
    IndexWriter& writer_;

    Window window_;
    std::vector<const StaticOp*> block_ops_;
    CatalogBuilder catalog_;
    ObjectFinder objects_;
    std::optional<CacheModel> cache_;
    std::optional<Checkpointer> checkpointer_;
    std::vector<std::unique_ptr<Thread>> threads_;

    TotalsBuilder totals_;
    ColumnSet columns_;
    std::vector<Extent> charges_;
    std::vector<Extent> filters_;
    std::vector<Extent> heap_events_;
};

}  // namespace

void analyse(const Records& records, const Origin& origin, const Program* program,
             IndexWriter& writer, Progress& progress) {
    AnalysisInfo info{.machine = origin.machine, .tells = records.trace().tells};
    apply_settings(info.machine, origin.settings);
    infer_machine(records, info.machine);
    // With no addresses there is nothing for a cache model to go on.
    if (!records.trace().has_addresses) info.machine.l1d.reset();
    info.threads.resize(records.trace().threads.size());
    if (program != nullptr) {
        info.threads = check_program(records, program->elf(), origin.machine.isa, progress);
        info.elf_identity = program->elf().identity();
        info.elf_name = program->elf().path().filename().string();
        info.has_debug_info = program->has_debug_info();
    }
    std::make_unique<Analysis>(records, origin, program, std::move(info), writer)->run(progress);
}

}  // namespace cycleprof
