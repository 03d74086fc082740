// Tarmac has a line for each instruction, and then one for each of its accesses and registers:
//
//   53 clk cpu0 IT (53) 002109f0 f94003e1 O EL3h_s : LDR x1,[sp,#0]
//   53 clk cpu0 MR8 000ffb80:0000000ffb80 00000000_000ffbb8
//   53 clk cpu0 R X1 00000000000FFBB8
//
// or, in its other style, where the bytes of a row run from right to left:
//
//   0 tic ES  (00000000002109f0:f94003e1) O el3h_s: LDR x1,[sp,#0]
//         LD 00000000000ffb80 ........ ........ 00000000 000ffbb8    S:00000ffb80
#include <algorithm>
#include <bit>

#include "base/text.h"
#include "isa/aarch64.h"
#include "isa/arm.h"
#include "isa/assembly.h"
#include "readers/commits/grammar.h"

namespace cycleprof::commits {
namespace {

/// `no_register` for one that we do not follow. A name may have its bank after an underscore.
Register arm_register(std::string name, bool is_64_bit) {
    for (char& letter : name)
        letter = static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter);
    name.erase(std::min(name.find('_'), name.size()));
    if (is_one_of(name, {"sp", "wsp", "xsp", "msp", "psp"})) return is_64_bit ? 31 : 13;
    if (name == "lr") return is_64_bit ? 30 : 14;
    const std::optional<u8> number =
        name.size() > 1 ? parse_integer<u8>(name.substr(1)) : std::nullopt;
    if (!number || *number > 31) return no_register;
    if (!is_64_bit) return name[0] == 'r' && *number < 15 ? *number : no_register;
    if (std::string_view("bhsdqv").find(name[0]) != std::string_view::npos)
        return first_float_register + *number;
    return (name[0] == 'x' || name[0] == 'w') && *number < 31 ? *number : no_register;
}

class Tarmac final : public Grammar {
public:
    explicit Tarmac(u64 clock) : clock_(clock) {
        habits = {.producer = "a writer of Tarmac", .omits_unchanged_results = true};
    }

    Verdict read(std::string_view line, LogFollower& follower) override {
        LineWords words(line);
        const bool has_time = read_time(words);
        if (const std::string_view name = words.peek();
            name.starts_with("cpu") || name.find('.') != std::string_view::npos) {
            const auto found = std::ranges::find(cpus_, words.next());
            thread_ = static_cast<u32>(found - cpus_.begin());
            if (found == cpus_.end() && cpus_.size() < max_threads) cpus_.emplace_back(name);
        }
        const std::string_view kind = words.next();
        Retired* const open = follower.open() != nullptr && follower.open()->thread == thread_
                                  ? follower.open()
                                  : nullptr;
        if (is_one_of(kind, {"IT", "IS", "IF", "ES"}))
            return read_instruction(kind, words, follower);
        if (kind == "R") return read_register(words, open, follower);
        if (open != nullptr && (kind == "LD" || kind == "ST"))
            return read_row(words.next(), words, kind == "ST", *open);
        if (open != nullptr && !has_time && !open->transfers.empty() && hexadecimal(kind) &&
            words.peek().size() == 8)
            return read_row(kind, words, open->transfers.back().writes, *open);
        if (open != nullptr && read_transfer(kind, words, *open)) return Verdict::used;
        // What an exception writes is no result of the instruction before it.
        if (kind == "E" || kind == "EXC") follower.end();
        return has_time || is_one_of(kind, {"BR", "EXC", "LD", "ST", "Tarmac"}) ? Verdict::unused
                                                                                : Verdict::foreign;
    }

private:
    /// The unit may be joined to the number, or be missing.
    bool read_time(LineWords& words) {
        LineCursor cursor(words.peek());
        u64 time = 0;
        if (!cursor.number(time)) return false;
        LineWords after = words;
        after.next();
        const auto is_unit = [](std::string_view it) {
            return is_one_of(it, {"clk", "tic", "cyc", "cs", "fs", "ps", "ns", "us", "ms"});
        };
        const std::string_view unit =
            cursor.at_end() && is_unit(after.peek()) ? after.next() : cursor.rest();
        if (!is_unit(unit) && (!unit.empty() || after.peek().size() >= 8)) return false;
        words = after;
        cycle_ = clock_ != 0     ? std::optional(time / clock_)
                 : unit == "cyc" ? std::optional(time)
                                 : std::nullopt;
        return true;
    }

    /// "(53) 002109f0 f94003e1 O", "(002109f0:f94003e1) O", or "(002109f0:00000035) 002109f0 4770
    /// T16".
    Verdict read_instruction(std::string_view kind, LineWords words, LogFollower& follower) {
        std::string_view pc = words.next(), encoding;
        if (pc == "EXC" || pc == "Reset") return follower.end(), Verdict::unused;
        if (pc.starts_with('(') && kind == "ES") {
            encoding = pc.substr(std::min(pc.find(':'), pc.size() - 1) + 1);
            encoding = encoding.substr(0, encoding.find(')'));
            pc.remove_prefix(1);
        } else {
            if (pc.starts_with('(')) pc = words.next();
            encoding = words.next();
        }
        const std::optional<u64> address = hexadecimal(pc.substr(0, pc.find(':')));
        const std::optional<u64> bits = hexadecimal(encoding);
        // Its fetch has failed.
        if (encoding.starts_with('-')) return follower.end(), Verdict::unused;
        if (!address || !bits) return follower.end(), Verdict::unreadable;
        // A core that has only Thumb may not name it.
        const std::string_view state = words.next();
        is_64_bit_ = state == "O";
        const bool is_thumb = !is_64_bit_ && state != "A";
        const auto word = static_cast<u32>(*bits);
        Retired& it = follower.begin(is_64_bit_ ? aarch64 : arm, {*address & ~u64{1}},
                                     is_thumb && word > 0xffff ? std::rotl(word, 16) : word);
        it.thread = thread_;
        it.cycle = cycle_;
        it.is_thumb = is_thumb;
        it.is_annulled = kind == "IS" || words.rest().find("CCFAIL") != std::string_view::npos;
        return Verdict::used;
    }

    Verdict read_register(LineWords words, Retired* open, LogFollower& follower) const {
        const std::string_view name = words.next();
        const Register known = arm_register(std::string(name), is_64_bit_);
        if (words.peek().starts_with('(')) words.next();
        // A wide value may come in several words, the lowest last.
        std::string digits;
        for (std::string_view word; !(word = words.next()).empty() && word[0] != '(';)
            digits += word;
        std::erase(digits, ':');
        std::erase(digits, '_');
        const std::optional<u64> value = hexadecimal(
            std::string_view(digits).substr(digits.size() - std::min<size_t>(digits.size(), 16)));
        if (known == no_register || !value) return Verdict::unused;
        if (open != nullptr) {
            open->results.push_back({known, *value});
        } else if (name.find('_') == std::string_view::npos) {
            follower.set_register(thread_, {known, *value});
        }
        return Verdict::used;
    }

    /// "MR8", "MW4X", "R08" or "MNW4___D", and then the address and the data.
    static bool read_transfer(std::string_view kind, LineWords words, Retired& it) {
        const size_t digit = kind.find_first_of("0123456789");
        if (digit - 1 > 2 || (digit > 1 && kind[0] != 'M') ||
            (kind[digit - 1] != 'R' && kind[digit - 1] != 'W') || kind.ends_with('I'))
            return false;
        u64 size = 0;
        LineCursor(kind.substr(digit)).number(size);
        if (words.peek() == "X" || words.peek().starts_with('(')) words.next();
        const std::string_view place = words.next();
        const std::optional<u64> address = hexadecimal(place.substr(0, place.find(':')));
        const bool writes = kind[digit - 1] == 'W';
        if (address)
            it.transfers.push_back(
                {{*address},
                 static_cast<u8>(size),
                 writes && size <= sizeof(u64) ? hexadecimal(words.next()) : std::nullopt,
                 writes});
        return address.has_value();
    }

    static Verdict read_row(std::string_view place, LineWords words, bool writes, Retired& it) {
        constexpr size_t row_size = 16;
        std::string row;
        for (int group = 0; group < 4; ++group) row += words.next();
        const std::optional<u64> base = hexadecimal(place);
        const size_t first = row.find_first_not_of('.'), last = row.find_last_not_of('.');
        if (!base || row.size() != 2 * row_size || first == std::string::npos)
            return Verdict::unreadable;
        const size_t size = last / 2 - first / 2 + 1;
        it.transfers.push_back({{*base + row_size - 1 - last / 2},
                                static_cast<u8>(size),
                                writes && size <= sizeof(u64)
                                    ? hexadecimal(row.substr(first, last + 1 - first))
                                    : std::nullopt,
                                writes});
        return Verdict::used;
    }

    u64 clock_;
    std::optional<u64> cycle_;
    std::vector<std::string> cpus_;
    u32 thread_ = 0;
    bool is_64_bit_ = false;
};

}  // namespace

std::unique_ptr<Grammar> tarmac_grammar(u64 clock) { return std::make_unique<Tarmac>(clock); }

}  // namespace cycleprof::commits
