#pragma once

#include <memory>

#include "readers/commits/log_follower.h"
#include "readers/cursor.h"

namespace cycleprof::commits {

/// One writer's way of logging.
class Grammar {
public:
    enum class Verdict : u8 { used, unused, foreign, unreadable };

    virtual ~Grammar() = default;
    /// The line is not empty, and has no blanks at its ends.
    virtual Verdict read(std::string_view line, LogFollower& follower) = 0;
    /// What to do if no instruction was read.
    [[nodiscard]] virtual const char* advice() const { return "Did the simulation run?"; }

    Habits habits;
};

std::unique_ptr<Grammar> spike_grammar();
std::unique_ptr<Grammar> ibex_grammar();
std::unique_ptr<Grammar> cva6_grammar();
/// With a `clock` of 0, only times that say that they are cycles are taken.
std::unique_ptr<Grammar> tarmac_grammar(u64 clock);
/// A file that has a `clock` alone gives the grammar of Tarmac.
std::unique_ptr<Grammar> mapped_grammar(const Path& path);

/// Reads a line word by word.
class LineWords {
public:
    explicit LineWords(std::string_view line) : cursor_(line) {}

    /// Empty at the end.
    std::string_view next() {
        cursor_.skip_blanks();
        const std::string_view rest = cursor_.rest();
        size_t size = 0;
        while (size < rest.size() && rest[size] != ' ' && rest[size] != '\t') ++size;
        cursor_ = LineCursor(rest.substr(size));
        return rest.substr(0, size);
    }
    [[nodiscard]] std::string_view peek() const { return LineWords(*this).next(); }
    [[nodiscard]] std::string_view rest() const { return cursor_.rest(); }

private:
    LineCursor cursor_;
};

/// Of up to 64 bits, or else the low ones. It may start with "0x" and hold underscores.
inline std::optional<u64> hexadecimal(std::string_view word) {
    LineCursor cursor(word);
    cursor.take("0x");
    u64 value = 0;
    do {
        const size_t before = cursor.rest().size();
        u64 part = 0;
        if (!cursor.number<16>(part)) return std::nullopt;
        const size_t bits = (before - cursor.rest().size()) * 4;
        value = (bits < 64 ? value << bits : 0) | part;
    } while (cursor.take("_"));
    return cursor.at_end() ? std::optional(value) : std::nullopt;
}

}  // namespace cycleprof::commits
