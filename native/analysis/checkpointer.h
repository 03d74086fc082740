#pragma once

#include <vector>

#include "analysis/window.h"
#include "base/hash.h"
#include "index/checkpoints.h"
#include "index/index_writer.h"
#include "index/metadata.h"
#include "program/elf_file.h"
#include "state/background.h"
#include "state/memory_effects.h"

namespace cycleprof {

struct Checkpoints {
    std::vector<Extent> registers;
    std::vector<CheckpointChunk> chunks;
    std::vector<MemoryReset> resets;
};

/// Rebuilds one thread's registers and memory, and writes the checkpoints that a replay starts
/// from.
class Checkpointer {
public:
    Checkpointer(const ElfFile& elf, bool starts_at_entry, ReplayInfo& info, IndexWriter& writer);

    /// Call it before each block's first record.
    void begin_block(size_t number);
    /// Takes each record of the replayed thread, warm-up included.
    void take(const Step& step);

    [[nodiscard]] const Checkpoints& tables() const { return tables_; }

private:
    struct Line {
        MemoryLine contents;
        bool has_changed = false;
    };

    Line& line_at(u64 number);
    MemoryLine& change(u64 number);
    std::optional<u64> read(AddressRange range);
    void write(AddressRange range, std::optional<u64> value);
    void apply(const Step& step);
    void apply(const SystemWrite& system_write, RecordIndex since);
    void write_checkpoint(u64 number);

    const Isa& isa_;
    Background background_;
    SystemCalls system_calls_;
    ReplayInfo& info_;
    IndexWriter& writer_;
    bool awaits_stack_;

    Registers registers_;
    IntegerMap<Line> lines_;
    /// The lines changed since the last checkpoint that spans 16^n epochs, for each n.
    std::vector<std::vector<u64>> changed_{1};
    Checkpoints tables_;
};

}  // namespace cycleprof
