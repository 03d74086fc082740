#include "stream/read_ahead.h"

namespace cycleprof {
namespace {

struct StepCounter {
    std::vector<u32> sizes;
    u64 steps = 0;

    void run_block(size_t number, size_t completed, StreamCursor& cursor) {
        if (number >= sizes.size()) fail_on_bad_stream("a block runs that was never described");
        cursor.take(sizes[number]);
        steps += completed;
    }

    void take(StreamMessage kind, StreamCursor message) {
        if (kind != message_code) return;
        u32& size = sizes.emplace_back();
        for (const DescribedInstruction& it : read_description(message.rest())) size += it.size;
    }

    static bool is_done() { return false; }
};

}  // namespace

std::optional<StreamChunk> ReadAhead::next() {
    if (std::exchange(is_put_back_, false)) return last_;
    if (ahead_.empty()) return last_ = source_.next();
    given_ = std::move(ahead_.front());
    ahead_.pop_front();
    return last_ = {given_.bytes, given_.is_near_end};
}

bool ReadAhead::is_longer_than(u64 instructions) {
    // Vector code takes more bytes than most, and the kernel's writes take some with no
    // instruction.
    constexpr size_t most_chunks = (size_t{768} << 20) / stream_chunk_size;
    if (std::exchange(is_put_back_, false))
        ahead_.push_front({std::string(last_->bytes), last_->is_near_end});
    StepCounter counter;
    for (size_t at = 0; counter.steps <= instructions && at < most_chunks; ++at) {
        if (at == ahead_.size()) {
            const std::optional<StreamChunk> chunk = source_.next();
            if (!chunk) return false;
            ahead_.push_back({std::string(chunk->bytes), chunk->is_near_end});
        }
        if (at != 0 && starts_a_program({ahead_[at].bytes})) return false;
        read_items(ahead_[at].bytes, counter);
    }
    return counter.steps > instructions;
}

}  // namespace cycleprof
