#pragma once

#include <memory>
#include <span>

#include "index/block_filter.h"
#include "index/checkpoints.h"
#include "index/heap_events.h"
#include "index/record_batch.h"
#include "index/records.h"
#include "index/totals.h"

namespace cycleprof {

/// An analysed index: the records with all that is derived from them. Every id that it hands out is
/// `no_id` where that is allowed, or else within the table that it refers to.
class Index {
public:
    /// Needs `is_analysed(*records)`.
    explicit Index(std::unique_ptr<Records> records);

    [[nodiscard]] const Records& records() const { return *records_; }
    [[nodiscard]] const TraceInfo& trace() const { return records_->trace(); }
    [[nodiscard]] const AnalysisInfo& analysis() const { return analysis_; }
    [[nodiscard]] const Machine& machine() const { return analysis_.machine; }
    [[nodiscard]] std::span<const StaticOp> ops() const { return records_->ops(); }
    [[nodiscard]] const Totals& totals() const { return totals_; }

    [[nodiscard]] std::span<const OpOrigin> op_origins() const { return op_origins_; }
    [[nodiscard]] std::span<const Place> places() const { return places_; }
    [[nodiscard]] std::span<const SourceFile> files() const { return files_; }
    [[nodiscard]] std::span<const Routine> routines() const { return routines_; }

    [[nodiscard]] std::span<const Function> functions() const { return functions_; }
    [[nodiscard]] std::span<const Object> objects() const { return objects_; }
    [[nodiscard]] std::span<const Module> modules() const { return analysis_.modules; }
    /// Whether GDB's addresses mean something in it: the user's program's process has it, or the
    /// trace has only one process. Of samples, whose processes differ, it is that program alone.
    [[nodiscard]] bool is_own(u32 module) const { return is_own_[module]; }
    /// The position of the first thread that had it; `no_id` for samples.
    [[nodiscard]] u32 first_thread_with(u32 module) const { return first_threads_[module]; }
    [[nodiscard]] std::string text(Text text) const;

    [[nodiscard]] bool may_hold(size_t block, const BlockFilter& filter) const;
    void read(size_t number, unsigned parts, Block& block) const;
    void read(size_t number, RecordBatch& batch) const;

    [[nodiscard]] std::vector<HeapEvent> heap_events(size_t block) const;

    /// These three are of the replayed process. `member` is a position among its threads.
    [[nodiscard]] Registers registers_before(size_t block, size_t member = 0) const;
    /// As it was after `epochs`; nothing if it had not changed by then.
    [[nodiscard]] std::optional<MemoryLine> checkpointed_line(u64 epochs, u64 line) const;
    [[nodiscard]] std::span<const MemoryReset> memory_resets() const;

private:
    [[nodiscard]] bool references_hold() const;
    void find_own_modules();

    std::unique_ptr<Records> records_;
    AnalysisInfo analysis_;
    std::vector<bool> is_own_;
    std::vector<u32> first_threads_;
    Totals totals_;
    std::span<const Extent> charges_;
    std::span<const Extent> filters_;
    std::span<const Extent> heap_events_;
    std::span<const Extent> registers_;
    std::span<const CheckpointChunk> checkpoints_;
    std::string_view texts_;
    std::span<const OpOrigin> op_origins_;
    std::span<const Place> places_;
    std::span<const SourceFile> files_;
    std::span<const Routine> routines_;
    std::span<const Function> functions_;
    std::span<const Object> objects_;
};

/// Whether every derived section is there, in the version that this program writes.
bool is_analysed(const Records& records);

}  // namespace cycleprof
