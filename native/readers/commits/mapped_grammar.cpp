#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "readers/commits/commits.h"
#include "readers/commits/grammar.h"
#include "readers/ini.h"
#include "readers/pattern.h"

namespace cycleprof::commits {
namespace {

class MappedGrammar final : public Grammar {
public:
    explicit MappedGrammar(const Path& path) {
        habits.producer = "an unknown core";
        for_each_mapping_entry(path, [&](const Ini::Entry& entry) { add(entry); });
        if (is_tarmac()) return;
        if (isa_ == nullptr || pc_.empty() || encoding_.empty())
            fail("{}: the mapping of a commit log needs isa, pc and encoding.", path.string());
        habits.has_values = !result_.empty();
        habits.marks_misses = !miss_.empty();
        habits.marks_mispredicts = !mispredict_.empty();
    }

    [[nodiscard]] bool is_tarmac() const { return isa_ == nullptr && pc_.empty() && clock_ != 0; }
    [[nodiscard]] u64 clock() const { return clock_; }

    Verdict read(std::string_view line, LogFollower& follower) override {
        Verdict verdict = Verdict::unused;
        if (const auto pc = find_first(pc_, line)) {
            const auto encoding = find_first(encoding_, line);
            const auto cycle = find_first(cycle_, line);
            if (!encoding || (!cycle && !cycle_.empty()))
                return follower.end(), Verdict::unreadable;
            const auto word = static_cast<u32>(encoding->number);
            Retired& it = follower.begin(*isa_, {pc->number},
                                         is_thumb_ && word > 0xffff ? std::rotl(word, 16) : word);
            it.is_thumb = is_thumb_;
            if (cycle) it.cycle = cycle->decimal / std::max<u64>(clock_, 1);
            if (const auto thread = find_first(thread_, line))
                it.thread = static_cast<u32>(thread->decimal);
            verdict = Verdict::used;
        }
        Retired* const it = follower.open();
        if (it == nullptr) return verdict;
        const auto for_each = [&](const Patterns& patterns, auto take) {
            for_each_match(patterns, line, [&](const Pattern::Match& match) {
                take(match);
                verdict = Verdict::used;
            });
        };
        const auto add_result = [&](const Pattern::Match& match, Register first) {
            if (match.decimal < 32)
                it->results.push_back({static_cast<Register>(first + match.decimal), match.number});
        };
        for_each(result_, [&](const Pattern::Match& match) { add_result(match, 0); });
        for_each(float_result_,
                 [&](const Pattern::Match& match) { add_result(match, first_float_register); });
        for_each(address_,
                 [&](const Pattern::Match& match) { it->transfers.push_back({{match.number}}); });
        for_each(miss_, [&](const Pattern::Match&) { it->missed = true; });
        for_each(mispredict_, [&](const Pattern::Match&) { it->is_mispredicted = true; });
        return verdict;
    }

    [[nodiscard]] const char* advice() const override {
        return "No line matches the mapping's pc.";
    }

private:
    void add(const Ini::Entry& entry) {
        struct Key {
            std::string_view name;
            Patterns& patterns;
            bool needs_hexadecimal, needs_decimal;
        };
        const std::array<Key, 9> keys{{{"pc", pc_, true, false},
                                       {"encoding", encoding_, true, false},
                                       {"cycle", cycle_, false, true},
                                       {"thread", thread_, false, true},
                                       {"register", result_, true, true},
                                       {"float-register", float_result_, true, true},
                                       {"address", address_, true, false},
                                       {"miss", miss_, false, false},
                                       {"mispredict", mispredict_, false, false}}};
        if (const auto* key = std::ranges::find(keys, entry.key, &Key::name); key != keys.end()) {
            if (key->needs_hexadecimal && entry.value.find("{}") == std::string::npos)
                fail("{} needs {{}} where its hexadecimal number is", entry.key);
            if (key->needs_decimal && entry.value.find("{d}") == std::string::npos)
                fail("{} needs {{d}} where its decimal number is", entry.key);
            key->patterns.emplace_back(entry.value);
        } else if (entry.key == "core") {
            habits.producer = excerpt(entry.value);
        } else if (entry.key == "clock") {
            clock_ = parse_integer<u64>(entry.value).value_or(0);
            if (clock_ == 0) fail("clock is the count of the log's units of time in a cycle");
        } else if (entry.key == "isa") {
            is_thumb_ = entry.value == "thumb";
            isa_ = find_isa(is_thumb_ ? "arm" : entry.value);
            if (isa_ == nullptr || isa_->describe == nullptr || isa_->return_address_size != 0)
                fail("isa is riscv32, riscv64, aarch64, arm or thumb");
        } else {
            fail(
                "\"{}\" is no key for a commit log. There are core, isa, pc, encoding, cycle, "
                "clock, "
                "thread, register, float-register, address, miss and mispredict",
                excerpt(entry.key));
        }
    }

    const Isa* isa_ = nullptr;
    bool is_thumb_ = false;
    u64 clock_ = 0;
    Patterns pc_, encoding_, cycle_, thread_, result_, float_result_, address_, miss_, mispredict_;
};

}  // namespace

bool is_mapping(const Path& path) {
    bool has_own_key = false;
    for_each_mapping_entry(path, [&](const Ini::Entry& it) {
        has_own_key |= it.key == "isa" || it.key == "encoding" || it.key == "clock";
    });
    return has_own_key;
}

std::unique_ptr<Grammar> mapped_grammar(const Path& path) {
    auto mapped = std::make_unique<MappedGrammar>(path);
    if (mapped->is_tarmac()) return tarmac_grammar(mapped->clock());
    return mapped;
}

}  // namespace cycleprof::commits
