// The last branches of a stretch of the run that is not kept, for the predictor.
#pragma once

#include <vector>

#include "stream/code.h"
#include "stream/interleaver.h"

namespace cycleprof {

class UnseenBranches {
public:
    UnseenBranches(const CodeTable& code, Interleaver& out) : code_(code), out_(out) {}

    [[gnu::always_inline]] void run(const CodeBlock& block, u16 thread) {
        trail_[count_++ % most_blocks] = {&block, thread};
    }

    /// Puts them into the trace, and starts afresh.
    void report();

private:
    static constexpr size_t most_blocks = 1 << 16;

    struct Step {
        const CodeBlock* block;
        u16 thread;
    };

    const CodeTable& code_;
    Interleaver& out_;
    std::vector<Step> trail_ = std::vector<Step>(most_blocks);
    size_t count_ = 0;
};

}  // namespace cycleprof
