#include "query/calls/regions.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "query/calls/call_meter.h"

namespace cycleprof {
namespace {

class RegionBuilder {
public:
    RegionBuilder(const Selection& selection, const std::string& description)
        : region_(region_of(selection, description)) {
        region_.records.emplace();
    }

    void add(const Event& event) {
        region_.records->insert(event.index);
        first_ = std::min(first_.value_or(event.record.commit), event.record.commit);
        last_ = std::max(last_, event.record.commit);
    }

    /// A whole one stands for `weight` like it.
    void add_pass(u64 ticks, bool is_whole, u32 weight) {
        region_.passes += is_whole ? weight : 1;
        region_.unfinished_passes += is_whole ? 0 : 1;
        if (is_whole) ticks_.add(ticks);
    }

    Region finish() {
        if (first_) {
            region_.from = first_;
            region_.to = last_;
        }
        region_.pass_ticks = ticks_.spread();
        return std::move(region_);
    }

private:
    Region region_;
    std::optional<Cycle> first_;
    Cycle last_ = unknown_cycle;
    SpreadGatherer ticks_;
};

class PassFinder final : public CallListener {
public:
    PassFinder(const Selection& selection, const std::vector<Address>& from,
               const std::vector<Address>& to, RegionBuilder& builder)
        : builder_(builder),
          is_open_ended_(to.empty()),
          threads_(selection.index().trace().threads.size(), {.is_inside = from.empty()}) {
        const Index& index = selection.index();
        const auto holds = [](const std::vector<Address>& pcs, Address pc) {
            return std::ranges::find(pcs, pc) != pcs.end();
        };
        for (const StaticOp& op : index.ops()) {
            const bool counts =
                op.micro_op == 0 && (index.is_own(op.module) || index.analysis().elf_identity == 0);
            marks_.push_back({counts && holds(from, op.pc), counts && holds(to, op.pc)});
        }
        holds_end_.resize(index.routines().size() + 1);
        for (const Function& function : index.functions())
            for (const Address pc : to)
                if (index.is_own(function.module) &&
                    AddressRange{function.start, function.size}.contains(pc))
                    holds_end_[function.routine] = true;
    }

    void enter(const Activation& activation, RecordIndex /*at*/) override {
        threads_[activation.thread].routines.push_back(activation.routine);
    }

    void leave(const Activation& activation, Ending ending) override {
        Thread& thread = threads_[activation.thread];
        thread.routines.pop_back();
        const bool is_last = ending == Ending::cut && thread.routines.empty();
        if (thread.is_inside && (thread.depth == activation.depth || is_last))
            close(thread, is_last && is_open_ended_);
    }

    void add(const Event& event, bool is_selected) {
        Thread& thread = threads_[event.record.thread];
        const Marks marks = marks_[event.record.op];
        const size_t depth = thread.routines.size();
        if (thread.is_inside && marks.ends && (thread.depth == 0 || thread.depth == depth))
            close(thread, true);
        if (!thread.is_inside && marks.starts) {
            thread.is_inside = true;
            thread.depth = holds_end_[thread.routines.back()] ? depth : 0;
        }
        if (!thread.is_inside) return;
        thread.is_cut |= !is_selected;
        if (!is_selected) return;
        thread.ticks = thread.ticks.value_or(0) + event.charge.ticks();
        thread.weight = event.charge.weight;
        builder_.add(event);
    }

private:
    struct Marks {
        bool starts;
        bool ends;
    };

    struct Thread {
        std::vector<u32> routines;
        bool is_inside = false;
        size_t depth = 0;  ///< Of the call that the pass is tied to; 0 if none.
        std::optional<u64> ticks;
        bool is_cut = false;
        u32 weight = 1;
    };

    void close(Thread& thread, bool has_arrived) {
        if (thread.ticks)
            builder_.add_pass(*thread.ticks, has_arrived && !thread.is_cut, thread.weight);
        thread = {std::move(thread.routines)};
    }

    RegionBuilder& builder_;
    bool is_open_ended_;
    std::vector<Marks> marks_;
    std::vector<bool> holds_end_;
    std::vector<Thread> threads_;
};

}  // namespace

Region region_of(const Selection& selection, const std::string& description) {
    const Options& options = selection.options();
    return {description, options.from, options.to, options.thread};
}

Region region_of_instructions(const Selection& selection, const std::string& description, u64 first,
                              u64 last) {
    if (first > last) fail("-instructions {}..{} runs backwards.", first, last);
    Region region{.description = description, .records = RecordSet(), .passes = 1};
    const size_t blocks = selection.index().records().blocks().size();
    // A thread's later micro-ops belong to its latest instruction.
    std::vector<u8> is_within(selection.index().trace().threads.size());
    RecordBatch batch;
    u64 count = 0;
    for (size_t block = 0;
         block < blocks && (count <= last || std::ranges::count(is_within, 1) != 0); ++block) {
        selection.show_progress(block);
        selection.stream(block, batch, [&](const Event& event) {
            if (event.record.is(Record::warm_up)) return;
            if (event.op.micro_op == 0) {
                is_within[event.record.thread] = count >= first && count <= last ? 1 : 0;
                count += event.charge.weight;
            }
            if (is_within[event.record.thread] == 0 || !selection.contains(event)) return;
            region.records->insert(event.index);
            region.from = std::min(region.from.value_or(event.record.commit), event.record.commit);
            region.to = std::max(region.to.value_or(event.record.commit), event.record.commit);
        });
    }
    if (count <= first)
        fail("The run has only {} instructions, which count from 0.", with_commas(count));
    if (!region.from) fail("None of those instructions was timed and selected.");
    return region;
}

Region region_of_calls(const Selection& selection, const std::string& description,
                       const FunctionChoice& function) {
    RegionBuilder builder(selection, description);
    CallMeter meter(selection.index(), {function}, [&](const MeteredCall& call) {
        if (!call.is_recursive) builder.add_pass(call.ticks, call.is_whole(), call.weight);
    });
    Cost unused;
    CallWalker(selection, meter, true).walk_spans([&](const RecordSpan& span) {
        meter.add(selection, span, unused, [&](const Event& event) { builder.add(event); });
    });
    return builder.finish();
}

Region region_between(const Selection& selection, const std::string& description,
                      const std::vector<Address>& from, const std::vector<Address>& to) {
    RegionBuilder builder(selection, description);
    PassFinder finder(selection, from, to, builder);
    CallWalker(selection, finder, false).walk([&](const Event& event, bool is_selected) {
        finder.add(event, is_selected);
    });
    return builder.finish();
}

}  // namespace cycleprof
