// A trace's costs or a recording's samples, by function, instruction and call, for KCachegrind.
#include <algorithm>
#include <set>

#include "base/text.h"
#include "export/events.h"
#include "export/formats/callgrind_file.h"
#include "export/formats/formats.h"
#include "query/rows.h"
#include "query/summary.h"
#include "query/sums.h"
#include "query/views/call_graph.h"
#include "query/views/stacks.h"

namespace cycleprof {
namespace {

using callgrind::Procedure;
using callgrind::Spot;

/// Some versions of KCachegrind read no more than 13 events, so any other has to be asked for.
constexpr std::array<std::string_view, 13> usual_events{
    "cycles", "instructions", "loads",  "stores",   "load_misses", "line_fills",   "mispredicts",
    "flops",  "memory",       "branch", "frontend", "core",        "caused_cycles"};

/// `keys` has commas between them.
std::vector<const Figure*> choose_events(const Index& index, std::string_view keys) {
    std::vector<const Figure*> chosen;
    if (keys.empty()) {
        for (const Figure* figure : known_figures(index, Figure::profiles))
            if (std::ranges::count(usual_events, figure->key) != 0) chosen.push_back(figure);
        return chosen;
    }
    for (const std::string_view key : split(keys, ','))
        if (const Figure* figure = choose_event(index, key);
            std::ranges::count(chosen, figure) == 0)
            chosen.push_back(figure);
    return chosen;
}

/// The catalog's code, by Callgrind's names.
class Code {
public:
    explicit Code(const Profile& profile) : profile_(profile), index_(profile.index()) {
        for (const Function& function : index_.functions())
            ++namesakes_[index_.text(function.name)];
    }

    [[nodiscard]] Spot spot_of(OpId op, Address pc) const {
        const u32 id = profile_.ranked_place(op);
        const Place place = id == no_id ? Place{} : index_.places()[id];
        return {path_of(place.file), place.line, pc};
    }

    [[nodiscard]] Procedure procedure(std::string object, u32 id) const {
        const Function& function = index_.functions()[id];
        const std::string name = index_.text(function.name);
        // Overloads and clones differ only in their symbols.
        const bool is_plain = namesakes_.at(name) == 1 || function.symbol.size == 0;
        return {std::move(object), path_of(index_.routines()[function.routine].file),
                is_plain ? name : demangle(index_.text(function.symbol))};
    }

private:
    [[nodiscard]] std::string path_of(u32 file) const {
        return file == no_id ? "" : index_.text(index_.files()[file].full_path);
    }

    const Profile& profile_;
    const Index& index_;
    std::map<std::string, size_t> namesakes_;
};

class TraceWriter {
public:
    TraceWriter(Selection& selection, std::string_view events, Output& output)
        : selection_(selection),
          index_(selection.index()),
          code_(selection.profile()),
          figures_(choose_events(index_, events)),
          rounders_(figures_.begin(), figures_.end()),
          graph_(trace_call_graph(selection)),
          file_(index_, output) {}

    void write() {
        const CostTable& costs = selection_.totals().ops;
        std::map<Procedure, std::map<Spot, SpotCosts>> procedures;
        for (OpId op = 0; op < costs.size(); ++op)
            if (costs[op].micro_ops != 0)
                procedures[procedure_of(op)][spot_of(op)].self += costs[op];
        for (const CallEdge& edge : graph_.edges)
            procedures[procedure_of(edge.site)][spot_of(edge.site)].calls.push_back(&edge);
        Cost total = total_of(selection_.totals());
        const Cost rest{{.base_ticks = selection_.coverage().ticks - total.ticks()}, {}};
        if (rest.ticks() != 0) procedures[{.name = std::string(unattributed_name)}][{}].self = rest;
        total += rest;
        write_header(total);
        for (const auto& [procedure, spots] : procedures) {
            file_.enter(procedure);
            for (const auto& [spot, its_costs] : spots) write_spot(spot, its_costs);
        }
        file_.finish();
    }

private:
    struct SpotCosts {
        Cost self;
        std::vector<const CallEdge*> calls;
    };

    void write_header(const Cost& total) {
        const Coverage coverage = selection_.coverage();
        file_.describe("Timerange", fmt::format("cycles {} to {}", coverage.first_cycle.value,
                                                coverage.last_cycle.value));
        if (coverage.focus) file_.describe("Focus", *coverage.focus);
        std::string modelled;
        for (const Figure* figure : figures_) {
            file_.add_event(figure->key, figure->title(selection_.index()));
            if (figure->is_modelled(selection_.index()))
                modelled += fmt::format(" {}", figure->key);
        }
        // callgrind_annotate shows no event's title.
        if (!modelled.empty()) file_.describe("Modelled", modelled.substr(1));
        if (const std::string basis = basis_of(selection_.index()); !basis.empty())
            file_.describe("Times", basis);
        file_.start_body(rounded(total));
    }

    void write_spot(const Spot& spot, const SpotCosts& costs) {
        if (costs.self.micro_ops != 0 || costs.self.ticks() != 0) {
            std::string text;
            for (Rounder& rounder : rounders_) text += fmt::format(" {}", rounder.take(costs.self));
            file_.add_cost(spot, text);
        }
        for (const CallEdge* edge : costs.calls)
            file_.add_call(spot, procedure_of(edge->entry), spot_of(edge->entry), edge->calls,
                           rounded(edge->cost));
    }

    [[nodiscard]] std::string rounded(const Cost& cost) const {
        std::string text;
        for (const Figure* figure : figures_)
            text += fmt::format(" {}", Rounder(figure).take(cost));
        return text;
    }

    [[nodiscard]] Spot spot_of(OpId op) const { return code_.spot_of(op, index_.ops()[op].pc); }

    [[nodiscard]] Procedure procedure_of(OpId op) const {
        const std::string object = module_name_of(index_, op);
        const u32 id = index_.op_origins()[op].function;
        if (id == no_id) return {object, "", name_of_call(index_, no_id, graph_.entries[op])};
        return code_.procedure(object, id);
    }

    Selection& selection_;
    const Index& index_;
    Code code_;
    std::vector<const Figure*> figures_;
    std::vector<Rounder> rounders_;
    CallGraph graph_;
    callgrind::Writer file_;
};

class SampleWriter {
public:
    SampleWriter(SampleSelection& selection, Output& output)
        : selection_(selection),
          run_(selection.run()),
          code_(run_.profile()),
          file_(run_.index(), output) {}

    void write() {
        const std::vector<Tally> by_stack = selection_.by_stack();
        for (u32 stack = 0; stack < by_stack.size(); ++stack)
            if (by_stack[stack].samples != 0) add(stack, by_stack[stack]);
        write_header();
        for (const auto& [function, ops] : functions_) {
            file_.enter(procedure_of(ops.begin()->first));
            for (const auto& [op, costs] : ops) {
                if (costs.self.samples != 0) file_.add_cost(spot_of(op), figures(costs.self));
                for (const auto& [callee, call] : costs.calls)
                    file_.add_call(spot_of(op), procedure_of(call.entry), spot_of(call.entry),
                                   call.samples, figures(call.cost));
            }
        }
        file_.finish();
    }

private:
    struct Call {
        OpId entry = no_id;  ///< The callee's first sampled op.
        u64 samples = 0;
        Tally cost;
    };

    struct OpCosts {
        Tally self;
        std::map<u32, Call> calls;
    };

    void add(u32 stack, const Tally& tally) {
        const std::vector<OpId> ops = run_.ops_from_outermost(stack);
        functions_[function_of(ops.back())][ops.back()].self += tally;
        std::set<u32> open{function_of(ops.front())};
        for (size_t at = 1; at < ops.size(); ++at) {
            const u32 callee = function_of(ops[at]);
            Call& call = functions_[function_of(ops[at - 1])][ops[at - 1]].calls[callee];
            call.entry = std::min(call.entry, ops[at]);
            call.samples += tally.samples;
            if (open.insert(callee).second) call.cost += tally;
        }
    }

    void write_header() {
        const SampleCoverage& coverage = selection_.coverage();
        const EventRow& event = coverage.event;
        file_.describe("Timerange",
                       fmt::format("{} to {} ns", coverage.first_ns, coverage.last_ns));
        file_.describe("Sampled",
                       fmt::format("{} samples of {}", coverage.total.samples, event.name));
        if (selection_.has(SampledEvent::has_stacks))
            file_.describe("Calls", "a call's count is that of the samples within it");
        if (selection_.has(SampledEvent::has_periods))
            add_event(event.unit, fmt::format("{} in {}", event.name, event.unit), &Tally::value);
        add_event("samples", event.name, &Tally::samples);
        if (selection_.has(SampledEvent::has_sources))
            add_event("miss_samples", "Loads that missed", &Tally::misses);
        if (selection_.has(SampledEvent::has_latencies))
            add_event("total_latency", "Latency in cycles", &Tally::latency);
        file_.start_body(figures(coverage.total));
    }

    void add_event(std::string_view key, const std::string& title, u64 Tally::*field) {
        file_.add_event(key, title + " (sampled)");
        fields_.push_back(field);
    }

    [[nodiscard]] std::string figures(const Tally& tally) const {
        std::string text;
        for (const auto field : fields_) text += fmt::format(" {}", tally.*field);
        return text;
    }

    [[nodiscard]] u32 function_of(OpId op) const { return run_.index().op_origins()[op].function; }
    [[nodiscard]] Spot spot_of(OpId op) const {
        return code_.spot_of(op, Address{run_.shown_addresses()[op]});
    }

    [[nodiscard]] Procedure procedure_of(OpId op) const {
        return code_.procedure(module_name_of(run_.index(), op), function_of(op));
    }

    SampleSelection& selection_;
    const SampledRun& run_;
    Code code_;
    callgrind::Writer file_;
    std::vector<u64 Tally::*> fields_;
    std::map<u32, std::map<OpId, OpCosts>> functions_;
};

}  // namespace

void write_callgrind(Selection& selection, const ExportChoices& choices, Output& output) {
    TraceWriter(selection, choices.event, output).write();
}

void write_sampled_callgrind(SampleSelection& selection, const ExportChoices& /*choices*/,
                             Output& output) {
    SampleWriter(selection, output).write();
}

}  // namespace cycleprof
