#include "model/directions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace cycleprof {
namespace {

/// A table of two-bit counters.
class Counters {
public:
    Counters(u32 index_bits, u8 first) : values_(size_t{1} << index_bits, first) {}

    [[nodiscard]] bool says_yes(u64 index) const {
        return values_[index & (values_.size() - 1)] > 1;
    }
    void learn(u64 index, bool yes) {
        u8& value = values_[index & (values_.size() - 1)];
        value = static_cast<u8>(std::clamp(value + (yes ? 1 : -1), 0, 3));
    }

private:
    std::vector<u8> values_;
};

constexpr u8 weakly_taken = 2;

/// The history is mixed into the top bits of the index.
class Gshare : public DirectionPredictor {
public:
    explicit Gshare(const Predictor& size)
        : history_bits_(std::min(size.history_bits, size.index_bits)),
          shift_(size.index_bits - history_bits_),
          counters_(size.index_bits, weakly_taken) {}

    [[nodiscard]] bool predict(u64 pc) const override {
        return counters_.says_yes(pc ^ history_ << shift_);
    }
    void learn(u64 pc, bool taken) override {
        counters_.learn(pc ^ history_ << shift_, taken);
        history_ = low_bits(history_ << 1 | (taken ? 1 : 0), history_bits_);
    }

private:
    u32 history_bits_;
    u32 shift_;
    Counters counters_;
    u64 history_ = 0;
};

/// The Alpha 21264's: the global history chooses between itself and the branch's own.
class Tournament : public DirectionPredictor {
public:
    explicit Tournament(const Predictor& size)
        : history_bits_(std::min(size.history_bits, size.index_bits)),
          histories_(size_t{1} << size.local_bits),
          local_(size.local_bits, 0),
          global_(size.index_bits, 0),
          prefers_global_(size.index_bits, 0) {}

    [[nodiscard]] bool predict(u64 pc) const override {
        return prefers_global_.says_yes(history_)
                   ? global_.says_yes(history_)
                   : local_.says_yes(histories_[pc & (histories_.size() - 1)]);
    }
    void learn(u64 pc, bool taken) override {
        u16& own = histories_[pc & (histories_.size() - 1)];
        if (local_.says_yes(own) != global_.says_yes(history_))
            prefers_global_.learn(history_, global_.says_yes(history_) == taken);
        local_.learn(own, taken);
        global_.learn(history_, taken);
        own = static_cast<u16>(own << 1 | (taken ? 1 : 0));
        history_ = low_bits(history_ << 1 | (taken ? 1 : 0), history_bits_);
    }

private:
    u32 history_bits_;
    std::vector<u16> histories_;
    Counters local_;
    Counters global_;
    Counters prefers_global_;
    u64 history_ = 0;
};

/// Seznec and Michaud's TAGE: tagged tables whose histories grow geometrically. The longest that
/// knows the branch decides, and a mistake claims an entry in a longer one.
class Tage : public DirectionPredictor {
public:
    explicit Tage(const Predictor& size) : base_(size.index_bits, weakly_taken) {
        const double longest = std::max(size.history_bits, shortest);
        for (size_t at = 0; at < tables_.size(); ++at) {
            const double place = static_cast<double>(at) / (table_count - 1);
            const auto length =
                static_cast<u32>(std::lround(shortest * std::pow(longest / shortest, place)));
            tables_[at] = {length,
                           {length % 31},
                           {length % 29},
                           std::vector<Entry>(size_t{1} << size.index_bits)};
        }
    }

    [[nodiscard]] bool predict(u64 pc) const override {
        const size_t provider = longest_below(table_count, pc);
        if (provider == table_count) return base_.says_yes(pc);
        // An entry that has just been claimed knows less than a shorter one.
        const Entry& entry = tables_[provider].at(pc);
        const bool is_new = entry.useful == 0 && (entry.counter == 0 || entry.counter == -1);
        return verdict(is_new && trust_in_new_ < 0 ? longest_below(provider, pc) : provider, pc);
    }

    void learn(u64 pc, bool taken) override {
        const size_t provider = longest_below(table_count, pc);
        const bool was_right = verdict(provider, pc) == taken;
        if (provider == table_count) {
            base_.learn(pc, taken);
        } else {
            Entry& entry = tables_[provider].at(pc);
            if ((verdict(longest_below(provider, pc), pc) == taken) != was_right) {
                if (entry.useful == 0) nudge(trust_in_new_, was_right, -8, 7);
                nudge(entry.useful, was_right, 0, 3);
            }
            nudge(entry.counter, taken, -4, 3);
        }
        if (!was_right) claim(provider == table_count ? 0 : provider + 1, pc, taken);
        history_[++now_ % history_.size()] = taken;
        for (Table& table : tables_)
            table.push(taken, history_[(now_ - table.length) % history_.size()]);
    }

private:
    static constexpr size_t table_count = 6;
    static constexpr u32 shortest = 4;
    static constexpr u32 tag_bits = 11;

    /// A long history, folded to a few bits by exclusive or.
    template <u32 bits>
    struct Folded {
        u32 oldest_bit;
        u32 value = 0;

        void push(bool newest, bool oldest) {
            value = (value << 1 | (newest ? 1U : 0U)) ^ (oldest ? 1U : 0U) << oldest_bit;
            value = (value ^ value >> bits) & ((1U << bits) - 1);
        }
    };
    struct Entry {
        u16 tag = 0xffff;
        signed char counter = 0;
        signed char useful = 0;
    };
    struct Table {
        u32 length;
        // Primes, or the turns of a short loop would fold onto the same few bits. Two, since one
        // cannot tell a history from itself shifted by its width.
        Folded<31> first;
        Folded<29> second;
        std::vector<Entry> entries;

        void push(bool newest, bool oldest) {
            first.push(newest, oldest);
            second.push(newest, oldest);
        }
        [[nodiscard]] u64 mixed(u64 pc) const {
            constexpr u64 odd = 0x9e3779b97f4a7c15;
            const u64 all = std::rotl(pc, 2) * odd ^ first.value ^ u64 { second.value } << 31;
            return (all ^ all >> 32) * odd;
        }
        [[nodiscard]] size_t index(u64 pc) const { return mixed(pc) >> 29 & (entries.size() - 1); }
        [[nodiscard]] u16 tag(u64 pc) const {
            return static_cast<u16>(mixed(pc) >> (64 - tag_bits));
        }
        [[nodiscard]] const Entry& at(u64 pc) const { return entries[index(pc)]; }
        Entry& at(u64 pc) { return entries[index(pc)]; }
    };

    static void nudge(signed char& value, bool up, int least, int most) {
        value = static_cast<signed char>(std::clamp(value + (up ? 1 : -1), least, most));
    }

    /// `table_count` stands for the base table.
    [[nodiscard]] size_t longest_below(size_t end, u64 pc) const {
        while (end-- > 0)
            if (tables_[end].at(pc).tag == tables_[end].tag(pc)) return end;
        return table_count;
    }

    [[nodiscard]] bool verdict(size_t table, u64 pc) const {
        return table == table_count ? base_.says_yes(pc) : tables_[table].at(pc).counter >= 0;
    }

    void claim(size_t first, u64 pc, bool taken) {
        // Or two that meet in one entry would take it from each other for ever.
        if (first + 1 < table_count && lots_() % 4 == 0) ++first;
        for (size_t at = first; at < table_count; ++at) {
            if (tables_[at].at(pc).useful != 0) continue;
            tables_[at].at(pc) = {tables_[at].tag(pc), static_cast<signed char>(taken ? 0 : -1)};
            return;
        }
        for (size_t at = first; at < table_count; ++at) --tables_[at].at(pc).useful;
    }

    Counters base_;
    std::array<Table, table_count> tables_;
    std::array<bool, 1024> history_{};
    size_t now_ = 0;
    signed char trust_in_new_ = 0;
    std::minstd_rand lots_;
};

}  // namespace

std::unique_ptr<DirectionPredictor> make_direction_predictor(const Predictor& size) {
    switch (size.kind) {
        case Predictor::Kind::tournament: return std::make_unique<Tournament>(size);
        case Predictor::Kind::tage: return std::make_unique<Tage>(size);
        default: return std::make_unique<Gshare>(size);
    }
}

}  // namespace cycleprof
