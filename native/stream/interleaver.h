// Lays threads side by side. Valgrind runs one at a time, for thousands of instructions, in which
// order no two would ever fight over a cache line.
//
// So each batch of records is put in another order, in which the threads take short turns. Two
// accesses to the same byte keep their order if either writes it. Every load then still reads what
// it did, and the result is a run that the program could have had.
#pragma once

#include <utility>
#include "base/hash.h"
#include "trace/record.h"

namespace cycleprof {

class Interleaver {
public:
    /// `ops` may grow.
    Interleaver(const std::vector<StaticOp>& ops, RecordSink& sink) : ops_(ops), sink_(sink) {}

    /// While it is off, everything passes in its order.
    void turn(bool on);
    void add(u16 thread, Interlude::What what);

    [[gnu::always_inline]] void add(Record record, const Values& values) {
        if (std::exchange(has_interlude_, false)) record.set(Record::after_interlude);
        ++count_;
        is_on_ ? hold(record, values) : sink_.append(record, no_stages, values);
    }

    /// All that has been added comes before all that will be. Returns the next record's index.
    RecordIndex flush();

private:
    static constexpr Stages no_stages{};

    /// The records of one instruction, with the interludes before them.
    struct Unit {
        u32 first_record;
        u32 first_interlude;
        u16 thread;
    };
    struct Held {
        Record record;
        Values values;
    };
    struct Need {
        u32 unit;
        u32 earlier;  ///< A unit of another thread; `no_id` for one of an earlier batch.
        u16 thread;   ///< Of that one.
        bool waits;   ///< In time, and not only in the order.
    };
    struct Lane;
    struct WordUses;

    void hold(const Record& record, const Values& values);
    template <typename Visit>
    void for_each_access(Visit visit) const;
    void need(u32 unit, u32 earlier, bool waits);
    void order_shared_words();
    void order_word(u32 unit, bool writes, u8 bytes, WordUses& word);
    void order_atomics();
    void order_interludes();
    void order_around(u32 unit, AddressRange range);
    void take_turn(Lane& lane, std::vector<bool>& is_out);
    void pass_on(u32 unit, bool has_interlude);

    const std::vector<StaticOp>& ops_;
    RecordSink& sink_;
    bool is_on_ = false;
    bool has_interlude_ = false;
    u64 count_ = 0;

    std::vector<Unit> units_;
    std::vector<Held> held_;
    std::vector<Interlude> interludes_;
    u32 placed_interludes_ = 0;  ///< Those after them still wait for a record.
    u32 changes_of_memory_ = 0;
    std::vector<Need> needs_;
    IntegerMap<u16> last_atomics_;  ///< The thread, by address.
};

}  // namespace cycleprof
