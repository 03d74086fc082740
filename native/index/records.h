#pragma once

#include <memory>
#include <span>

#include "index/block.h"
#include "index/index_file.h"
#include "index/index_writer.h"
#include "index/metadata.h"

namespace cycleprof {

/// A block of records. Warm-up records have no part in its cycles.
struct BlockEntry {
    RecordIndex first;
    u64 count = 0;
    Cycle first_commit;
    Cycle last_commit;  ///< Before `first_commit` if the block is all warm-up.
};

/// All that the trace said. Once the analysis has put its ops into their modules, and completed
/// them and their values, those stand in for the trace's own.
class Records {
public:
    explicit Records(File file);

    [[nodiscard]] const IndexFile& file() const { return file_; }
    [[nodiscard]] const TraceInfo& trace() const { return trace_; }
    [[nodiscard]] const Origin& origin() const { return origin_; }
    [[nodiscard]] std::span<const StaticOp> ops() const { return ops_; }
    [[nodiscard]] std::span<const StaticOp> traced_ops() const { return traced_ops_; }
    [[nodiscard]] const StaticOp& op_traced_as(OpId op) const {
        return ops_[op_numbers_.empty() ? op : op_numbers_[op]];
    }
    [[nodiscard]] std::span<const BlockEntry> blocks() const { return blocks_; }

    [[nodiscard]] bool is_sampled() const { return trace_.traits.is_sampled; }
    /// Empty unless the run is sampled. See `RecordSink::set_counts`.
    [[nodiscard]] std::span<const u64> op_counts() const;
    /// Empty where the index does not have them.
    [[nodiscard]] MachineFiles machine_files() const;

    /// Decodes a block's records, and what else of the trace `parts` asks for.
    void read(size_t number, unsigned parts, Block& block) const;

    /// Copies all that is primary but the origin into a new index.
    void copy_to(IndexWriter& writer) const;

private:
    void check_ops() const;

    IndexFile file_;
    TraceInfo trace_;
    Origin origin_;
    std::span<const ExecutionEntry> executions_;
    std::span<const TimingEntry> timings_;
    std::span<const InterludeEntry> interludes_;
    std::vector<BlockEntry> blocks_;
    std::span<const StaticOp> traced_ops_;
    std::vector<u8> usual_bits_;        ///< These two are by traced op.
    std::span<const OpId> op_numbers_;  ///< Empty if each is itself.
    std::span<const StaticOp> ops_;
    std::span<const Extent> decoded_values_;
};

/// Of ops that were read from a file.
bool are_well_formed(std::span<const StaticOp> ops);

/// Gives each record's op its new number. With no `numbers`, each keeps its own.
void renumber(Block& block, std::span<const OpId> numbers);

/// Less the machine's files. Every version of the format has it.
Origin origin_of(const IndexFile& file);
/// With the machine's files.
void write_origin(const Origin& origin, IndexWriter& writer);

}  // namespace cycleprof
