#include "query/calls/call_sums.h"

#include <fmt/format.h>

#include <algorithm>
#include "query/sums.h"

namespace cycleprof {
namespace {

constexpr size_t calls_in_a_digest = 32;
/// About 150 MB of call trees.
constexpr size_t most_positions = 1 << 19;

struct TooManyContexts : std::exception {};

class CallCounter {
public:
    CallCounter(size_t limit, CallSums& sums) : limit_(limit), sums_(sums) {}

    void add(const MeteredCall& call) {
        const Activation& how = call.activation;
        sums_.calls += call.weight;
        sums_.recursive_calls += call.is_recursive ? call.weight : 0;
        sums_.inlined_calls += how.is_inlined() ? call.weight : 0;
        sums_.partial_calls += call.is_whole() ? 0 : 1;
        if (call.is_whole()) ticks_.add(call.ticks);
        if (call.is_whole() && (!sums_.slowest || call.ticks > sums_.slowest->ticks))
            sums_.slowest = call;
        if (call.position <= latest_kept_) sums_.earliest.push_back(call);
        if (limit_ != 0 && sums_.earliest.size() / 2 >= limit_) trim();
        auto& [calls, ticks] =
            sums_.callers[{call.caller, how.site, how.is_inlined(),
                           how.start == Activation::Start::tail_called, call.is_recursive}];
        calls += call.weight;
        ticks += call.is_recursive ? 0 : call.ticks * call.weight;
    }

    void finish() {
        trim();
        sums_.call_ticks = ticks_.spread();
        if (!sums_.earliest.empty() && sums_.earliest.front().is_whole())
            ticks_.remove(sums_.first_ticks.emplace(sums_.earliest.front().ticks));
        sums_.later_ticks = ticks_.spread();
    }

private:
    void trim() {
        std::ranges::stable_sort(sums_.earliest, {}, [](const MeteredCall& it) {
            return std::tuple(it.position, it.activation.depth, it.is_recursive);
        });
        if (limit_ == 0 || sums_.earliest.size() <= limit_) return;
        sums_.earliest.resize(limit_);
        latest_kept_ = sums_.earliest.back().position;
    }

    size_t limit_;
    CallSums& sums_;
    SpreadGatherer ticks_;
    RecordIndex latest_kept_{~u64{0}};
};

/// Sums several functions in one walk. A record is added once, to its context: the node that it is
/// at in the call tree of each function on the stack. The contexts are shared out at the end.
class FunctionSummer final : public CallListener {
public:
    FunctionSummer(const Selection& selection, const std::vector<FunctionChoice>& functions,
                   size_t limit)
        : selection_(selection),
          sums_(functions.size()),
          meter_(selection.index(), functions,
                 [this](const MeteredCall& call) {
                     counters_[meter_.function_of(call.activation)].add(call);
                 }),
          threads_(selection.index().trace().threads.size()) {
        for (CallSums& sums : sums_) counters_.emplace_back(limit, sums);
        intern({});
    }

    std::vector<CallSums> run() {
        CallWalker(selection_, *this, true).walk_spans([&](const RecordSpan& it) { add(it); });
        for (CallCounter& counter : counters_) counter.finish();
        for (const Context& context : contexts_) {
            for (const auto& [function, node, is_own] : *context.positions) {
                sums_[function].tree.self(node) += context.cost;
                if (is_own && node != CallTree::root) sums_[function].inlined += context.cost;
            }
        }
        for (const Transition& transition : transitions_) {
            for (const auto& [function, node, is_own] : *contexts_[transition.from].positions) {
                CallTree& tree = sums_[function].tree;
                if (function != meter_.function_of(transition.callee))
                    tree.count_calls(tree.follow(node, transition.callee), transition.calls);
            }
        }
        return std::move(sums_);
    }

    void enter(const Activation& activation, RecordIndex at) override {
        meter_.enter(activation, at);
        std::vector<Level>& levels = threads_[activation.thread].levels;
        const u32 from = levels.empty() ? 0 : levels.back().context;
        if (from == 0 && meter_.function_of(activation) == no_id)
            return levels.push_back({0, no_id});
        const auto [entry, added] = transition_ids_.try_emplace(
            pair_key(from, activation.routine * 2 + (activation.is_inlined() ? 1 : 0)),
            transitions_.size());
        if (added) transitions_.push_back({from, follow(from, activation), activation});
        levels.push_back(
            {transitions_[entry->second].to, activation.is_new() ? entry->second : no_id, at});
    }

    void leave(const Activation& activation, Ending ending) override {
        meter_.leave(activation, ending);
        Thread& thread = threads_[activation.thread];
        thread.levels.pop_back();
        thread.counted = std::min(thread.counted, thread.levels.size());
    }

private:
    /// For each function on the stack, in their order: itself, its node, and whether this is its
    /// own code or code that is inlined into it.
    using Positions = std::vector<std::tuple<u32, u32, bool>>;

    struct Context {
        const Positions* positions;
        Cost cost;
    };

    struct Transition {
        u32 from;
        u32 to;
        Activation callee;
        u64 calls = 0;
    };

    struct Level {
        u32 context;
        u32 call;  ///< A transition, unless it only goes on with a call, or concerns no function.
        RecordIndex start;
    };

    struct Thread {
        std::vector<Level> levels;
        size_t counted = 0;  ///< A call counts once it has a selected record.
    };

    u32 intern(Positions positions) {
        const auto [entry, added] =
            context_ids_.try_emplace(std::move(positions), contexts_.size());
        if (!added) return entry->second;
        contexts_.push_back({&entry->first});
        position_count_ += entry->first.size();
        if (sums_.size() > 1 && position_count_ > most_positions) throw TooManyContexts();
        return entry->second;
    }

    u32 follow(u32 from, const Activation& callee) {
        const u32 own = meter_.function_of(callee);
        Positions positions;
        for (const auto& [function, node, is_own] : *contexts_[from].positions)
            if (function != own)
                positions.emplace_back(function, sums_[function].tree.follow(node, callee).node,
                                       is_own && callee.is_inlined());
        if (own != no_id) positions.emplace_back(own, CallTree::root, true);
        std::ranges::sort(positions);
        return intern(std::move(positions));
    }

    [[gnu::flatten]] void add(const RecordSpan& span) {
        Thread& thread = threads_[span.thread];
        Cost& cost = contexts_[thread.levels.back().context].cost;
        const u64 records_before = cost.micro_ops;
        meter_.add(selection_, span, cost, [](const Event&) {});
        if (cost.micro_ops == records_before) return;
        for (; thread.counted < thread.levels.size(); ++thread.counted)
            if (const Level& it = thread.levels[thread.counted]; it.call != no_id)
                transitions_[it.call].calls += it.start < span.batch.first + span.begin
                                                   ? 1
                                                   : span.batch.charge(span.begin).weight;
    }

    const Selection& selection_;
    std::vector<CallSums> sums_;
    std::vector<CallCounter> counters_;
    CallMeter meter_;
    std::vector<Context> contexts_;
    std::map<Positions, u32> context_ids_;
    size_t position_count_ = 0;
    std::vector<Transition> transitions_;
    IntegerMap<u32> transition_ids_;
    std::vector<Thread> threads_;
};

std::string digest_name(const FunctionChoice& function) {
    return fmt::format("function {}", fmt::join(function.routines, ","));
}

void check_ids(const Index& index, const CallSums& sums) {
    const BlockEntry& last = index.records().blocks().back();
    const auto check = [&](const MeteredCall& call) {
        require_id(index, call.activation.site, index.places().size(), true);
        require_id(index, call.activation.thread, index.trace().threads.size());
        require_id(index, call.position.value, last.first.value + last.count);
    };
    std::ranges::for_each(sums.earliest, check);
    if (sums.slowest) check(*sums.slowest);
    for (const auto& [caller, counts] : sums.callers)
        require_id(index, std::get<1>(caller), index.places().size(), true);
    require_id(index, sums.tree.is_well_formed() ? 0 : 1, 1);
}

}  // namespace

CallSums sum_calls(const Selection& selection, const FunctionChoice& function) {
    const size_t limit = selection.options().limit;
    CallSums sums;
    if (function.routines.empty()) return sums;
    if (load_digest(selection, digest_name(function), sums) &&
        (sums.calls <= calls_in_a_digest || (limit != 0 && limit <= calls_in_a_digest))) {
        check_ids(selection.index(), sums);
        keep_first(sums.earliest, limit);
        return sums;
    }
    return std::move(FunctionSummer(selection, {function}, limit).run().front());
}

void digest_functions(Selection& selection, DigestWriter& digests) {
    const std::vector<FunctionChoice> functions = all_functions(selection.index());
    if (functions.empty()) return;
    try {
        std::vector<CallSums> sums = FunctionSummer(selection, functions, calls_in_a_digest).run();
        for (size_t at = 0; at < sums.size(); ++at)
            digests.add(digest_name(functions[at]), sums[at]);
    } catch (const TooManyContexts&) {
        return;  // Each function is then scanned for when it is asked about.
    }
}

}  // namespace cycleprof
