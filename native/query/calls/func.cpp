#include "query/calls/func.h"

#include <algorithm>

namespace cycleprof {
namespace {

/// Sums a function's calls as they end, which in a recursion is not the order that they began in.
class CallSummary {
public:
    CallSummary(size_t limit, FunctionReport& report) : limit_(limit), report_(report) {}

    void add(const MeteredCall& call) {
        const Activation& how = call.activation;
        ++report_.calls;
        report_.recursive_calls += call.is_recursive ? 1 : 0;
        report_.inlined_calls += how.is_inlined() ? 1 : 0;
        report_.partial_calls += call.is_whole() ? 0 : 1;
        if (call.is_whole()) ticks_.add(call.ticks);
        if (call.is_whole() && (!slowest_ || call.ticks > slowest_->ticks)) slowest_ = call;
        earliest_.push_back(call);
        if (limit_ != 0 && earliest_.size() / 2 >= std::max<size_t>(limit_, 512)) trim();
        CallerRow& row = callers_[{call.caller, how.site, how.is_inlined(),
                                   how.start == Activation::Start::tail_called, call.is_recursive}];
        ++row.calls;
        row.ticks += call.is_recursive ? 0 : call.ticks;
    }

    void finish(const Profile& profile) {
        trim();
        ArgumentReader arguments(profile);
        const auto describe = [&](const MeteredCall& call) {
            const Activation& how = call.activation;
            CallRow row{call, profile.index().trace().threads[how.thread].id,
                        site_of(profile, call.caller, how.site)};
            if (!how.is_inlined() && how.start != Activation::Start::unseen)
                row.arguments = arguments.read(call.position);
            return row;
        };
        for (const MeteredCall& call : earliest_) report_.per_call.push_back(describe(call));
        if (slowest_) report_.slowest = describe(*slowest_);
        report_.call_ticks = ticks_.spread();
        if (!earliest_.empty() && earliest_.front().is_whole())
            ticks_.remove(report_.first_ticks.emplace(earliest_.front().ticks));
        report_.later_ticks = ticks_.spread();
        list_callers(profile);
    }

private:
    static Source site_of(const Profile& profile, u32 caller, u32 place) {
        if (place != no_id) return profile.source_of_place(place);
        return {.function = source_of_routine(profile.index(), caller).function};
    }

    void trim() {
        std::ranges::sort(earliest_, {}, [](const MeteredCall& it) {
            return std::tuple(it.position, it.activation.depth, it.is_recursive);
        });
        if (limit_ != 0 && earliest_.size() > limit_) earliest_.resize(limit_);
    }

    void list_callers(const Profile& profile) {
        std::map<std::tuple<Source, bool, bool, bool>, CallerRow> by_line;
        for (const auto& [key, sums] : callers_) {
            const auto [caller, place, is_inlined, is_tail, is_recursive] = key;
            const Source site = site_of(profile, caller, place);
            CallerRow& row = by_line[{site, is_inlined, is_tail, is_recursive}];
            row = {site,        row.calls + sums.calls, row.ticks + sums.ticks, is_inlined, is_tail,
                   is_recursive};
        }
        for (const auto& [key, row] : by_line) report_.callers.push_back(row);
        std::ranges::stable_sort(report_.callers, std::greater{}, &CallerRow::ticks);
    }

    size_t limit_;
    FunctionReport& report_;
    SpreadGatherer ticks_;
    std::optional<MeteredCall> slowest_;
    std::vector<MeteredCall> earliest_;
    std::map<std::tuple<u32, u32, bool, bool, bool>, CallerRow> callers_;
};

class FunctionQuery final : public CallListener {
public:
    FunctionQuery(Selection& selection, const FunctionChoice& function)
        : selection_(selection),
          summary_(selection.options().limit, report_),
          meter_(selection.index(), routine_mask(selection.index(), function),
                 [this](const MeteredCall& call) { summary_.add(call); }),
          tree_(selection.index()),
          threads_(selection.index().trace().threads.size()) {
        report_.name = function.name;
        for (const u32 id : function.routines) {
            report_.source = source_of_routine(selection.index(), id);
            report_.instances.push_back(*report_.source.function);
        }
        report_.source.function = function.name;
    }

    FunctionReport run() {
        report_.coverage = selection_.coverage();
        if (!report_.instances.empty()) {
            CallWalker(selection_, *this, true).walk([&](const Event& event, bool is_selected) {
                if (meter_.add(event, is_selected) && is_selected) add(event);
            });
        }
        summary_.finish(selection_.profile());
        report_.tree = tree_.rows();
        TreeRow& root = report_.tree.front();
        root.function = report_.source;
        root.calls = report_.calls;
        root.recursive_calls = report_.recursive_calls;
        report_.inclusive = root.inclusive;
        report_.self = report_.inlined;
        report_.self += root.self;
        return std::move(report_);
    }

    void enter(const Activation& activation, RecordIndex at) override {
        meter_.enter(activation, at);
        std::vector<Level>& levels = threads_[activation.thread].levels;
        if (meter_.wants(activation)) {
            levels.push_back({{CallTree::root}, false, true});
        } else if (!levels.empty()) {
            const Level caller = levels.back();
            levels.push_back({tree_.follow(caller.step.node, activation), activation.is_new(),
                              caller.is_own && activation.is_inlined()});
        }
    }

    void leave(const Activation& activation, Ending ending) override {
        meter_.leave(activation, ending);
        Thread& thread = threads_[activation.thread];
        if (!thread.levels.empty()) thread.levels.pop_back();
        thread.counted = std::min(thread.counted, thread.levels.size());
    }

private:
    struct Level {
        CallTree::Step step;
        bool is_call;
        bool is_own;  ///< The function itself, or code that is inlined into it.
    };

    struct Thread {
        std::vector<Level> levels;  ///< From the outermost call of the function inwards.
        size_t counted = 0;         ///< A call counts once it has a selected record.
    };

    void add(const Event& event) {
        Thread& thread = threads_[event.op.thread];
        for (; thread.counted < thread.levels.size(); ++thread.counted)
            if (const Level& level = thread.levels[thread.counted]; level.is_call)
                tree_.count_call(level.step);
        const Level& top = thread.levels.back();
        add_record(tree_.self(top.step.node), event.op, event.record, event.charge, event.touch);
        if (top.is_own && top.step.node != CallTree::root)
            add_record(report_.inlined, event.op, event.record, event.charge, event.touch);
    }

    Selection& selection_;
    FunctionReport report_;
    CallSummary summary_;
    CallMeter meter_;
    CallTree tree_;
    std::vector<Thread> threads_;
};

}  // namespace

FunctionReport report_function(Selection& selection, const FunctionChoice& function) {
    return FunctionQuery(selection, function).run();
}

}  // namespace cycleprof
