#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "base/hash.h"
#include "base/range_map.h"
#include "state/background.h"
#include "state/memory_effects.h"

namespace cycleprof {

/// One process's memory, as its records go by.
class Memory {
public:
    /// How a load compares with what was there.
    enum class Reading : u8 { none, predicted, revealing, contradicted };  // The worst last.

    Memory(const Isa& isa, Background background)
        : isa_(isa), background_(std::move(background)), system_calls_(isa) {}
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;

    /// `registers` are the thread's, from before the op's results.
    Reading take(const StaticOp& op, const Execution& record, const Values& values,
                 const Registers& registers, RecordIndex index);
    void apply(const ResetMemory& change, RecordIndex since);
    void apply(const SetBytes& change);

    /// Of at most 8 bytes.
    std::optional<u64> read(AddressRange range);
    const MemoryLine& line(u64 number) { return line_at(number).contents; }
    /// The numbers of the lines that have changed since the last call.
    std::vector<u64> take_changed();
    [[nodiscard]] const std::vector<MemoryReset>& resets() const { return resets_; }
    [[nodiscard]] const Background& background() const { return background_; }

private:
    struct Line {
        MemoryLine contents;
        bool has_changed = false;
    };

    Line& line_at(u64 number);
    MemoryLine& change(u64 number);
    void write(AddressRange range, std::optional<u64> value);
    Reading take_effect(MemoryEffect effect, const StaticOp& op, const Values& values);

    const Isa& isa_;
    Background background_;
    SystemCalls system_calls_;
    std::deque<Line> stored_;  ///< Apart from the table, most of whose places are empty.
    IntegerMap<Line*> lines_;
    std::vector<u64> changed_;
    std::vector<MemoryReset> resets_;
    RangeMap<MemoryReset> latest_resets_;
    std::array<std::pair<u64, Line*>, 512> recent_{};
};

}  // namespace cycleprof
