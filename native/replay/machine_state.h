#pragma once

#include <optional>
#include <vector>

#include "base/hash.h"
#include "program/module_map.h"
#include "replay/tape.h"
#include "state/background.h"
#include "state/memory_effects.h"

namespace cycleprof {

/// Registers and memory at any position, from the nearest checkpoint and the records since.
/// The work for one position is bounded by an epoch, however long the trace is.
class MachineState {
public:
    MachineState(Tape& tape, const ModuleMap& modules);

    /// Of the thread that runs next there.
    const Registers& registers(RecordIndex position);

    /// An unknown register that is soon read, with no write before that, already has that value.
    std::optional<u64> register_now_or_next_read(RecordIndex position, Register name);

    /// The bytes of `range` up to the first that the trace does not determine.
    std::vector<u8> read(RecordIndex position, AddressRange range);

private:
    /// What one record showed of, or did to, some bytes of one line.
    struct Change {
        RecordIndex since;
        u64 mask;
        u64 value;  ///< Its first byte is the first of `mask`.
        /// A reset with the same `since` comes after a store, and before the system's own write.
        enum Kind : u8 { loaded, stored, written, forgotten } kind;
    };
    struct LineHistory {
        u64 touched = 0;
        std::vector<Change> changes;
    };

    [[nodiscard]] RecordIndex epoch_start() const {
        return {epoch_ * blocks_per_epoch * records_per_block};
    }
    void read_epoch_through(size_t block);
    void note(const Interlude& interlude, RecordIndex next);
    void note(const Block& block, size_t at);
    void add(AddressRange range, RecordIndex since, Change::Kind kind, u64 value);
    MemoryLine line_at(RecordIndex position, u64 number, u64 wanted);
    MemoryLine checkpointed_line(u64 number);
    void reveal_from_later_loads(RecordIndex position, u64 number, MemoryLine& line);
    [[nodiscard]] std::span<const MemoryReset> resets_until(RecordIndex position) const;

    Tape& tape_;
    const Isa& isa_;
    Background background_;
    std::span<const MemoryReset> resets_;

    std::optional<RecordIndex> registers_at_;
    u32 registers_of_ = 0;
    Registers registers_;

    size_t epoch_ = ~size_t{0};
    size_t next_block_ = 0;  ///< Of the epoch, the first whose changes are not yet in `histories_`.
    std::vector<Registers> epoch_registers_;  ///< By member.
    IntegerMap<LineHistory> histories_;
    IntegerMap<MemoryLine> checkpointed_;
};

}  // namespace cycleprof
