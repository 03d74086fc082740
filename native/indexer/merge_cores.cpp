#include "indexer/merge_cores.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "index/record_writer.h"
#include "index/records.h"
#include "index/sections.h"

namespace cycleprof {
namespace {

/// One core's records, with a place among them.
class CoreFile {
public:
    CoreFile(TextInput& input, const TraceFormat& format, const ReadingHints& hints,
             const Path& scratch, Progress& progress)
        : writer_(scratch) {
        RecordWriter sink(writer_);
        writer_.write(sections::trace, to_text(read_as(format, input, hints, sink, progress)));
        sink.finish();
        writer_.write(sections::origin, to_text(Origin{}));
        records_.emplace(writer_.seal());
        records_->read(0, parts, block_);
    }

    [[nodiscard]] const TraceInfo& trace() const { return records_->trace(); }
    [[nodiscard]] bool at_end() const { return at_ == block_.size(); }
    [[nodiscard]] Cycle next_commit() const { return block_.records[at_].commit; }

    /// Returns the number of its ops.
    OpId define_ops(OpId first_op, size_t first_thread, RecordSink& sink) {
        first_op_ = first_op;
        first_thread_ = static_cast<u16>(first_thread);
        for (StaticOp op : records_->ops()) {
            op.module += first_thread_;
            sink.define(op);
        }
        return static_cast<OpId>(records_->ops().size());
    }

    void pass_on(u64 merged_index, RecordSink& sink) {
        const u64 index = block_.first.value + at_;
        Record record = block_.records[at_];
        Stages stages = block_.stages[at_];
        record.op += first_op_;
        record.thread += first_thread_;
        for (u32* distance : {&stages.woken_by, &stages.replayed_by}) {
            const bool is_kept = *distance != 0 && *distance < merged_.size() && *distance <= index;
            *distance =
                is_kept
                    ? static_cast<u32>(merged_index - merged_[(index - *distance) % merged_.size()])
                    : 0;
        }
        merged_[index % merged_.size()] = merged_index;
        for (; next_flushed_ < block_.flushed.size() && block_.flushed[next_flushed_].before == at_;
             ++next_flushed_)
            sink.add_flushed(block_.flushed[next_flushed_].op);
        sink.append(record, stages, block_.values[at_]);
        const size_t next_block = (index + 1) / records_per_block;
        if (++at_ < block_.size() || next_block >= records_->blocks().size() ||
            block_.size() < records_per_block)
            return;
        records_->read(next_block, parts, block_);
        at_ = next_flushed_ = 0;
    }

private:
    static constexpr unsigned parts =
        Block::with_stages | Block::with_values | Block::with_flushed_ops;

    IndexWriter writer_;
    std::optional<Records> records_;
    Block block_;
    size_t at_ = 0;
    size_t next_flushed_ = 0;
    OpId first_op_ = 0;
    u16 first_thread_ = 0;
    std::array<u64, 1024> merged_{};  ///< Where its latest records have gone.
};

void add_threads(TraceInfo& whole, const TraceInfo& part) {
    u32 next_id = 0;
    u32 next_core = 0;
    for (const ThreadInfo& thread : whole.threads) {
        next_id = std::max(next_id, thread.id + 1);
        next_core = std::max(next_core, thread.core + 1);
    }
    const bool ids_clash = std::ranges::any_of(part.threads, [&](const ThreadInfo& thread) {
        return std::ranges::count(whole.threads, thread.id, &ThreadInfo::id) != 0;
    });
    const auto first_position = static_cast<u16>(whole.threads.size());
    for (ThreadInfo thread : part.threads) {
        thread.code_space += first_position;
        thread.id += ids_clash ? next_id : 0;
        thread.core += next_core;
        if (part.traits.threads_are_processes) thread.address_space = thread.id;
        whole.threads.push_back(thread);
    }
    if (whole.threads.size() > max_threads)
        fail("The files have more than {} threads.", max_threads);
}

void add_core(TraceInfo& whole, const TraceInfo& part, const std::string& name) {
    add_threads(whole, part);
    whole.first_cycle = std::min(whole.first_cycle, part.first_cycle);
    whole.last_cycle = std::max(whole.last_cycle, part.last_cycle);
    whole.windows = {{whole.first_cycle, whole.last_cycle}};
    add_counts(whole, part, name);
}

}  // namespace

void add_counts(TraceInfo& whole, const TraceInfo& part, const std::string& name) {
    whole.warm_up_instructions += part.warm_up_instructions;
    whole.flushed_ops += part.flushed_ops;
    whole.unfinished_ops += part.unfinished_ops;
    whole.cache_requests += part.cache_requests;
    whole.joined_requests += part.joined_requests;
    whole.reaches_exit |= part.reaches_exit;
    whole.holes += part.holes;
    if (whole.cut.empty()) whole.cut = part.cut;
    for (const auto& [problem, lines] : part.skipped)
        whole.skipped[fmt::format("of {} {}", name, problem)] = lines;
    for (const auto& [kind, count] : part.unused_lines) whole.unused_lines[kind] += count;
    whole.caveats.insert(whole.caveats.end(), part.caveats.begin(), part.caveats.end());
    using Tells = Abilities;
    for (const auto ability :
         {&Tells::accesses, &Tells::addresses, &Tells::misses, &Tells::load_latencies,
          &Tells::mispredicts, &Tells::flops, &Tells::values, &Tells::stages, &Tells::commit_times,
          &Tells::wrong_paths})
        if (!(part.tells.*ability)) whole.tells.*ability = part.tells.*ability;
}

TraceInfo read_cores(TextInput& first, std::span<const Path> others, const TraceFormat& format,
                     const ReadingHints& hints, const Path& scratch, RecordSink& sink,
                     Progress& progress) {
    std::vector<std::unique_ptr<CoreFile>> cores;
    cores.push_back(std::make_unique<CoreFile>(first, format, hints, scratch, progress));
    TraceInfo whole = cores[0]->trace();
    OpId op_count = cores[0]->define_ops(0, 0, sink);
    for (const Path& path : others) {
        std::error_code ignored;
        if (std::filesystem::equivalent(path, first.name(), ignored) ||
            std::ranges::count(others, path) > 1)
            fail("{} is given twice. Give each core's file once.", path.string());
        TextInput input(File::open(path));
        input.head(progress);
        if (&recognise_format(input, hints.mapping) != &format)
            fail("{} is another kind of trace than {}, so they are not of one run.", input.name(),
                 first.name());
        CoreFile& core = *cores.emplace_back(
            std::make_unique<CoreFile>(input, format, hints, scratch, progress));
        op_count += core.define_ops(op_count, whole.threads.size(), sink);
        add_core(whole, core.trace(), path.filename().string());
    }
    for (u64 index = 0; !cores.empty(); ++index) {
        if (index % records_per_block == 0) progress.update("Merging the cores", index, 0);
        const auto next =
            std::ranges::min_element(cores, {}, [](const auto& it) { return it->next_commit(); });
        (*next)->pass_on(index, sink);
        if ((*next)->at_end()) cores.erase(next);
    }
    return whole;
}

}  // namespace cycleprof
