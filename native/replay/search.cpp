#include "replay/search.h"

#include <algorithm>

namespace cycleprof {
namespace {

RunSet::Run run_of(AddressRange range) { return {range.start.value, range.end().value - 1}; }

bool triggers(Watch::Kind kind, const StaticOp& op) {
    if (kind == Watch::access) return true;
    if (op.access == Access::atomic)
        return !op.mnemonic().starts_with(kind == Watch::write ? "lr." : "sc.");
    return (kind == Watch::write) == (op.access == Access::store);
}

}  // namespace

bool CostEvent::matches(const StaticOp& op, const Block& block, size_t at) const {
    const Record& record = block.records[at];
    const AccessOutcome& outcome = block.outcomes[at];
    const Charge& charge = block.charges[at];
    const bool is_about_data = objects || range;
    // A variable is charged the stall that its loads cause, wherever that is suffered.
    const u32 stall = is_about_data ? std::max(charge.stall, charge.caused) : charge.stall;
    if ((needs_miss && !outcome.missed) || (needs_mispredict && !record.is(Record::mispredicted)) ||
        stall < least_stall || (ops && !ops->overlaps({record.op, record.op})))
        return false;
    if (!is_about_data) return true;
    const AddressRange bytes{objects ? Address{outcome.offset} : record.address, op.access_size};
    return record.is(Record::has_address) && block.first + at >= from && block.first + at < until &&
           (!objects || objects->overlaps({outcome.object, outcome.object})) &&
           (!range || range->overlaps(bytes));
}

Search::Search(Tape& tape, const StopRequests& requests, Hooks hooks)
    : tape_(tape), requests_(requests), hooks_(std::move(hooks)) {
    const std::span<const StaticOp> ops = tape.index().ops();
    std::vector<RunSet::Run> op_runs;
    conditions_of_op_.resize(ops.size());
    for (const auto& [pc, conditions] : requests.breakpoints) {
        for (const OpId op : tape.ops_at(pc)) {
            conditions_of_op_[op] = &conditions;
            op_runs.push_back({op, op});
        }
    }
    for (const auto& [landing, entry] : requests.skipped_entries)
        for (const OpId op : tape.ops_at(landing)) op_runs.push_back({op, op});
    if (!op_runs.empty()) filters_.push_back({BlockFilter::ops, RunSet(std::move(op_runs))});
    for (const Watch& watch : requests.watches)
        filters_.push_back({BlockFilter::addresses, RunSet({run_of(watch.range)})});
    for (const auto& [address, event] : requests.events) {
        if (event->ops) {
            filters_.push_back({BlockFilter::ops, *event->ops});
        } else if (event->objects) {
            filters_.push_back({BlockFilter::objects, *event->objects});
        } else if (event->range) {
            filters_.push_back({BlockFilter::addresses, RunSet({run_of(*event->range)})});
        } else {
            needs_every_block_ = true;
        }
    }
}

bool Search::may_hold(size_t block) const {
    return needs_every_block_ || std::ranges::any_of(filters_, [&](const BlockFilter& it) {
               return tape_.index().may_hold(block, it);
           });
}

unsigned Search::parts() const { return requests_.events.empty() ? 0 : Block::with_charges; }

bool Search::enters_past_breakpoint(RecordIndex index, Address pc) {
    const auto entry = requests_.skipped_entries.find(pc);
    return entry != requests_.skipped_entries.end() &&
           tape_.op_of(tape_.record(tape_.previous(index))).flow != Flow::next &&
           hooks_.holds(index, requests_.breakpoints.at(entry->second));
}

inline std::optional<Stop> Search::on_arrival(const Block& block, size_t at,
                                              RecordIndex events_from) {
    const Record& record = block.records[at];
    const RecordIndex index = block.first + at;
    for (const auto& [address, event] : requests_.events) {
        if (!event->matches(tape_.op_of(record), block, at)) continue;
        const RecordIndex position = tape_.start_of(index);
        if (position >= events_from)
            return Stop{Stop::event, position, index, Watch::access, address};
    }
    if (!requests_.skipped_entries.empty() && index >= events_from &&
        enters_past_breakpoint(index, tape_.op_of(record).pc))
        return Stop{Stop::skipped_entry, index, index, Watch::access,
                    requests_.skipped_entries.at(tape_.op_of(record).pc)};
    const std::vector<std::string>* conditions = conditions_of_op_[record.op];
    if (conditions == nullptr || !hooks_.holds(index, *conditions)) return std::nullopt;
    return Stop{Stop::breakpoint, index, index};
}

inline std::optional<Stop> Search::on_access(const Block& block, size_t at) {
    const Record& record = block.records[at];
    if (!record.is(Record::has_address)) return std::nullopt;
    const StaticOp& op = tape_.op_of(record);
    for (const Watch& watch : requests_.watches) {
        if (!triggers(watch.kind, op) || !watch.range.overlaps({record.address, op.access_size}))
            continue;
        const RecordIndex index = block.first + at;
        return Stop{Stop::watch, tape_.start_of(index), index, watch.kind,
                    std::max(record.address, watch.range.start)};
    }
    return std::nullopt;
}

std::optional<Stop> Search::forward(RecordIndex from, RecordIndex until, RecordIndex events_from) {
    for (RecordIndex index = from; index < until;) {
        const size_t number = Tape::block_of(index);
        const RecordIndex block_end = std::min(until, {(number + 1) * records_per_block});
        if (index != from && hooks_.is_interrupted())
            return Stop{Stop::interrupt, tape_.next(index - 1)};
        const std::shared_ptr<const Block> block =
            may_hold(number) ? tape_.block(number, parts()) : nullptr;
        for (; block && index < block_end; ++index.value) {
            const size_t at = Tape::offset_of(index);
            if (!tape_.is_ours(block->records[at])) continue;
            if (auto stop = on_arrival(*block, at, events_from)) return stop;
            if (auto stop = on_access(*block, at)) return stop;
        }
        index = block_end;
    }
    return std::nullopt;
}

std::optional<Stop> Search::backward(RecordIndex from, RecordIndex until) {
    for (RecordIndex index = until; index > from;) {
        const size_t number = Tape::block_of(index - 1);
        const RecordIndex block_start = std::max(from, {number * records_per_block});
        if (index != until && hooks_.is_interrupted())
            return Stop{Stop::interrupt, tape_.next(index - 1)};
        const std::shared_ptr<const Block> block =
            may_hold(number) ? tape_.block(number, parts()) : nullptr;
        for (; block && index > block_start; --index.value) {
            const size_t at = Tape::offset_of(index - 1);
            if (!tape_.is_ours(block->records[at])) continue;
            if (auto stop = on_access(*block, at)) return stop;
            if (auto stop = on_arrival(*block, at, {})) return stop;
        }
        index = block_start;
    }
    return std::nullopt;
}

}  // namespace cycleprof
