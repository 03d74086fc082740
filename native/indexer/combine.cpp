#include "indexer/combine.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "indexer/merge_cores.h"
#include "indexer/slice_weights.h"
#include "query/sums.h"
#include "readers/machine_file.h"

namespace cycleprof {
namespace {

std::string name_of(const Index& slice) { return slice.records().file().path().filename(); }

void check_slice(const Index& slice, const Index& first) {
    const TraceInfo& trace = slice.trace();
    if (slice.records().is_sampled())
        fail("{} holds perf's samples, and no slice of a trace.", name_of(slice));
    if (trace.is_estimated)
        fail("{} is weighted already. Record a slice with --whole, or combine all slices at once.",
             name_of(slice));
    if (trace.traits.is_timed_later()) fail("{} has no times of its own to weigh.", name_of(slice));
    if (total_of(slice.totals()).instructions == 0)
        fail("{} has no timed instruction.", name_of(slice));
    const auto differ = [&](const char* what) {
        fail("{} and {} are not of one {}.", name_of(first), name_of(slice), what);
    };
    if (trace.traits.reader != first.trace().traits.reader) differ("simulator");
    if (slice.analysis().elf_identity != first.analysis().elf_identity) differ("program");
    if (machine_text(slice.records().origin().machine) !=
        machine_text(first.records().origin().machine))
        differ("machine");
}

/// A line's first touch misses in a slice that starts cold, where the whole run may have hit.
class FirstTouches {
public:
    void add(const Index& slice, const StaticOp& op, const Record& record) {
        constexpr u64 line_size = 64;
        if (op.access == Access::none || !record.is(Record::has_address)) return;
        const bool is_first = lines_.emplace(record.address.value / line_size, true).second;
        if (record.is(Record::warm_up)) return;
        const bool counts = !slice.analysis().tells.misses || slice.machine().missed(op, record);
        all_ += counts ? 1 : 0;
        first_ += counts && is_first ? 1 : 0;
    }

    [[nodiscard]] std::string caveat(const Index& slice) const {
        return fmt::format(
            "{} starts cold: {} of its {} {} are the first touch of a line, which the whole run "
            "may have had in its caches. A warm-up mends that.",
            name_of(slice), with_commas(first_), with_commas(all_),
            slice.analysis().tells.misses ? "load misses" : "accesses");
    }

private:
    IntegerMap<bool> lines_;
    u64 all_ = 0;
    u64 first_ = 0;
};

class Combiner {
public:
    Combiner(RecordSink& sink, Progress& progress) : sink_(sink), progress_(progress) {}

    void add(const Index& slice, u32 weight) {
        const TraceInfo& trace = slice.trace();
        const bool is_first = whole_.slices == 0;
        if (is_first) start(trace);
        last_cycle_ = is_first ? Cycle{} : whole_.last_cycle;
        shift_ = is_first ? 0 : whole_.last_cycle + 1 - trace.first_cycle;
        const RecordIndex first_record = next_record_;
        const OpId first_op = op_count_;
        define_ops(slice.records());
        FirstTouches touches;
        copy_records(slice, touches);

        if (!is_first) add_counts(whole_, trace, name_of(slice));
        for (size_t at = whole_.threads.size(); at < trace.threads.size(); ++at) {
            ThreadInfo& thread = whole_.threads.emplace_back(trace.threads[at]);
            thread.first_cycle = std::max(thread.first_cycle, trace.first_cycle) + shift_;
        }
        for (const Window& it : trace.windows)
            whole_.windows.push_back({it.first_cycle + shift_, it.last_cycle + shift_, weight});
        whole_.last_cycle = trace.last_cycle + shift_;
        for (Loading it : trace.loadings) {
            Lifetime& life = it.lifetime;
            life = {first_record + life.from.value,
                    first_record + std::min(life.until.value, next_record_ - first_record),
                    first_op + life.first_op,
                    first_op + std::min(life.end_op, op_count_ - first_op)};
            whole_.loadings.push_back(it);
        }
        const bool starts_program =
            std::ranges::any_of(slice.analysis().threads, &ThreadAnalysis::starts_at_entry);
        if (!starts_program && trace.warm_up_instructions == 0 && !trace.traits.is_complete)
            whole_.caveats.push_back(touches.caveat(slice));
        ++whole_.slices;
    }

    TraceInfo take() { return std::move(whole_); }

private:
    void start(const TraceInfo& trace) {
        whole_ = trace;
        whole_.windows.clear();
        whole_.loadings.clear();
        whole_.system_calls.reset();
        whole_.is_estimated = true;
    }

    /// The recorder's ops belong to their slice's loadings. Any other is the same in every slice.
    void define_ops(const Records& records) {
        numbers_.clear();
        for (const StaticOp& op : records.traced_ops()) {
            const auto [entry, added] =
                known_ops_.try_emplace(std::bit_cast<OpBytes>(op), op_count_);
            const bool is_new = added || records.trace().traits.is_complete;
            numbers_.push_back(is_new ? op_count_++ : entry->second);
            if (is_new) sink_.define(op);
        }
    }

    void copy_records(const Index& slice, FirstTouches& touches) {
        const Records& records = slice.records();
        std::vector<bool> is_behind(slice.trace().threads.size(), whole_.slices != 0);
        Block block;
        for (size_t number = 0; number < records.blocks().size(); ++number) {
            progress_.update("Combining        ", number, records.blocks().size());
            records.read(number,
                         Block::as_traced | Block::with_stages | Block::with_values |
                             Block::with_flushed_ops | Block::with_interludes,
                         block);
            auto flushed = block.flushed.begin();
            for (size_t at = 0; at < block.size(); ++at, ++next_record_.value) {
                Record record = block.records[at];
                touches.add(slice, records.op_traced_as(record.op), record);
                if (is_behind[record.thread]) {
                    is_behind[record.thread] = false;
                    sink_.add_interlude({SkipAhead{{~u64{0}}}, record.thread});
                    record.set(Record::after_interlude);
                    record.set(Record::after_gap);
                }
                for (Interlude it : block.interludes_before(at)) {
                    if (auto* blocks = std::get_if<NewBlocks>(&it.what))
                        for (OpId& call : blocks->calls) call = numbers_.at(call);
                    sink_.add_interlude(std::move(it));
                }
                for (; flushed != block.flushed.end() && flushed->before == at; ++flushed)
                    sink_.add_flushed(flushed->op);
                record.op = numbers_[record.op];
                if (record.is(Record::warm_up)) {
                    record.commit = last_cycle_;
                } else {
                    record.commit = record.commit + shift_;
                }
                sink_.append(record, shifted(block.stages[at]), block.values[at]);
            }
        }
    }

    [[nodiscard]] Stages shifted(Stages it) const {
        for (Cycle* time : {&it.fetch, &it.rename, &it.dispatch, &it.select, &it.execute,
                            &it.complete, &it.retire})
            if (*time != unknown_cycle) *time = *time + shift_;
        return it;
    }

    using OpBytes = std::array<char, sizeof(StaticOp)>;

    RecordSink& sink_;
    Progress& progress_;
    TraceInfo whole_;
    std::map<OpBytes, OpId> known_ops_;
    OpId op_count_ = 0;
    RecordIndex next_record_;
    // These are of the slice at hand.
    std::vector<OpId> numbers_;
    i64 shift_ = 0;
    Cycle last_cycle_;
};

}  // namespace

OpenedIndex combine(std::span<const Index* const> slices, std::span<const double> weights,
                    IndexRequest request, Progress& progress) {
    std::vector<u64> lengths;
    for (const Index* slice : slices) {
        check_slice(*slice, *slices.front());
        lengths.push_back(total_of(slice->totals()).instructions);
    }
    const std::vector<u32> counts = whole_weights(weights, lengths);
    const auto read = [&](RecordSink& sink) {
        Combiner combiner(sink, progress);
        for (size_t at = 0; at < slices.size(); ++at) combiner.add(*slices[at], counts[at]);
        TraceInfo whole = combiner.take();
        whole.caveats.insert(
            whole.caveats.begin(),
            fmt::format("Totals are estimates, in which the {} slices count {} times. A replay may "
                        "show stale memory after the first slice.",
                        slices.size(), fmt::join(counts, ", ")));
        return whole;
    };
    Origin origin = slices.front()->records().origin();
    origin.trace_name = request.output.value().filename();
    origin.trace_fingerprint = 0;
    origin.machine.counters.clear();
    origin.machine_files = {slices.front()->records().machine_files().description, ""};
    const LiveTrace live{
        .other_output = [](TraceInfo&) { return std::nullopt; }, .read = read, .origin = origin};
    request.live = &live;
    return open_index(request, progress);
}

}  // namespace cycleprof
