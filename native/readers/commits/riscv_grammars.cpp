#include "base/text.h"
#include "isa/assembly.h"
#include "isa/riscv.h"
#include "readers/commits/grammar.h"

namespace cycleprof::commits {
namespace {

/// A PC is printed at the width of the registers, or of a virtual address.
const Isa& isa_of_pc(std::string_view word) {
    return word.size() - (word.starts_with("0x") ? 2 : 0) <= 8 ? riscv32 : riscv64;
}

/// "x5" or "f10", or the ABI's "t0" or "fa0". `no_register` for the zero register and all else.
Register riscv_register(std::string_view name) {
    if (name.size() < 2) return no_register;
    constexpr auto specials = std::to_array<std::string_view>({"ra", "sp", "gp", "tp"});
    if (const auto* found = std::ranges::find(specials, name); found != specials.end())
        return static_cast<Register>(found - specials.begin() + 1);
    const bool is_float = name[0] == 'f';
    if (is_float && name[1] > '9') name.remove_prefix(1);
    const std::optional<u8> found = register_number(name, 32);
    if (!found) return no_register;
    int number = *found;
    switch (name[0]) {
        case 'a': number += 10; break;
        case 's': number += number < 2 ? 8 : 16; break;
        case 't': number += is_float ? (number < 8 ? 0 : 20) : (number < 3 ? 5 : 25); break;
        case 'f':
        case 'x': break;
        default: return no_register;
    }
    if (number >= 32 || (number == 0 && !is_float)) return no_register;
    return static_cast<Register>(number + (is_float ? first_float_register : 0));
}

void add_value(std::vector<Retired::Value>& values, std::string_view name,
               std::string_view number) {
    const Register known = riscv_register(name);
    if (const std::optional<u64> value = hexadecimal(number); value && known != no_register)
        values.push_back({known, *value});
}

/// core   0: 3 0x0000000080000010 (0x00a5a023) x5  0x0000000000000001 mem 0x0000000080001000 0x01
///
/// Older versions, and CVA6's RVFI tracer, leave the core out and put a blank into "x 5".
class Spike final : public Grammar {
public:
    Spike() { habits.producer = "Spike, or another writer of its commit log"; }

    Verdict read(std::string_view line, LogFollower& follower) override {
        LineWords words(line);
        std::optional<u32> core = 0;
        const bool names_core = line.starts_with("core");
        if (names_core) {
            const size_t colon = std::min(line.find(':'), line.size() - 1);
            core = colon > 4 ? parse_integer<u32>(trim(line.substr(4, colon - 4))) : std::nullopt;
            words = LineWords(line.substr(colon + 1));
        }
        const std::string_view mode = words.next(), pc = words.next(), encoding = words.next();
        has_disassembly_ |= names_core && pc.starts_with("(0x");
        if (mode.size() != 1 || !pc.starts_with("0x")) {
            return names_core || line.find(" exception @ ") != std::string_view::npos
                       ? Verdict::unused
                       : Verdict::foreign;
        }
        if (!encoding.starts_with("(0x") || !encoding.ends_with(')')) return Verdict::unreadable;
        const std::optional<u64> address = hexadecimal(pc);
        const std::optional<u64> bits = hexadecimal(encoding.substr(1, encoding.size() - 2));
        if (!core || !address || !bits) return Verdict::unreadable;
        Retired& it = follower.begin(isa_of_pc(pc), {*address}, static_cast<u32>(*bits));
        it.thread = *core;
        read_effects(words, it);
        return Verdict::used;
    }

    [[nodiscard]] const char* advice() const override {
        return has_disassembly_ ? "It has the lines of -l alone. Run Spike with --log-commits."
                                : Grammar::advice();
    }

private:
    static void read_effects(LineWords words, Retired& it) {
        for (std::string_view word; !(word = words.next()).empty();) {
            if (word == "mem") {
                const std::optional<u64> address = hexadecimal(words.next());
                const bool writes = words.peek().starts_with("0x");
                const std::string_view data = writes ? words.next() : "0x";
                if (address)
                    it.transfers.push_back({{*address},
                                            static_cast<u8>((data.size() - 2) / 2),
                                            hexadecimal(data),
                                            writes});
            } else if (word == "x" || word == "f") {
                const std::string name = std::string(word) + std::string(words.next());
                add_value(it.results, name, words.next());
            } else if (words.peek().starts_with("0x")) {
                add_value(it.results, word[0] == 'x' || word[0] == 'f' ? word : "", words.next());
            }
        }
    }

    bool has_disassembly_ = false;
};

/// 130 <tab> 61 <tab> 00100150 <tab> 4481 <tab> c.sw x9,0(x10) <tab> x9:0x00000000 x10=0x… PA:0x…
/// store:0x…
class Ibex final : public Grammar {
public:
    Ibex() { habits.producer = "Ibex's tracer"; }

    Verdict read(std::string_view line, LogFollower& follower) override {
        LineWords words(line);
        const std::string_view time = words.next();
        if (time == "Time") return Verdict::unused;
        // Its unit may stand apart.
        if (words.peek().ends_with('s')) words.next();
        const std::optional<u64> cycle = parse_integer<u64>(words.next());
        const std::string_view pc = words.next(), encoding = words.next();
        if (!cycle || time[0] > '9' || pc.size() != 8) return Verdict::foreign;
        const std::optional<u64> address = hexadecimal(pc), bits = hexadecimal(encoding);
        if (!address || !bits || (encoding.size() != 4 && encoding.size() != 8))
            return Verdict::unreadable;
        // It has trapped, and so has not retired.
        if (words.peek().starts_with("-->")) return Verdict::unused;
        Retired& it = follower.begin(riscv32, {*address}, static_cast<u32>(*bits));
        it.cycle = cycle;
        for (std::string_view word; !(word = words.next()).empty();) {
            const size_t mark = word.find_first_of(":=");
            if (mark == std::string_view::npos) continue;
            const std::string_view name = word.substr(0, mark),
                                   value = word.substr(mark + 1, word.find('+') - mark - 1);
            if (name == "PA" && hexadecimal(value)) {
                it.transfers.push_back({{*hexadecimal(value)}});
            } else if (name == "store" && !it.transfers.empty()) {
                it.transfers.back().writes = true;
            } else {
                add_value(word[mark] == '=' ? it.results : it.sources, name, value);
            }
        }
        return Verdict::used;
    }
};

/// 1340ns 52 M 0000000080000010 0 00a5a023 sw a0, 0(a1) a0  :0000000000000001 a1  :… VA: … PA: …
///
/// The digit before the encoding marks a mispredict, and older versions lack it.
class Cva6 final : public Grammar {
public:
    Cva6() { habits = {.producer = "CVA6's tracer", .has_stale_addresses = true}; }

    Verdict read(std::string_view line, LogFollower& follower) override {
        LineWords words(line);
        const std::string_view time = words.next();
        if (time == "Exception" || time == "tval:") return Verdict::unused;
        if (words.peek().ends_with('s')) words.next();
        const std::optional<u64> cycle = parse_integer<u64>(words.next());
        if (!cycle || time[0] > '9' || !is_one_of(words.next(), {"M", "S", "U", "D"}))
            return Verdict::foreign;
        const std::string_view pc = words.next();
        const std::string_view mark = words.peek().size() == 1 ? words.next() : "";
        const std::optional<u64> address = hexadecimal(pc), bits = hexadecimal(words.next());
        if (!address || !bits) return Verdict::unreadable;
        Retired& it = follower.begin(isa_of_pc(pc), {*address}, static_cast<u32>(*bits));
        it.cycle = cycle;
        it.is_mispredicted = mark == "1";
        habits.marks_mispredicts |= !mark.empty();
        read_effects(words.rest(), it);
        return Verdict::used;
    }

private:
    /// The first register is the result, if the instruction has one.
    static void read_effects(std::string_view text, Retired& it) {
        bool is_first = true;
        for (size_t colon = 0; (colon = text.find(':')) != std::string_view::npos;) {
            const std::string_view before = trim(text.substr(0, colon));
            const std::string_view name = before.substr(before.rfind(' ') + 1);
            LineWords after(text.substr(colon + 1));
            const std::string_view value = after.next();
            text = after.rest();
            if (name == "VA" && hexadecimal(value)) it.transfers.push_back({{*hexadecimal(value)}});
            add_value(std::exchange(is_first, false) ? it.results : it.sources, name, value);
        }
    }
};

}  // namespace

std::unique_ptr<Grammar> spike_grammar() { return std::make_unique<Spike>(); }
std::unique_ptr<Grammar> ibex_grammar() { return std::make_unique<Ibex>(); }
std::unique_ptr<Grammar> cva6_grammar() { return std::make_unique<Cva6>(); }

}  // namespace cycleprof::commits
