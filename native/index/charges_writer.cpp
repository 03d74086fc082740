#include "index/charges_writer.h"

#include "index/block_filter.h"
#include "index/charge_codec.h"
#include "index/sections.h"

namespace cycleprof {

ChargesWriter::Encoded ChargesWriter::encode(const Block& block) {
    for (size_t at = 0; at < block.size(); ++at) {
        const Record& record = block.records[at];
        totals_.add(record, block.charges[at], block.outcomes[at]);
        timed_instructions_ += ops_[record.op].micro_op == 0 && !record.is(Record::warm_up) ? 1 : 0;
    }
    return {encode_charges(block, ops_, columns_), summarise_block(block, ops_)};
}

void ChargesWriter::append(const Encoded& block, std::string_view heap_events) {
    heap_events_.push_back(writer_.append(heap_events));
    charges_.push_back(writer_.append(block.charges));
    filters_.push_back(writer_.append(block.filter));
}

void ChargesWriter::finish(std::span<const u64> counts) {
    const Totals totals = totals_.totals(counts);
    writer_.write(sections::charges, charges_);
    writer_.write(sections::filters, filters_);
    writer_.write(sections::heap_events, heap_events_);
    writer_.write(sections::op_costs, totals.ops.rows());
    writer_.write(sections::thread_costs, totals.threads);
    writer_.write(sections::access_costs, totals.accesses);
    writer_.write(sections::blames, totals.blames);
}

}  // namespace cycleprof
