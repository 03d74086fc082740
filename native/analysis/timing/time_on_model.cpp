#include "analysis/timing/time_on_model.h"

#include "index/record_writer.h"
#include "index/sections.h"
#include "model/modelled_timing.h"

namespace cycleprof {
namespace {

class TimingWriter final : public RecordSink {
public:
    TimingWriter(std::span<const StaticOp> ops, IndexWriter& writer) : ops_(ops), writer_(writer) {}

    void define(const StaticOp& /*op*/) override {}
    void add_flushed(const FlushedOp& /*op*/) override {}

    void append(const Record& record, const Stages& stages, const Values& /*values*/) override {
        block_.records.push_back(record);
        block_.stages.push_back(stages);
        if (block_.size() == records_per_block) write_block();
    }

    void finish() {
        if (block_.size() != 0) write_block();
        writer_.write(sections::timing, entries_);
    }

private:
    void write_block() {
        entries_.push_back(write_timing(block_, ops_, columns_, writer_));
        block_.records.clear();
        block_.stages.clear();
    }

    std::span<const StaticOp> ops_;
    IndexWriter& writer_;
    Block block_;
    ColumnSet columns_;
    std::vector<TimingEntry> entries_;
};

}  // namespace

void time_on_model(const Records& records, const Machine& machine, IndexWriter& writer,
                   Progress& progress) {
    TraceInfo trace = records.trace();
    TimingWriter sink(records.traced_ops(), writer);
    ModelledTiming model(machine, sink, trace.traits);
    for (OpId op = 0; op < records.traced_ops().size(); ++op)
        model.define(records.op_traced_as(op));
    for (const ThreadInfo& thread : trace.threads) model.add_thread(thread);
    model.add_interlude({StartWindow{}});
    Block block;
    for (size_t number = 0; number < records.blocks().size(); ++number) {
        progress.update("Timing on the model", number, records.blocks().size());
        records.read(number, Block::without_timing | Block::as_traced, block);
        if (number == 0) block.records.front().set(Record::after_interlude);
        for (const Execution& execution : block.records) model.append({execution}, {}, {});
    }
    model.finish(std::array{1U}, trace);
    sink.finish();
    Abilities& tells = trace.tells;
    tells.misses = tells.load_latencies = tells.addresses;
    tells.mispredicts = tells.stages = tells.commit_times = {};
    tells.mispredicts_are_inferred = false;
    writer.write(sections::trace, to_text(trace));
}

}  // namespace cycleprof
