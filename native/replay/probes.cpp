#include "replay/probes.h"

namespace cycleprof {

std::optional<i64> read_probe(Tape& tape, u64 probe, RecordIndex position, RecordIndex subject) {
    if (probe > static_cast<u64>(Probe::position)) return std::nullopt;
    if (probe == static_cast<u64>(Probe::position)) return position.value;
    if (probe == static_cast<u64>(Probe::subject)) return subject.value;
    const Record record = tape.record(subject);
    if (record.is(Record::warm_up) && probe != static_cast<u64>(Probe::address)) return -1;
    if (probe == static_cast<u64>(Probe::cycle)) return record.commit.value;
    if (subject >= tape.end()) return -1;

    const Machine& machine = tape.index().machine();
    const Abilities& tells = tape.index().analysis().tells;
    const i64 latency =
        record.is(Record::has_latency)
            ? i64{machine.access_latency(tape.op_of(record).op_class, record.latency)}
            : -1;
    switch (static_cast<Probe>(probe)) {
        case Probe::stall:
            return tape.block(Tape::block_of(subject), Block::with_charges)
                ->charges[Tape::offset_of(subject)]
                .stall;
        case Probe::latency: return latency;
        case Probe::missed:
            return !tells.misses ? -1 : machine.missed(tape.op_of(record), record) ? 1 : 0;
        case Probe::mispredicted:
            return !tells.mispredicts ? -1 : record.is(Record::mispredicted) ? 1 : 0;
        default:
            return record.is(Record::has_address) ? static_cast<i64>(record.address.value) : -1;
    }
}

}  // namespace cycleprof
