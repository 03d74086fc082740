#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/types.h"
#include "input/text_input.h"

namespace cycleprof::kanata {

/// What a stage's name means to us. Each dialect lists its own names, those that it ignores too:
/// a line with a listed name is passed over much faster.
enum class Stage : u8 {
    ignored,
    rename,
    dispatch,
    wake,  ///< By a producer that the log does not name.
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
    std::string_view name;
    Stage stage;
};

/// A line of a Kanata log that matters. Op ids are kept modulo 2^32.
struct Event {
    enum class Kind : u8 {
        set_cycle,  ///< The text is the cycle.
        advance,    ///< `cycles()` pass.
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

    [[nodiscard]] i64 cycles() const { return static_cast<i64>(pair_key(id, argument)); }

    [[nodiscard]] std::string_view text(std::string_view whole) const {
        return {whole.data() + offset, length};
    }
};

struct ScannedChunk {
    std::span<const Event> events;
    std::vector<Event> storage;
    u32 lines = 0;
    // A log in another grammar has its events' texts here, and their lines' offsets apart.
    std::string text;
    std::vector<u32> line_offsets;

    /// An offset in the line of one of `events`.
    [[nodiscard]] size_t line_of(const Event& event) const {
        return text.empty() ? event.offset
                            : line_offsets[static_cast<size_t>(&event - events.data())];
    }
};

/// Turns lines into events. It has no state, so chunks may be scanned in any order and at once.
class Scanner {
public:
    explicit Scanner(std::span<const StageName> stages);
    void scan(const TextChunk& chunk, ScannedChunk& scanned) const;

private:
    class Line;
    /// The start of a stage that we follow, or either end of a stall.
    struct Usual {
        u64 tail = 1;  ///< What follows the id, with the newline, in the top bytes.
        u64 tail_mask = 0;
        Event::Kind kind = Event::Kind::stage;
        Stage stage = Stage::ignored;
        u16 command = 0;   ///< With its tab.
        u32 overhead = 0;  ///< The bytes that are not the id's.
    };
    struct Sifted {
        u32 start;
        u32 next;
        u32 slot;
    };

    [[nodiscard]] size_t slot_of(u64 outline) const { return outline * multiplier_ >> 56; }
    Sifted* sift(const char* text, std::span<const u32> starts, Sifted* out) const;
    Event* read_lines(const char* text, std::span<const Sifted> lines, Event* out,
                      size_t& wake_repeats) const;
    Event* read_wakes(const char* text, std::span<const Sifted> lines, Event* out,
                      size_t& repeats) const;
    Event* read_any(const char* text, Sifted sifted, Event* out) const;
    bool read_command(Line& line, Event& event) const;

    std::span<const StageName> names_;
    std::array<u64, 256> dull_{};
    std::array<Usual, 256> usual_{};
    u64 multiplier_ = 0x9e3779b97f4a7c15;
};

/// A line's command, its next two fields, and the rest.
using Fields = std::array<std::string_view, 4>;
Fields fields_of(std::string_view line);

// These three are about text that starts with `head`.
bool has_header(std::string_view head);
/// Whether it is a Kanata log, or the later part of one.
bool is_log(std::string_view head);
bool has_stage(std::string_view head, std::string_view name);

}  // namespace cycleprof::kanata
