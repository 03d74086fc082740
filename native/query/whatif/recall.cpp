#include "query/whatif/recall.h"

#include <map>
#include <ranges>

#include "base/hash.h"

namespace cycleprof {
namespace {

/// Adds the lines that `block`'s records use and that are not in `later`, the last one first.
void add_own_lines(const Block& block, IntegerMap<bool>& later, std::vector<Interlude>& lines) {
    std::map<u16, WarmLines> by_thread;
    for (const Record& record : std::views::reverse(block.records)) {
        const u64 use = WarmLines::use_of(record.address.value, WarmLines::read);
        if (record.is(Record::has_address) &&
            later.try_emplace(use ^ u64{record.thread} << 48).second)
            by_thread[record.thread].uses.push_back(use);
    }
    for (auto& [thread, own] : by_thread) {
        std::ranges::reverse(own.uses);
        lines.push_back({std::move(own), thread});
    }
}

}  // namespace

void recall_lines(const Index& index, size_t first, size_t number, Block& block) {
    // A sampled recording has lists of them, and any other run only its records.
    const bool has_lists = index.trace().unseen_instructions != 0;
    const size_t furthest = has_lists ? 256 : 64;
    u64 wanted = lines_to_warm(index.machine());
    std::vector<Interlude> recalled;
    IntegerMap<bool> seen;
    Block earlier;
    for (first = std::max(first, number - std::min(number, furthest));
         number > first && wanted != 0;) {
        index.records().read(--number, Block::without_timing | Block::with_interludes, earlier);
        if (!has_lists) add_own_lines(earlier, seen, earlier.interludes);
        for (Interlude& it : std::views::reverse(earlier.interludes)) {
            const auto* lines = it.as<WarmLines>();
            if (lines == nullptr) continue;
            wanted -= std::min<u64>(wanted, lines->uses.size());
            recalled.emplace_back(std::move(it)).before = 0;
        }
    }
    block.interludes.insert(block.interludes.begin(), std::move_iterator(recalled.rbegin()),
                            std::move_iterator(recalled.rend()));
}

}  // namespace cycleprof
