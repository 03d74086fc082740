#include "readers/gem5/wrong_paths.h"

#include <algorithm>

namespace cycleprof::gem5 {
namespace {

constexpr u64 smallest_page = 4096;

}  // namespace

void WrongPaths::add(const Staged& squashed) {
    squashed_.resize(sets * ways);
    const std::span set = std::span(squashed_).subspan(squashed.sequence % sets * ways, ways);
    *std::ranges::min_element(set, {}, &Squashed::fetched) = {squashed.sequence,
                                                              squashed.ticks[fetch], squashed.pc};
}

u64 WrongPaths::missing(u64 after, u64 before) const {
    u64 count = 0;
    for (u64 sequence = after + 1; sequence < before; ++sequence)
        count += std::ranges::count(std::span(squashed_).subspan(sequence % sets * ways, ways),
                                    sequence, &Squashed::sequence) == 0
                     ? 1
                     : 0;
    return count;
}

void WrongPaths::learn_page(const std::string& cpu, const Commit& access) {
    const Outcome& outcome = access.outcome;
    const std::optional<Address> physical = outcome.has_address && outcome.sequence != no_sequence
                                                ? caches_.address_of_request(cpu, outcome.sequence)
                                                : std::nullopt;
    // The two differ within the page for the second part of an access across lines.
    if (physical && (physical->value ^ outcome.address.value) % smallest_page == 0)
        virtual_pages_[physical->value / smallest_page] = outcome.address.value / smallest_page;
}

void WrongPaths::pass_on_before(const std::string& cpu, const Commit& commit, u64 last_sequence,
                                Tick last_fetch) {
    const u64 end = commit.outcome.sequence;
    if (squashed_.empty() || end - last_sequence > sets) return;
    for (u64 sequence = last_sequence + 1; sequence < end; ++sequence) {
        const std::span set = std::span(squashed_).subspan(sequence % sets * ways, ways);
        const auto found = std::ranges::find_if(set, [&](const Squashed& it) {
            return it.sequence == sequence && it.fetched >= last_fetch &&
                   it.fetched <= commit.outcome.tick;
        });
        if (found == set.end()) continue;
        FlushedOp op{found->pc};
        if (const std::optional<Address> physical = caches_.address_of_request(cpu, sequence)) {
            const auto page = virtual_pages_.find(physical->value / smallest_page);
            if (page != virtual_pages_.end())
                op.address = {page->second * smallest_page + physical->value % smallest_page};
        }
        sink_.add_flushed(op);
    }
}

}  // namespace cycleprof::gem5
