#include "stream/interleaver.h"

#include <algorithm>
#include <map>

#include "trace/trace_info.h"

namespace cycleprof {
namespace {

/// About as many records as a core gets through while a line crosses from another.
constexpr u32 turn_length = 32;
constexpr size_t batch_length = 1 << 18;
/// Each costs a pass over the batch.
constexpr u32 most_changes_of_memory = 32;

std::optional<AddressRange> changed_by(const Interlude& interlude) {
    if (const auto* it = interlude.as<SetBytes>()) return AddressRange{it->start, it->bytes.size()};
    if (const auto* it = interlude.as<ResetMemory>()) return it->range;
    return std::nullopt;
}

}  // namespace

/// One thread's units, and how far it has got.
struct Interleaver::Lane {
    std::vector<u32> units;
    std::vector<Need> needs;
    size_t next_unit = 0;
    size_t next_need = 0;
    std::map<u16, u32> waited_for;  ///< The latest unit of each other thread.
};

struct Interleaver::WordUses {
    struct Read {
        u32 unit;
        u8 bytes;
    };
    std::array<u32, sizeof(u64)> writers{no_id, no_id, no_id, no_id, no_id, no_id, no_id, no_id};
    std::vector<Read> reads;  ///< Each thread's latest of each set of bytes.
};

void Interleaver::turn(bool on) {
    if (on == is_on_) return;
    flush();
    is_on_ = on;
    for (Interlude& interlude : interludes_) sink_.add_interlude(std::move(interlude));
    interludes_.clear();
}

void Interleaver::add(u16 thread, Interlude::What what) {
    has_interlude_ = true;
    Interlude interlude{std::move(what), thread};
    if (!is_on_) return sink_.add_interlude(std::move(interlude));
    interlude.before = static_cast<u32>(held_.size());
    interludes_.push_back(std::move(interlude));
}

void Interleaver::hold(const Record& record, const Values& values) {
    const bool starts_instruction = ops_[record.op].micro_op == 0;
    if (held_.size() >= batch_length * (starts_instruction ? 1 : 2) ||
        (starts_instruction && changes_of_memory_ > most_changes_of_memory))
        flush();
    if (starts_instruction || units_.empty() || units_.back().thread != record.thread)
        units_.push_back({static_cast<u32>(held_.size()), placed_interludes_, record.thread});
    for (; placed_interludes_ < interludes_.size(); ++placed_interludes_)
        changes_of_memory_ += changed_by(interludes_[placed_interludes_]) ? 1 : 0;
    held_.push_back({record, values});
}

/// Calls `visit(unit, op, bytes)`.
template <typename Visit>
void Interleaver::for_each_access(Visit visit) const {
    for (u32 unit = 0; unit + 1 < units_.size(); ++unit) {
        for (u32 at = units_[unit].first_record; at < units_[unit + 1].first_record; ++at) {
            const Record& record = held_[at].record;
            if (!record.is(Record::has_address)) continue;
            const StaticOp& op = ops_[record.op];
            if (op.access != Access::none)
                visit(unit, op, AddressRange{record.address, op.access_size});
        }
    }
}

void Interleaver::need(u32 unit, u32 earlier, bool waits) {
    if (earlier == no_id || units_[earlier].thread == units_[unit].thread) return;
    if (needs_.empty() || needs_.back().unit != unit || needs_.back().earlier != earlier)
        needs_.push_back({unit, earlier, units_[earlier].thread});
    needs_.back().waits |= waits;
}

void Interleaver::order_word(u32 unit, bool writes, u8 bytes, WordUses& word) {
    for (size_t byte = 0; byte < sizeof(u64); ++byte) {
        if ((bytes >> byte & 1) == 0) continue;
        need(unit, word.writers[byte], !writes);
        if (writes) word.writers[byte] = unit;
    }
    std::erase_if(word.reads, [&](const WordUses::Read& read) {
        if (!writes) return read.bytes == bytes && units_[read.unit].thread == units_[unit].thread;
        if ((read.bytes & bytes) != 0) need(unit, read.unit, false);
        return (read.bytes & ~bytes) == 0;
    });
    if (!writes) word.reads.push_back({unit, bytes});
}

void Interleaver::order_shared_words() {
    // Most lines are one thread's own, or are only read. A false match costs only time.
    struct Users {
        u16 thread = 0;
        bool is_used = false, is_shared = false, is_written = false;
    };
    std::vector<Users> lines(size_t{1} << 17);
    const auto users_at = [&](Address address) -> Users& {
        return lines[IntegerHash()(address.value / MemoryLine::size) % lines.size()];
    };
    for_each_access([&](u32 unit, const StaticOp& op, AddressRange bytes) {
        for (const Address end : {bytes.start, bytes.end() - 1}) {
            Users& users = users_at(end);
            users.is_shared |= users.is_used && users.thread != units_[unit].thread;
            users.is_written |= op.access != Access::load;
            users.thread = units_[unit].thread;
            users.is_used = true;
        }
    });
    IntegerMap<WordUses> words;
    for_each_access([&](u32 unit, const StaticOp& op, AddressRange bytes) {
        for (u64 done = 0; done < bytes.size;) {
            const Address start = bytes.start + done;
            const u64 count = std::min(bytes.size - done, sizeof(u64) - start.value % sizeof(u64));
            done += count;
            if (!users_at(start).is_shared || !users_at(start).is_written) continue;
            order_word(unit, op.access != Access::load,
                       static_cast<u8>(((1U << count) - 1) << start.value % sizeof(u64)),
                       words[start.value / sizeof(u64)]);
        }
    });
}

/// A thread that takes a lock or passes a barrier waits for the last one that did, however long
/// ago that was in Valgrind's order.
void Interleaver::order_atomics() {
    IntegerMap<u32> in_batch;
    for_each_access([&](u32 unit, const StaticOp& op, AddressRange bytes) {
        if (op.access != Access::atomic) return;
        const u16 thread = units_[unit].thread;
        const u16 last = std::exchange(
            last_atomics_.try_emplace(bytes.start.value, thread).first.value(), thread);
        const u32 earlier =
            std::exchange(in_batch.try_emplace(bytes.start.value, no_id).first.value(), unit);
        if (last != thread) needs_.push_back({unit, earlier, last, true});
    });
}

void Interleaver::order_around(u32 unit, AddressRange range) {
    std::map<u16, u32> before, after;
    const auto note = [&](u32 user) {
        if (user < unit) before[units_[user].thread] = std::max(before[units_[user].thread], user);
        if (user > unit) {
            u32& first = after.try_emplace(units_[user].thread, user).first->second;
            first = std::min(first, user);
        }
    };
    for_each_access([&](u32 user, const StaticOp&, AddressRange bytes) {
        if (bytes.overlaps(range)) note(user);
    });
    for (u32 user = 0; user + 1 < units_.size(); ++user)
        for (u32 at = units_[user].first_interlude; at < units_[user + 1].first_interlude; ++at)
            if (changed_by(interludes_[at]).value_or(AddressRange{}).overlaps(range)) note(user);
    for (const auto& [thread, user] : before) need(unit, user, false);
    for (const auto& [thread, user] : after) need(user, unit, false);
}

void Interleaver::order_interludes() {
    std::vector<u32> latest(max_threads, no_id);
    for (u32 unit = 0; unit + 1 < units_.size(); ++unit) {
        for (u32 at = units_[unit].first_interlude; at < units_[unit + 1].first_interlude; ++at) {
            // The first unit stays first.
            if (const auto range = changed_by(interludes_[at]); range && unit != 0)
                order_around(unit, *range);
            if (const auto* wait = interludes_[at].as<WaitFor>())
                need(unit, latest[wait->thread], false);
        }
        latest[units_[unit].thread] = unit;
    }
}

void Interleaver::pass_on(u32 unit, bool has_interlude) {
    u32 interlude = units_[unit].first_interlude;
    for (u32 at = units_[unit].first_record; at < units_[unit + 1].first_record; ++at) {
        for (; interlude < placed_interludes_ && interludes_[interlude].before == at; ++interlude)
            sink_.add_interlude(std::move(interludes_[interlude]));
        if (std::exchange(has_interlude, false)) held_[at].record.set(Record::after_interlude);
        sink_.append(held_[at].record, no_stages, held_[at].values);
    }
}

void Interleaver::take_turn(Lane& lane, std::vector<bool>& is_out) {
    for (u32 length = 0; length < turn_length && lane.next_unit < lane.units.size();) {
        const u32 unit = lane.units[lane.next_unit];
        size_t end = lane.next_need;
        for (; end < lane.needs.size() && lane.needs[end].unit == unit; ++end)
            if (const u32 earlier = lane.needs[end].earlier; earlier != no_id && !is_out[earlier])
                return;
        bool has_waited = false;
        for (; lane.next_need < end; ++lane.next_need) {
            const Need& it = lane.needs[lane.next_need];
            const u32 rank = it.earlier == no_id ? 1 : it.earlier + 2;
            if (!it.waits || lane.waited_for[it.thread] >= rank) continue;
            lane.waited_for[it.thread] = rank;
            sink_.add_interlude({WaitFor{it.thread}, units_[unit].thread});
            has_waited = true;
        }
        pass_on(unit, has_waited);
        is_out[unit] = true;
        length += units_[unit + 1].first_record - units_[unit].first_record;
        ++lane.next_unit;
    }
}

RecordIndex Interleaver::flush() {
    if (units_.empty()) return {count_};
    const auto count = static_cast<u32>(units_.size());
    std::vector<Lane> lanes;
    std::vector<u32> lane_of_thread(max_threads, no_id);
    for (u32 unit = 0; unit < count; ++unit) {
        u32& lane = lane_of_thread[units_[unit].thread];
        if (lane == no_id) {
            lane = static_cast<u32>(lanes.size());
            lanes.emplace_back();
        }
        lanes[lane].units.push_back(unit);
    }
    units_.push_back({static_cast<u32>(held_.size()), placed_interludes_});
    order_atomics();
    if (lanes.size() > 1) order_shared_words(), order_interludes();
    std::ranges::stable_sort(needs_, {}, &Need::unit);
    for (const Need& it : needs_) lanes[lane_of_thread[units_[it.unit].thread]].needs.push_back(it);

    std::vector<bool> is_out(count);
    while (!lanes.empty()) {
        for (Lane& lane : lanes) take_turn(lane, is_out);
        std::erase_if(lanes, [](const Lane& lane) { return lane.next_unit == lane.units.size(); });
    }
    interludes_.erase(interludes_.begin(), interludes_.begin() + placed_interludes_);
    for (Interlude& interlude : interludes_) interlude.before = 0;
    placed_interludes_ = changes_of_memory_ = 0;
    units_.clear();
    held_.clear();
    needs_.clear();
    return {count_};
}

}  // namespace cycleprof
