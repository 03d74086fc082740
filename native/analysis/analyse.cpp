#include "analysis/analyse.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/cache_model.h"
#include "analysis/checkpointer.h"
#include "analysis/decoding/complete_records.h"
#include "analysis/infer_machine.h"
#include "analysis/objects/object_finder.h"
#include "analysis/program_check.h"
#include "analysis/timing/retimer.h"
#include "analysis/timing/stall_rule.h"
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
    /// `programs` are by thread.
    Analysis(const Records& records, const Origin& origin, std::span<const Program* const> programs,
             AnalysisInfo info, IndexWriter& writer)
        : records_(records),
          ops_(records.ops()),
          info_(std::move(info)),
          writer_(writer),
          catalog_(ops_, programs),
          objects_(records, info_.threads, programs, origin.allocators, catalog_, window_),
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
                std::make_unique<Thread>(Thread{{window_, first_cycle}, StallRule(window_)}));
            if (info_.machine.core)
                retimers_.push_back(std::make_unique<Retimer>(window_, info_.machine, first_cycle,
                                                              !trace.needs_decoding));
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
        StallRule rule;
    };

    Step step_at(size_t at) {
        Block& block = window_.current();
        return {block.first + at, *block_ops_[at],   block.records[at],  block.stages[at],
                block.values[at], block.touches[at], block.transfers[at]};
    }

    /// The two halves of this are of about one size, and share nothing that changes.
    void retime_and_checkpoint(size_t number) {
        std::jthread other_half = start_worker([this] {
            for (const auto& retimer : retimers_) retimer->time_with_misses();
        });
        for (const auto& retimer : retimers_) retimer->time_without_misses();
        if (checkpointer_) {
            checkpointer_->begin_block(number);
            for (size_t at = 0; at < block_ops_.size(); ++at) checkpointer_->take(step_at(at));
        }
        other_half.join();
        for (const auto& retimer : retimers_) retimer->finish_batch();
    }

    void take(const Step& step) {
        const StaticOp& op = step.op;
        const Record& record = step.record;
        const bool timed = !record.is(Record::warm_up);
        objects_.take(step);

        // Onikiri runs atomics outside its caches.
        const bool bypasses = op.access == Access::atomic && !records_.trace().needs_decoding;
        if (cache_ && record.is(Record::has_address) && !bypasses)
            cache_->access(op, record.address, timed, step.touch);
        if (!timed) return;
        step.touch.missed = info_.tells.misses && info_.machine.missed(op, record);
        Thread& thread = *threads_[op.thread];
        const Gap gap = thread.accounting.charge(step);
        if (retimers_.empty()) return thread.rule.take(step, gap);
        const std::span ops = std::span(block_ops_).subspan(step.index - window_.current().first);
        retimers_[op.thread]->take(step, ops_following(ops, threads_.size()), gap);
    }

    void write(const Block& block) {
        for (const auto& thread : threads_)
            thread->accounting.settle_before(block.first + block.size());
        for (const auto& retimer : retimers_) retimer->settle_before(block.first + block.size());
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
    std::optional<CoherentCaches> cache_;
    std::optional<Checkpointer> checkpointer_;
    std::vector<std::unique_ptr<Thread>> threads_;
    std::vector<std::unique_ptr<Retimer>> retimers_;  ///< By thread, or none.

    TotalsBuilder totals_;
    ColumnSet columns_;
    std::vector<Extent> charges_;
    std::vector<Extent> filters_;
    std::vector<Extent> heap_events_;
};

/// Gives each thread the first of the programs that it ran, or null.
std::vector<const Program*> match_programs(const Records& records, const Program* program,
                                           std::span<const Program* const> others,
                                           AnalysisInfo& info, Progress& progress) {
    std::vector<const Program*> programs(info.threads.size());
    const std::string simulated = info.machine.isa;
    const auto match = [&](const Program& candidate) {
        const std::vector<ThreadMatch> matches =
            check_program(records, candidate.elf(), simulated, progress);
        for (size_t thread = 0; thread < programs.size(); ++thread) {
            if (programs[thread] != nullptr || !matches[thread].mismatch.empty()) continue;
            programs[thread] = &candidate;
            ThreadAnalysis& analysis = info.threads[thread];
            analysis.has_program = &candidate == program;
            analysis.starts_at_entry = matches[thread].starts_at_entry;
            if (!analysis.has_program)
                analysis.other_program = candidate.elf().path().filename().string();
        }
    };
    if (program == nullptr) return programs;
    match(*program);
    info.machine.isa = program->elf().isa()->name;
    info.elf_identity = program->elf().identity();
    info.elf_name = program->elf().path().filename().string();
    info.has_debug_info = program->has_debug_info();
    for (const Program* other : others) {
        match(*other);
        info.other_identities += other->elf().identity();
    }
    return programs;
}

/// A replay follows the first thread that ran the ELF, and those that share its memory.
void choose_replay(const TraceInfo& trace, AnalysisInfo& info) {
    for (u32 thread = 0; thread < info.threads.size(); ++thread) {
        if (!info.threads[thread].has_program) continue;
        if (!info.replay) info.replay = {.thread = thread, .first_record = ~u64{0}};
        if (trace.threads[thread].address_space == trace.threads[info.replay->thread].address_space)
            info.replay->members.push_back({thread});
    }
}

/// What a raw trace can tell depends on its ELF, and so does the rule for its causes.
void weigh_raw_trace(const Records& records, AnalysisInfo& info) {
    const std::span<const StaticOp> ops = records.ops();
    const bool lacks_elf = std::ranges::any_of(ops, &StaticOp::is_raw);
    Abilities& tells = info.tells;
    if (const auto unknown = std::ranges::find_if(ops, &StaticOp::flops_vary);
        unknown != ops.end()) {
        tells.flops = {
            false,
            unknown->is_raw
                ? "give the program's ELF"
                : "those of SVE and RISC-V vectors depend on a length that is not in the trace"};
    }
    if (!lacks_elf) tells.accesses = {};
    if (tells.values && info.elf_identity == 0) tells.values = {false, "give the program's ELF"};
    const auto is_out_of_order = [&](const ThreadInfo& thread) {
        const auto found =
            std::ranges::find(info.machine.processors, thread.name, &Processor::name);
        return found != info.machine.processors.end() &&
               found->model == Processor::Model::out_of_order;
    };
    if (tells.commit_times && !tells.stages &&
        std::ranges::any_of(records.trace().threads, is_out_of_order))
        tells.commit_times = tells.stages = {false, "add O3PipeView to --debug-flags"};
    if (!tells.misses || !tells.stages || lacks_elf || info.machine.levels.empty())
        info.machine.core.reset();
    if (const u64 period = records.trace().ticks_per_cycle;
        period != 0 && info.machine.source.empty())
        info.machine.assumptions.push_back(
            fmt::format("a cycle is taken to be {} ticks, their common divisor", period));
    if (!info.machine.core) info.cause_rule = StallRule::description;
}

}  // namespace

void analyse(const Records& records, const Origin& origin, const Program* program,
             std::span<const Program* const> others, IndexWriter& writer, Progress& progress) {
    const TraceInfo& trace = records.trace();
    AnalysisInfo info{.machine = origin.machine, .tells = trace.tells};
    apply_settings(info.machine, origin.settings);
    if (!trace.needs_decoding) infer_machine(records, info.machine);
    // With no addresses there is nothing for a cache model to go on.
    if (!trace.tells.addresses) info.machine.l1d.reset();
    info.threads.resize(trace.threads.size());
    const std::vector<const Program*> programs =
        match_programs(records, program, others, info, progress);
    choose_replay(trace, info);
    std::optional<Records> decoded;
    if (trace.needs_decoding && program != nullptr) {
        complete_records(records, programs, writer, progress);
        decoded.emplace(writer.seal());
    }
    const Records& whole = decoded ? *decoded : records;
    if (trace.needs_decoding) weigh_raw_trace(whole, info);
    std::make_unique<Analysis>(whole, origin, programs, std::move(info), writer)->run(progress);
}

}  // namespace cycleprof
