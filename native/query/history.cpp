#include "query/history.h"

#include <ranges>

#include "query/digests/store.h"

namespace cycleprof {
namespace {

constexpr size_t most_segments = 2048;

HistoryEntry::Memory describe_access(const Profile& profile, const StaticOp& op,
                                     const Moment& moment) {
    HistoryEntry::Memory memory{.kind = op.access,
                                .size = op.access_size,
                                .element = profile.element_at(moment.outcome),
                                .fill = moment.outcome.fill};
    if (moment.record.is(Record::has_address)) memory.address = moment.record.address;
    const Machine& machine = profile.index().machine();
    if (moment.record.is(Record::has_latency))
        memory.latency = machine.access_latency(op.op_class, moment.record.latency);
    if (!profile.index().analysis().tells.misses) return memory;
    if (std::string level = machine.served_by(op, moment.record); !level.empty()) {
        memory.served_by = std::move(level);
        memory.missed = moment.outcome.missed || moment.record.supplier > Supplier::l1;
    }
    return memory;
}

}  // namespace

HistoryEntry describe_moment(const Profile& profile, const Moment& moment) {
    const StaticOp& op = profile.index().ops()[moment.record.op];
    HistoryEntry entry{.position = moment.index,
                       .pc = op.pc,
                       .thread = profile.index().trace().threads[moment.record.thread].id,
                       .source = profile.source_of(moment.record.op),
                       .stall_cycles = moment.stall,
                       .caused_cycles = moment.caused,
                       .mispredicted = moment.mispredicted};
    if (!moment.record.is(Record::warm_up)) entry.cycle = moment.record.commit;
    if (op.access != Access::none) entry.access = describe_access(profile, op, moment);
    return entry;
}

HistoryOutline::HistoryOutline(const Index& index)
    : blocks_per_segment_((index.records().blocks().size() - 1) / most_segments + 1) {}

HistoryOutline::Segment& HistoryOutline::segment_of(RecordIndex index) {
    const u64 size = blocks_per_segment_ * records_per_block;
    if (index >= end_of_last_) {
        end_of_last_ = {(index.value / size + 1) * size};
        return segments_.emplace_back(Segment{static_cast<u32>(index.value / size)});
    }
    if (end_of_last_ - index <= size) return segments_.back();
    return *std::ranges::lower_bound(segments_, index.value / size, {}, &Segment::number);
}

void HistoryOutline::add(const Moment& moment) {
    Segment& segment = segment_of(moment.index);
    ++segment.moments;
    if (!worst_ || moment.weight() > worst_->weight()) worst_ = moment;
    if (!moment.outcome.missed) return;
    ++segment.misses;
    if (!worst_miss_ || moment.weight() > worst_miss_->weight()) worst_miss_ = moment;
}

void HistoryOutline::add_blocks_around(size_t at, size_t reach, std::vector<size_t>& blocks) const {
    for (size_t near = at - std::min(at, reach); near < std::min(at + reach + 1, segments_.size());
         ++near) {
        const size_t first = segments_[near].number * blocks_per_segment_;
        if (!blocks.empty() && blocks.back() >= first) continue;
        for (size_t block = first; block < first + blocks_per_segment_; ++block)
            blocks.push_back(block);
    }
}

std::vector<size_t> HistoryGatherer::follow(const HistoryOutline& outline, bool spans_records) {
    const Options& options = selection_.options();
    const Index& index = selection_.index();
    const std::vector<HistoryOutline::Segment>& segments = outline.segments_;
    const auto count_in = [&](size_t at) {
        return options.misses_only ? segments[at].misses : segments[at].moments;
    };
    worst_ = options.misses_only ? outline.worst_miss_ : outline.worst_;
    if (worst_) {
        require_id(index, worst_->record.op, index.ops().size());
        require_id(index, worst_->outcome.object, index.objects().size(),
                   index.ops()[worst_->record.op].access == Access::none);
    }
    records_per_segment_ = outline.blocks_per_segment_ * records_per_block;
    // The segment that holds now may have all its moments on either side of it.
    const u64 now = options.now.value_or(RecordIndex{}).value / records_per_segment_;
    const u64 limit = options.limit == 0 ? ~u64{0} : options.limit;
    u64 before = 0;
    for (size_t at = 0; at < segments.size() && segments[at].number < now; ++at)
        before += count_in(at);
    u64 after = 0;
    std::vector<size_t> blocks;
    wanted_.emplace();
    for (size_t at = 0; at < segments.size(); ++at) {
        const u64 number = segments[at].number;
        if (number < now) before -= count_in(at);
        const bool is_near = number == now || (number < now ? before : after) < limit;
        if (number > now || !options.now) after += count_in(at);
        if (is_near && count_in(at) != 0) {
            wanted_->push_back(number);
            outline.add_blocks_around(at, spans_records ? 1 : 0, blocks);
        } else {
            count_ += count_in(at);
            past_count_ += number < now ? count_in(at) : 0;
        }
    }
    return blocks;
}

void HistoryGatherer::add(const Moment& moment) {
    const Options& options = selection_.options();
    if (options.misses_only && !moment.outcome.missed) return;
    if (wanted_ && !std::ranges::binary_search(*wanted_, moment.index.value / records_per_segment_))
        return;
    ++count_;
    if (!wanted_ && (!worst_ || moment.weight() > worst_->weight())) worst_ = moment;
    const bool is_past = options.now && moment.index < *options.now;
    past_count_ += is_past ? 1 : 0;
    if (moment.index > latest_kept_) return;
    std::vector<Moment>& kept = is_past ? past_ : future_;
    kept.push_back(moment);
    if (options.limit != 0 && kept.size() / 2 >= std::max<size_t>(options.limit, 64)) trim();
}

void HistoryGatherer::trim() {
    std::ranges::sort(past_, std::greater{}, &Moment::index);
    std::ranges::sort(future_, {}, &Moment::index);
    const size_t limit = selection_.options().limit;
    if (limit == 0) return;
    past_.resize(std::min(past_.size(), limit));
    if (future_.size() <= limit) return;
    future_.resize(limit);
    latest_kept_ = future_.back().index;
}

History HistoryGatherer::finish() {
    trim();
    if (const size_t limit = selection_.options().limit; limit != 0) {
        past_.resize(std::min(past_.size(), std::max(limit / 2, limit - future_.size())));
        future_.resize(std::min(future_.size(), limit - past_.size()));
    }
    const Profile& profile = selection_.profile();
    History history{
        .count = count_, .skipped = past_count_ - past_.size(), .now = selection_.options().now};
    for (const Moment& moment : std::views::reverse(past_))
        history.entries.push_back(describe_moment(profile, moment));
    for (const Moment& moment : future_)
        history.entries.push_back(describe_moment(profile, moment));
    if (worst_) history.worst = describe_moment(profile, *worst_);
    return history;
}

}  // namespace cycleprof
