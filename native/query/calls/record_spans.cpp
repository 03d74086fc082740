#include "query/calls/record_spans.h"

#include <bit>

namespace cycleprof {

SpanCutter::SpanCutter(const Index& index, const InlineChains* chains) {
    IntegerMap<u32> numbers;
    IntegerMap<u32> groups;
    const auto number_in = [](IntegerMap<u32>& known, u32 high, u32 low) {
        return known.try_emplace(pair_key(high, low), known.size()).first->second;
    };
    ways_.reserve(index.ops().size());
    for (OpId id = 0; id < index.ops().size(); ++id) {
        const StaticOp& op = index.ops()[id];
        const u32 code = number_in(numbers, index.op_origins()[id].function,
                                   chains == nullptr ? 0 : chains->number_of(id));
        ways_.push_back({number_in(groups, code, op.thread),
                         static_cast<u8>(op.flow == Flow::branch || op.flow == Flow::jump),
                         static_cast<u8>(lacks_transfers(index.analysis().threads[op.thread]))});
    }
}

void SpanCutter::cut(const RecordBatch& batch, std::vector<Cut>& cuts) const {
    // As with `Positions`, there is no branch to mispredict.
    std::array<Cut, records_per_block + 1> found;
    Cut* end = found.data();
    u32 group = no_id;
    u16 branches = 0;
    for (size_t at = 0; at < batch.size(); ++at) {
        const Way& way = ways_[batch.records[at].op];
        *end = {static_cast<u16>(at), branches};
        const u32 changes = (std::exchange(group, way.group) ^ way.group) | way.stands_alone |
                            std::bit_cast<u32>(batch.transfers[at]);
        end += changes != 0 ? 1 : 0;
        branches += way.branches;
    }
    *end = {static_cast<u16>(batch.size()), branches};
    cuts.assign(found.data(), end + 1);
}

}  // namespace cycleprof
