// The lines of gem5's debug output that matter. Their texts point into the chunk.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/hash.h"
#include "input/text_input.h"
#include "readers/cursor.h"

namespace cycleprof::gem5 {

using Tick = u64;
inline constexpr u64 no_sequence = ~u64{0};

/// The part of the simulated machine that wrote a line.
struct Component {
    std::string_view name;
    u64 key = 0;  ///< A hash of the name.
};

/// What Exec says of a micro-op as it commits or faults.
struct Outcome {
    Tick tick = 0;        ///< On the O3 CPU, of its fetch.
    Tick printed_at = 0;  ///< At least; the tick of the last line before it that is not Exec's.
    u64 sequence = no_sequence;
    Address address;
    std::array<u64, 2> data{};
    u8 data_words = 0;
    bool has_address = false;
    bool is_annulled = false;
};

struct Executed {
    Component cpu;
    std::string_view text;
    std::string_view op_class;
    Address pc;
    u16 thread = 0;
    u16 micro_pc = 0;
    bool is_heading = false;  ///< It only names the instruction whose micro-ops follow.
    Outcome outcome;
};

enum Stage : u8 { fetch, decode, rename, dispatch, issue, complete, retire, store, stage_count };
/// 0 for a stage that was not reached.
using StageTicks = std::array<Tick, stage_count>;

/// An O3PipeView record, or the part of one that is in this chunk.
struct Staged {
    std::string_view text;
    Address pc;
    u64 sequence = 0;
    StageTicks ticks{};
    u16 micro_pc = 0;
    bool has_start = false;
    bool has_end = false;
};

/// A line of Cache's or LSQUnit's about a packet.
struct Packet {
    enum class Kind : u8 { hit, miss, uncached, coalesced, response, supplied, sent, blocked };
    enum class Command : u8 { read, write, fetch, prefetch, between_caches };

    Component component;
    Tick tick = 0;
    AddressRange range;  ///< Physical.
    u64 sequence = 0;
    Kind kind = Kind::hit;
    Command command = Command::read;
};

struct Unreadable {
    const char* problem;
};

struct Line {
    u32 offset;
    std::variant<Executed, Staged, Packet, Unreadable> content;
};

/// Turns chunks into lines. Each worker has its own.
class Scanner {
public:
    struct Unused {
        std::string name;
        u64 count = 0;
    };

    void scan(const TextChunk& chunk);

    // These four are of the last chunk. Its tick is 0 if it has no debug line but Exec's.
    [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
    [[nodiscard]] u64 line_count() const { return line_count_; }
    [[nodiscard]] Tick last_tick() const { return last_tick_; }
    [[nodiscard]] bool is_cut() const { return is_cut_; }
    /// Of all chunks, by component.
    [[nodiscard]] const IntegerMap<Unused>& unused() const { return unused_; }

private:
    /// The start of a debug line.
    struct Prefix {
        std::string_view text;
        Tick tick = 0;
        Component component;
        bool is_component = false;
    };

    bool take_prefix(LineCursor& cursor);
    bool read_line(std::string_view line);
    void read_other(std::string_view line);
    void read_stage(std::string_view rest);
    bool read_message(Tick tick, const Component& component, std::string_view message);
    void count_unused(const Component& component);
    template <typename Content>
    void add(const std::optional<Content>& content, const char* problem);

    std::vector<Line> lines_;
    Prefix prefix_;  ///< Of the latest.
    u32 offset_ = 0;
    bool is_cut_ = false;
    u64 line_count_ = 0;
    Tick last_tick_ = 0;
    Tick latest_tick_ = 0;  ///< Of any line in this chunk, even Exec's.
    IntegerMap<Unused> unused_;
};

}  // namespace cycleprof::gem5
