#include "analysis/timing/simulated_runs.h"

#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

Machine with_perfect(Machine machine, std::string_view part) {
    apply_settings(machine, {setting_for_perfect(part)});
    return machine;
}

}  // namespace

SimulatedRuns::SimulatedRuns(const Machine& machine, const TraceInfo& trace, const Abilities& tells)
    : as_run_(machine, trace, tells),
      all_hit_(with_perfect(machine, "l1d"), trace, tells),
      all_predicted_(with_perfect(machine, "branch"), trace, tells),
      reach_(machine.core.value().reorder_buffer),
      last_misses_(trace.threads.size()) {}

template <typename Take>
void SimulatedRuns::Run::time(const Input& input, Take take) {
    const std::vector<Record>& records = input.block.records;
    simulator.run({records, input.ops, input.block.flushed, {}, input.block.interludes}, results);
    for (size_t at = 0; at < records.size(); ++at)
        if (!records[at].is(Record::warm_up))
            take(at, results[at], commits[records[at].thread] += results[at].gap);
}

void SimulatedRuns::time_as_run(const Input& input, std::vector<Misses>& misses) {
    const Block& block = input.block;
    for (RetimedBlock& it : input.retimed) it.as_run.clear();
    misses.assign(block.size(), {});
    as_run_.time(input, [&](size_t at, const SimulatedOp& result, i64 commit) {
        cycles_ += u64{result.advance} * block.charges[at].weight;
        misses[at] = result.misses;
        if (input.retimed.empty()) return;
        const Record& record = block.records[at];
        RetimedBlock& retimed = input.retimed[record.thread];
        // A trace may not show a miss, as of a store, or of a load that is replayed until it hits.
        Culprit& miss = last_misses_[record.thread];
        const RecordIndex index = block.first + at;
        if (result.was_late || result.misses.has(Misses::l1))
            miss = {.index = index, .op = record.op};
        Culprit& blamed = retimed.stalls[retimed.as_run.size()].load;
        if (!blamed && index - miss.index <= reach_) blamed = miss;
        retimed.as_run.push_back(commit);
    });
}

void SimulatedRuns::time_all_hit(const Input& input) {
    if (input.retimed.empty()) return;
    for (RetimedBlock& it : input.retimed) it.all_hit.clear();
    all_hit_.time(input, [&](size_t at, const SimulatedOp& result, i64 commit) {
        input.retimed[input.block.records[at].thread].all_hit.push_back(
            {commit, result.limit, result.unit_wait, result.width_wait});
    });
}

void SimulatedRuns::time_all_predicted(const Input& input) {
    if (input.retimed.empty()) return;
    for (RetimedBlock& it : input.retimed) it.all_predicted.clear();
    all_predicted_.time(input, [&](size_t at, const SimulatedOp&, i64 commit) {
        input.retimed[input.block.records[at].thread].all_predicted.push_back(commit);
    });
}

}  // namespace cycleprof
