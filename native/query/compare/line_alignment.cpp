#include "query/compare/line_alignment.h"

#include <algorithm>
#include <bit>

#include "base/hash.h"

namespace cycleprof {
namespace {

constexpr size_t most_pairs = size_t{1} << 22;
/// Of assuming one edit. It takes two signs of likeness to outweigh.
constexpr int edit_penalty = 25;

int likeness(const LinePrint& one, const LinePrint& other) {
    return 10 +
           20 * std::popcount(one.columns & other.columns) /
               std::max(std::popcount(one.columns | other.columns), 1) +
           (one.executions == other.executions ? 10 : 0) +
           (one.mnemonics == other.mnemonics ? 20 : 0);
}

/// The best chain of pairs, where each change of the shift from one pair to the next costs an edit.
std::vector<u32> pair_by_likeness(std::span<const LinePrint> before,
                                  std::span<const LinePrint> after, i64 shift) {
    struct Chain {
        int score = 0;
        u32 last = no_id;  ///< A pair, as its position in `before` * `width` + that in `after`.
    };

    const size_t width = after.size();
    std::vector<u32> previous(before.size() * width);
    IntegerMap<Chain> by_shift{{static_cast<u64>(shift), Chain{}}};
    std::vector<Chain> best_before(width + 1);  // Of the rows so far, by the first column unused.
    std::vector<Chain> row(width);
    for (size_t from = 0; from < before.size(); ++from) {
        for (size_t to = 0; to < width; ++to) {
            Chain chain{best_before[to].score - edit_penalty, best_before[to].last};
            const auto [same, added] =
                by_shift.try_emplace(u64{after[to].line} - before[from].line, chain);
            if (same->second.score >= chain.score) chain = same->second;
            previous[from * width + to] = chain.last;
            row[to] = same.value() = {chain.score + likeness(before[from], after[to]),
                                      static_cast<u32>(from * width + to)};
        }
        for (size_t to = 0; to < width; ++to)
            best_before[to + 1] = std::ranges::max({best_before[to + 1], best_before[to], row[to]},
                                                   {}, &Chain::score);
    }
    std::vector<u32> pairs(before.size(), no_id);
    for (u32 pair = best_before.back().last; pair != no_id; pair = previous[pair])
        pairs[pair / width] = static_cast<u32>(pair % width);
    return pairs;
}

}  // namespace

std::vector<u32> pair_by_shift(std::span<const LinePrint> before, std::span<const LinePrint> after,
                               i64 shift) {
    std::vector<u32> pairs;
    for (const LinePrint& print : before) {
        const auto found =
            std::ranges::lower_bound(after, print.line + shift, {}, &LinePrint::line);
        const bool is_there = found != after.end() && found->line == print.line + shift;
        pairs.push_back(is_there ? static_cast<u32>(found - after.begin()) : no_id);
    }
    return pairs;
}

std::vector<u32> align_lines(std::span<const LinePrint> before, std::span<const LinePrint> after,
                             i64 shift) {
    std::vector<u32> unedited = pair_by_shift(before, after, shift);
    if (before.empty() || after.empty() || before.size() * after.size() > most_pairs)
        return unedited;
    bool fits = unedited.back() == after.size() - 1;
    for (size_t at = 0; at < before.size(); ++at)
        fits &= unedited[at] == no_id || (before[at].columns & after[unedited[at]].columns) != 0;
    return fits ? unedited : pair_by_likeness(before, after, shift);
}

}  // namespace cycleprof
