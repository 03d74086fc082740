#pragma once

#include <vector>

#include "base/hash.h"
#include "readers/gem5/caches.h"
#include "readers/gem5/commit.h"

namespace cycleprof::gem5 {

/// O3PipeView's records of squashed ops, until the op that commits after them takes its turn.
class WrongPaths {
public:
    WrongPaths(RecordSink& sink, const Caches& caches) : sink_(sink), caches_(caches) {}

    void add(const Staged& squashed);

    /// Only an op that commits shows its virtual address, so the others' follow from its page's.
    void learn_page(const std::string& cpu, const Commit& access);

    [[nodiscard]] bool has_any() const { return !squashed_.empty(); }
    /// How many of the numbers between those two have no record.
    [[nodiscard]] u64 missing(u64 after, u64 before) const;
    /// Gives the sink those of `commit`'s CPU that were fetched between it and the commit before,
    /// which had `last_sequence` and was fetched at `last_fetch`.
    void pass_on_before(const std::string& cpu, const Commit& commit, u64 last_sequence,
                        Tick last_fetch);

private:
    struct Squashed {
        u64 sequence = no_sequence;
        Tick fetched = 0;
        Address pc;
    };

    /// A record names no CPU, and each CPU counts from 1. So a number has a few places.
    static constexpr size_t ways = 2;
    static constexpr size_t sets = 1 << 16;

    RecordSink& sink_;
    const Caches& caches_;
    std::vector<Squashed> squashed_;
    IntegerMap<u64> virtual_pages_;  ///< By physical page.
};

}  // namespace cycleprof::gem5
