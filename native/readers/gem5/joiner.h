#pragma once

#include <vector>

#include "readers/gem5/recorder.h"

namespace cycleprof::gem5 {

/// Holds Exec's lines, which come in the order of their commits, until O3PipeView's records of them
/// have come too. A record names no CPU, so the two are joined by the tick and place of the fetch.
class Joiner {
public:
    Joiner(Recorder& recorder, const OpTable& ops, Threads& threads)
        : recorder_(recorder), ops_(ops), threads_(threads) {}

    void add(const Commit& commit, u16 micro_pc);
    /// Returns whether Exec printed the op.
    bool join(const Staged& record);
    void finish();

    [[nodiscard]] bool is_used() const { return end_ != 1; }

private:
    /// Positions count from 1, and those before `first_` are gone.
    struct Slot {
        Commit commit;
        u64 same_bucket = 0;  ///< A bucket holds the ops that still wait for their records.
        u64 previous = 0;     ///< Of its thread.
        u16 micro_pc = 0;
    };

    Slot& at(u64 position) { return slots_[position & (slots_.size() - 1)]; }
    u64& bucket_of(Tick tick, Address pc, u16 micro_pc);
    [[nodiscard]] bool is_settled(const Commit& commit) const;
    void make_room();

    Recorder& recorder_;
    const OpTable& ops_;
    Threads& threads_;
    std::vector<Slot> slots_ = std::vector<Slot>(1 << 12);  ///< A power of two.
    std::array<u64, 1 << 13> buckets_{};
    std::vector<u64> last_of_thread_;
    u64 first_ = 1;
    u64 end_ = 1;
};

}  // namespace cycleprof::gem5
