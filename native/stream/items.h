// Cuts the tool's stream into its items. protocol.h has their form.
#pragma once

#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "base/types.h"
#include "stream/protocol.h"

namespace cycleprof {

struct StreamChunk {
    std::string_view bytes;
    /// Few more come before the program ends, or is replaced by another.
    bool is_near_end = false;
};

class ChunkSource {
public:
    virtual ~ChunkSource() = default;
    /// Nothing at the end. The bytes last until the next call.
    virtual std::optional<StreamChunk> next() = 0;
};

[[noreturn]] void fail_on_bad_stream(std::string_view what);

/// Of 1 to 8 bytes.
inline u64 number_at(const char* bytes, size_t size = sizeof(u64)) {
    u64 number = 0;
    switch (size) {
        case 8: std::memcpy(&number, bytes, 8); break;
        case 4: std::memcpy(&number, bytes, 4); break;
        case 2: std::memcpy(&number, bytes, 2); break;
        default: std::memcpy(&number, bytes, 1);
    }
    return number;
}

/// Takes things off the front of some bytes, and never more than there are.
class StreamCursor {
public:
    explicit StreamCursor(std::string_view bytes) : rest_(bytes) {}

    [[gnu::always_inline]] std::string_view take(size_t size) {
        if (size > rest_.size()) fail_on_bad_stream("an item is cut short");
        const std::string_view taken(rest_.data(), size);
        rest_.remove_prefix(size);
        return taken;
    }
    u64 number(size_t size = sizeof(u64)) { return number_at(take(size).data(), size); }
    /// An address and a size.
    AddressRange range();
    [[nodiscard]] std::string_view rest() const { return rest_; }

private:
    std::string_view rest_;
};

/// One value that each run of an instruction leaves in the stream.
struct CapturedValue {
    StreamSlot kind;
    u8 size;
    u8 name;  ///< Among the registers of its kind.
    u16 at;   ///< From the start of its instruction's values.
};

struct DescribedInstruction {
    Address pc;
    std::string_view code;
    std::string_view description;  ///< All of it.
    std::vector<CapturedValue> slots;
    u32 size = 0;  ///< Of its values.
};

/// Of the rest of a `message_code`.
std::vector<DescribedInstruction> read_description(std::string_view bytes);

inline bool starts_a_program(const StreamChunk& chunk) {
    return chunk.bytes.size() >= sizeof(u32) &&
           number_at(chunk.bytes.data(), sizeof(u32)) == message_start;
}

/// Calls `reader.run_block(number, completed, cursor)`, which takes the block's values off the
/// cursor, or `reader.take(kind, cursor)`, for each item until `reader.is_done()`.
template <typename Reader>
void read_items(std::string_view chunk, Reader& reader) {
    for (StreamCursor cursor(chunk); !cursor.rest().empty() && !reader.is_done();) {
        const u64 word = cursor.number(sizeof(u32));
        if (word >= stream_first_block_word) [[likely]] {
            reader.run_block(word / stream_first_block_word - 1, word % stream_first_block_word,
                             cursor);
        } else if (word <= message_end) {
            reader.take(static_cast<StreamMessage>(word),
                        StreamCursor(cursor.take(cursor.number(sizeof(u32)))));
        } else {
            fail_on_bad_stream("a message is of no known kind");
        }
    }
}

}  // namespace cycleprof
