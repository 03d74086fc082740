#pragma once

#include <optional>
#include <vector>

#include "readers/gem5/recorder.h"

namespace cycleprof::gem5 {

/// Puts O3PipeView's records in order by their sequence numbers, for a trace with no Exec.
class Sorter {
public:
    explicit Sorter(Recorder& recorder) : recorder_(recorder) {}

    /// `commit` is null for an op that was squashed.
    void add(u64 sequence, const Commit* commit);
    void finish();

    /// The ops whose records never came.
    [[nodiscard]] u64 holes() const { return holes_; }

private:
    struct Slot {
        u64 sequence = no_sequence;
        std::optional<Commit> commit;
    };

    Slot& at(u64 sequence) { return slots_[sequence % slots_.size()]; }
    void pass_first();

    Recorder& recorder_;
    std::vector<Slot> slots_;
    u64 first_ = no_sequence;
    u64 end_ = 0;
    u64 held_count_ = 0;
    bool has_passed_any_ = false;
    std::optional<Commit> last_;  ///< It waits to learn what follows it.
    u64 squashed_since_ = 0;
    bool hole_since_ = false;
    u64 holes_ = 0;
};

}  // namespace cycleprof::gem5
