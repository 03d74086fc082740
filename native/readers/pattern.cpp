#include "readers/pattern.h"

#include "base/error.h"
#include "base/text.h"
#include "input/wrong_form.h"
#include "readers/cursor.h"

namespace cycleprof {

Pattern::Pattern(std::string_view text, size_t least_digits)
    : is_anchored_(text.starts_with('^')), least_digits_(least_digits) {
    for (const std::string_view piece : split(text.substr(is_anchored_ ? 1 : 0), '*'))
        pieces_.emplace_back(piece);
}

bool Pattern::matches_at(std::string_view piece, std::string_view text, size_t at,
                         Match& match) const {
    LineCursor wanted(piece), cursor(text.substr(at));
    while (!wanted.at_end()) {
        const size_t before = cursor.rest().size();
        if (wanted.take("{d}")) {
            if (!cursor.padded_number(match.decimal)) return false;
        } else if (wanted.take("{}")) {
            cursor.skip_blanks();
            cursor.take("0x");
            const size_t start = cursor.rest().size();
            cursor.number<16>(match.number);
            const size_t digits = start - cursor.rest().size();
            if (digits < least_digits_ || digits > 16) return false;
        } else if (wanted.take(" ")) {
            wanted.skip_blanks();
            cursor.skip_blanks();
            // A label that is only the PC has lost the blank that would end it.
            if (cursor.rest().size() == before && !(cursor.at_end() && wanted.at_end()))
                return false;
        } else if (const std::string_view letter = wanted.rest().substr(0, 1);
                   !wanted.take(letter) || !cursor.take(letter)) {
            return false;
        }
    }
    match.end = text.size() - cursor.rest().size();
    return true;
}

std::optional<Pattern::Match> Pattern::find(std::string_view text, size_t from) const {
    constexpr size_t npos = std::string_view::npos;
    if ((is_anchored_ && from != 0) || from > text.size()) return std::nullopt;
    Match match{.end = from};
    for (const std::string_view piece : pieces_) {
        const bool is_fixed = is_anchored_ && piece.data() == pieces_.front().data();
        const std::string_view lead = piece.substr(0, piece.find_first_of("{ "));
        size_t at = is_fixed ? 0 : text.find(lead, match.end);
        while (at != npos && !matches_at(piece, text, at, match))
            at = is_fixed ? npos : text.find(lead, at + 1);
        if (at == npos) return std::nullopt;
    }
    return match;
}

std::optional<Pattern::Match> find_first(const Patterns& patterns, std::string_view text) {
    for (const Pattern& pattern : patterns)
        if (const auto match = pattern.find(text)) return match;
    return std::nullopt;
}

void for_each_mapping_entry(std::string_view text, const std::string& name, const TakeEntry& take) {
    const Ini ini(text);
    for (const std::string& section : ini.sections()) {
        for (const Ini::Entry& entry : ini.entries(section)) {
            try {
                if (entry.value.empty()) fail("expected KEY = VALUE");
                take(entry);
            } catch (const Error& error) {
                fail("{}:{}: {}.", name, entry.line, error.what());
            }
        }
    }
}

void for_each_mapping_entry(const Path& path, const TakeEntry& take) {
    const std::string text = read_small_file(path);
    if (const std::string_view form = wrong_form(text); !form.empty())
        fail("{} {}.", path.string(), form);
    for_each_mapping_entry(text, path.string(), take);
}

}  // namespace cycleprof
