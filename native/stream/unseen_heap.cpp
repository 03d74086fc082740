#include "stream/unseen_heap.h"

#include <algorithm>
#include <ranges>

#include "isa/x86_64.h"

namespace cycleprof {

namespace {

/// A call that is there already is left out, so that a recursion has few chains.
void find_chain(const std::vector<FollowedCall>& calls, std::vector<OpId>& chain) {
    constexpr size_t longest_chain = 16;
    constexpr size_t deepest_search = 64;
    chain.clear();
    for (const FollowedCall& call :
         calls | std::views::reverse | std::views::take(deepest_search)) {
        if (std::ranges::count(chain, call.op) == 0) chain.push_back(call.op);
        if (chain.size() == longest_chain) return;
    }
}

u64 hash_of_chain(std::span<const OpId> chain) {
    u64 hash = 0;
    for (const OpId call : chain) hash = IntegerHash()(hash + call + 1);
    return hash;
}

}  // namespace

void UnseenHeap::enter(ThreadState& thread, const Allocator& allocator, bool is_kept) {
    constexpr size_t most_glimpses = 3000;
    constexpr i64 longest_glimpsed_call = 5000;
    constexpr u64 large_block = 16 << 10;
    constexpr size_t calls_of_a_kind = 4;
    const auto argument = [&](u8 position) { return thread.registers[x86_64.arguments[position]]; };
    OpenAllocation& call = thread.allocation = {&allocator, thread.calls.size()};
    if (allocator.stores_into) call.stores_into = {argument(*allocator.stores_into)};
    if ((allocator.size || allocator.fixed_size) && call.depth != 0) {
        call.size = allocator.fixed_size ? *allocator.fixed_size
                                         : argument(*allocator.size) *
                                               (allocator.count ? argument(*allocator.count) : 1);
        find_chain(thread.calls, thread.chain);
        const std::span<const OpId> chain = thread.chain;
        const u64 kind = hash_of_chain(
            call.size < large_block ? chain.first(std::min(chain.size(), calls_of_a_kind)) : chain);
        if (seen_kinds_.emplace(kind, true).second && !is_kept && ++glimpses_ <= most_glimpses)
            thread.glimpse_left = longest_glimpsed_call;
    }
    call.is_seen = is_kept || thread.glimpse_left > 0;

    const u64 freed = allocator.freed ? argument(*allocator.freed) : 0;
    if (freed == 0 || live_[allocator.carves ? 1 : 0].erase(freed) != 0) return;
    if (!call.is_seen) out_.add(thread.position, FreeBlock{allocator.carves, {freed}});
}

void UnseenHeap::leave(ThreadState& thread, bool is_shown) {
    // Enough for the block's address to pass through its wrappers, and come to rest.
    constexpr i64 glimpse_after_return = 300;
    const OpenAllocation call = std::exchange(thread.allocation, {});
    if (thread.glimpse_left > glimpse_after_return && call.size)
        thread.glimpse_left = glimpse_after_return;
    const u64 result = thread.registers[x86::rax];
    const u64 start = call.stores_into == Address{} ? result : result == 0 ? call.stored : 0;
    if ((call.is_seen && is_shown) || !call.size || start == 0 || start + *call.size < start)
        return;

    const bool is_carved = call.allocator->carves;
    const auto [entry, added] = numbers_of_chains_.try_emplace(
        hash_of_chain(thread.chain) + (is_carved ? 1 : 0), static_cast<u32>(by_chain_.size()));
    if (added) by_chain_.push_back({is_carved, {thread.chain.rbegin(), thread.chain.rend()}});
    NewBlocks& blocks = by_chain_[entry->second];
    ++blocks.count;
    blocks.bytes += *call.size;
    if (*call.size >= blocks.largest.size) blocks.largest = {{start}, *call.size};
    live_[is_carved ? 1 : 0][start] = {entry->second, *call.size};
}

void UnseenHeap::report() {
    if (by_chain_.empty()) return;
    for (IntegerMap<LiveBlock>& layer : live_)
        for (const auto& [start, block] : std::exchange(layer, {}))
            by_chain_[block.chain].live.push_back({{start}, block.size});
    // A new block ends those that were carved from its place, so they come after it.
    std::ranges::stable_sort(by_chain_, {}, &NewBlocks::are_carved);
    constexpr size_t most_in_one = 1 << 16;
    for (NewBlocks& blocks : by_chain_) {
        std::vector<AddressRange> live = std::exchange(blocks.live, {});
        std::ranges::sort(live, {}, &AddressRange::start);
        std::span<const AddressRange> rest = live;
        do {
            const std::span part = rest.first(std::min(rest.size(), most_in_one));
            blocks.live.assign(part.begin(), part.end());
            out_.add(0, blocks);
            blocks.count = blocks.bytes = 0;
            rest = rest.subspan(part.size());
        } while (!rest.empty());
    }
    by_chain_.clear();
    numbers_of_chains_ = {};
}

}  // namespace cycleprof
