#include "stream/unseen_branches.h"

#include <map>

#include "base/hash.h"

namespace cycleprof {

void UnseenBranches::report() {
    struct Gathered {
        WarmBranches branches;
        IntegerMap<u32> ways;  ///< By a branch and the low half of where it went.
    };
    std::map<u16, Gathered> by_thread;
    for (size_t at = count_ - std::min(count_, most_blocks); at + 1 < count_; ++at) {
        const auto [block, thread] = trail_[at % most_blocks];
        const Step next = trail_[(at + 1) % most_blocks];
        if (next.thread != thread || block->last_op == no_id) continue;
        const StaticOp& op = code_.ops()[block->last_op];
        if (!is_branch(op)) continue;
        auto& [branches, ways] = by_thread[thread];
        const Address target = next.block->code.start;
        const auto [way, is_new] =
            ways.try_emplace(u64{block->last_op} << 32 | low_bits(target.value, 32),
                             static_cast<u32>(branches.pcs.size()));
        branches.order.push_back(way->second);
        if (!is_new) continue;
        branches.pcs.push_back(op.pc.value);
        branches.targets.push_back(target.value);
        branches.forms.push_back(WarmBranches::form_of(op));
    }
    for (auto& [thread, gathered] : by_thread) out_.add(thread, std::move(gathered.branches));
    count_ = 0;
}

}  // namespace cycleprof
