#include "query/calls/record_spans.h"

#include <bit>

namespace cycleprof {

bool SpanCutter::lacks_transfers(const Index& index, size_t thread) {
    return std::ranges::all_of(index.analysis().threads[thread].modules, [&](u32 id) {
        return index.modules()[id].kind == Module::Kind::unknown;
    });
}

SpanCutter::SpanCutter(const Index& index, const InlineChains* chains) {
    IntegerMap<u32> groups;
    ways_.reserve(index.ops().size());
    for (OpId id = 0; id < index.ops().size(); ++id) {
        const Flow flow = index.ops()[id].flow;
        const u64 code = pair_key(index.op_origins()[id].function,
                                  chains == nullptr ? 0 : chains->number_of(id));
        ways_.push_back({groups.try_emplace(code, groups.size()).first->second,
                         flow == Flow::branch || flow == Flow::jump ? 1U : 0U});
    }
    for (size_t thread = 0; thread < index.trace().threads.size(); ++thread)
        lacks_transfers_.push_back(lacks_transfers(index, thread) ? 1 : 0);
}

void SpanCutter::cut(const RecordBatch& batch, std::vector<Cut>& cuts) const {
    // As with `Positions`, there is no branch to mispredict.
    std::array<Cut, records_per_block + 1> found;
    Cut* end = found.data();
    u64 group = ~u64{0};
    u16 branches = 0;
    for (size_t at = 0; at < batch.size(); ++at) {
        const Record& record = batch.records[at];
        const Way& way = ways_[record.op];
        const u64 own = pair_key(record.thread, way.group);
        *end = {static_cast<u16>(at), branches};
        const u64 changes = (std::exchange(group, own) ^ own) | lacks_transfers_[record.thread] |
                            std::bit_cast<u32>(batch.transfers[at]);
        end += changes != 0 ? 1 : 0;
        branches = static_cast<u16>(branches + way.branches);
    }
    *end = {static_cast<u16>(batch.size()), branches};
    cuts.assign(found.data(), end + 1);
}

}  // namespace cycleprof
