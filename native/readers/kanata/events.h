#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/types.h"
#include "input/text_input.h"

namespace cycleprof::kanata {

/// What a stage's name means to us. Each dialect lists its own names.
enum class Stage : u8 {
    ignored,
    fetch,
    rename,
    dispatch,
    select,
    execute,
    complete,
    committable,
    commit,
    replay,
    load_found_late,
    mispredict,
    order_violation,
};

struct StageName {
    std::string_view name;  ///< At most 4 letters.
    Stage stage;
};

/// A line of a Kanata log that matters. Op ids are kept modulo 2^32.
struct Event {
    enum class Kind : u8 {
        set_cycle,  ///< The text is the cycle.
        advance,    ///< `argument` cycles pass.
        begin,      ///< `argument` is the thread.
        label,
        detail,
        stage,        ///< Of lane 0.
        stall_begin,  ///< Any stage of lane 1.
        stall_end,
        wake,  ///< `argument` is the producer.
        retire,
        flush,
        foreign,    ///< No Kanata command. The text is the line.
        malformed,  ///< A command with unreadable fields.
    };

    Kind kind;
    Stage stage;
    u16 length;  ///< Of the text.
    u32 offset;  ///< In the chunk, of the text, or else of the line.
    u32 id;
    u32 argument;

    [[nodiscard]] std::string_view text(const TextChunk& chunk) const {
        return {chunk.text().data() + offset, length};
    }
};

struct ScannedChunk {
    std::vector<Event> events;
    u32 lines = 0;
};

/// Turns lines into events. It has no state, so chunks may be scanned in any order and at once.
class Scanner {
public:
    explicit Scanner(std::span<const StageName> stages);
    void scan(const TextChunk& chunk, ScannedChunk& scanned) const;

private:
    class Line;
    struct StageSlot {
        u32 letters = 0;
        Stage stage = Stage::ignored;
    };

    [[nodiscard]] size_t slot_of(u32 letters) const { return letters * multiplier_ >> 24; }
    [[nodiscard]] Stage find_stage(const char* name, size_t length) const;
    bool read_command(Line& line, Event& event, const Event& previous) const;

    std::array<StageSlot, 256> stages_{};
    u32 multiplier_ = 0x9e3779b1;
};

/// Whether text that starts with `head` is a Kanata log.
bool has_header(std::string_view head);

}  // namespace cycleprof::kanata
