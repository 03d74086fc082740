#pragma once

#include <vector>

#include "analysis/step.h"
#include "index/checkpoints.h"
#include "index/index_writer.h"
#include "index/metadata.h"
#include "state/memory.h"

namespace cycleprof {

struct Checkpoints {
    std::vector<Extent> registers;
    std::vector<CheckpointChunk> chunks;
    std::vector<MemoryReset> resets;
};

/// Rebuilds one process's registers and memory, and writes the checkpoints that a replay starts
/// from.
class Checkpointer {
public:
    /// `info` lists the threads to follow.
    Checkpointer(const Isa& isa, Background background, size_t thread_count, ReplayInfo& info,
                 IndexWriter& writer);

    /// Takes each record, warm-up included.
    void take(const Step& step);

    [[nodiscard]] Checkpoints tables() const;

private:
    void take(const Interlude& interlude, RecordIndex next);
    void begin_block(size_t number);
    void find_stack(const Step& step, const Registers& registers);
    void write_checkpoint(u64 number);

    const Isa& isa_;
    Memory memory_;
    ReplayInfo& info_;
    IndexWriter& writer_;
    bool awaits_stack_;

    std::vector<u32> member_of_thread_;
    std::vector<Registers> registers_;
    /// The lines changed since the last checkpoint that spans 16^n epochs, for each n.
    std::vector<std::vector<u64>> changed_{1};
    Checkpoints tables_;
};

}  // namespace cycleprof
