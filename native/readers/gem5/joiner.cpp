#include "readers/gem5/joiner.h"

namespace cycleprof::gem5 {
namespace {

/// A record comes when gem5 frees its op, which a CPU that sleeps may put off for ever.
constexpr size_t longest_wait = 1 << 16;

}  // namespace

u64& Joiner::bucket_of(Tick tick, Address pc, u16 micro_pc) {
    return buckets_[IntegerHash()(tick * 0x10001 + pc.value * 64 + micro_pc) % buckets_.size()];
}

bool Joiner::is_settled(const Commit& commit) const {
    if (!threads_.cpus()[commit.cpu].has_stages) return true;
    return commit.has_stages && (commit.next_op == no_id || commit.next_sequence != no_sequence);
}

void Joiner::make_room() {
    if (slots_.size() == longest_wait || is_settled(at(first_).commit)) {
        recorder_.take(at(first_++).commit);
        return;
    }
    std::vector<Slot> larger(slots_.size() * 2);
    for (u64 position = first_; position < end_; ++position)
        larger[position % larger.size()] = at(position);
    slots_ = std::move(larger);
}

void Joiner::add(const Commit& commit, u16 micro_pc) {
    if (end_ - first_ == slots_.size()) make_room();
    const StaticOp& op = ops_[commit.op];
    if (commit.thread >= last_of_thread_.size()) last_of_thread_.resize(commit.thread + size_t{1});
    const u64 previous = std::exchange(last_of_thread_[commit.thread], end_);
    if (previous >= first_) {
        Commit& before = at(previous).commit;
        before.next_op = commit.op;
        before.next_sequence = commit.outcome.sequence;
        before.next_tick = commit.outcome.tick;
    }
    at(end_) = {commit, std::exchange(bucket_of(commit.outcome.tick, op.pc, micro_pc), end_),
                previous, micro_pc};
    ++end_;
    recorder_.see_edges({&commit.outcome.tick, 1});
    // What the caches said of an op must be looked up before they forget it.
    constexpr u64 usual_wait = 1 << 11;
    while (end_ - first_ > usual_wait && recorder_.timed_records() != 0 &&
           is_settled(at(first_).commit))
        recorder_.take(at(first_++).commit);
}

bool Joiner::join(const Staged& record) {
    u64* link_to_match = nullptr;
    for (u64* link = &bucket_of(record.ticks[fetch], record.pc, record.micro_pc); *link >= first_;
         link = &at(*link).same_bucket) {
        const Slot& slot = at(*link);
        const Outcome& outcome = slot.commit.outcome;
        // With no sequence number, an op of the wrong path must not pass for one that committed.
        const bool may_be_it = outcome.sequence == no_sequence
                                   ? record.ticks[retire] != 0 || record.ticks[complete] != 0
                                   : outcome.sequence == record.sequence;
        if (may_be_it && outcome.tick == record.ticks[fetch] && slot.micro_pc == record.micro_pc &&
            ops_[slot.commit.op].pc == record.pc)
            link_to_match = link;
    }
    if (link_to_match == nullptr) return false;
    Slot& match = at(*link_to_match);
    *link_to_match = match.same_bucket;
    Commit& commit = match.commit;
    commit.ticks = record.ticks;
    commit.has_stages = true;
    commit.outcome.sequence = record.sequence;
    if (match.previous >= first_) at(match.previous).commit.next_sequence = record.sequence;
    Cpu& cpu = threads_.cpus()[commit.cpu];
    cpu.has_stages = cpu.prints_fetch_ticks = true;
    recorder_.find_service(commit);
    return true;
}

void Joiner::finish() {
    while (first_ < end_) recorder_.take(at(first_++).commit);
}

}  // namespace cycleprof::gem5
