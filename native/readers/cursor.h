#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/types.h"

namespace cycleprof {

/// Reads a line from left to right. Whatever fails to match takes nothing.
class LineCursor {
public:
    explicit LineCursor(std::string_view text) : rest_(text) {}

    [[nodiscard]] std::string_view rest() const { return rest_; }
    [[nodiscard]] bool at_end() const { return rest_.empty(); }

    bool take(std::string_view word) {
        if (!rest_.starts_with(word)) return false;
        rest_.remove_prefix(word.size());
        return true;
    }

    /// Moves on to just after the next `word`.
    bool pass(std::string_view word) {
        const size_t at = rest_.find(word);
        if (at != std::string_view::npos) rest_.remove_prefix(at + word.size());
        return at != std::string_view::npos;
    }

    std::string_view until(char stop) {
        // It is mostly a few bytes away, which a loop reaches sooner than the C library.
        size_t count = 0;
        while (count < rest_.size() && rest_[count] != stop) ++count;
        rest_.remove_prefix(count);
        return {rest_.data() - count, count};
    }

    std::string_view until_distant(char stop) {
        const std::string_view passed = rest_.substr(0, rest_.find(stop));
        rest_.remove_prefix(passed.size());
        return passed;
    }

    void skip_blanks() {
        while (!rest_.empty() && (rest_.front() == ' ' || rest_.front() == '\t'))
            rest_.remove_prefix(1);
    }

    /// A number of more than 64 bits wraps around.
    template <unsigned Base = 10>
    bool number(u64& value) {
        u64 sum = 0;
        size_t count = 0;
        for (u8 digit = 0;
             count < rest_.size() && (digit = digits[static_cast<u8>(rest_[count])]) < Base;
             ++count)
            sum = sum * Base + digit;
        rest_.remove_prefix(count);
        value = sum;
        return count != 0;
    }

    /// After any blanks, with which Verilog pads its numbers.
    template <unsigned Base = 10>
    bool padded_number(u64& value) {
        skip_blanks();
        return number<Base>(value);
    }

private:
    static constexpr std::array<u8, 256> digits = [] {
        std::array<u8, 256> table{};
        table.fill(255);
        for (u8 digit = 0; digit < 16; ++digit)
            table["0123456789abcdef"[digit]] = table["0123456789ABCDEF"[digit]] = digit;
        return table;
    }();

    std::string_view rest_;
};

}  // namespace cycleprof
