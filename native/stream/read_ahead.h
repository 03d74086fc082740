#pragma once

#include <deque>
#include <string>

#include "stream/items.h"

namespace cycleprof {

/// Keeps chunks, to learn whether a run is short before any of it is timed.
class ReadAhead final : public ChunkSource {
public:
    explicit ReadAhead(ChunkSource& source) : source_(source) {}

    std::optional<StreamChunk> next() override;
    /// The last chunk comes again.
    void put_back() { is_put_back_ = true; }
    /// Whether the program that the next chunk starts runs for more instructions than that.
    bool is_longer_than(u64 instructions);

private:
    struct Kept {
        std::string bytes;
        bool is_near_end;
    };

    ChunkSource& source_;
    std::deque<Kept> ahead_;
    Kept given_;
    std::optional<StreamChunk> last_;
    bool is_put_back_ = false;
};

}  // namespace cycleprof
