// Callgrind's format, version 1, with a position for each instruction.
#include <algorithm>

#include "export/figures.h"
#include "export/formats/formats.h"
#include "query/rows.h"
#include "query/sums.h"
#include "query/views/call_graph.h"
#include "query/views/stacks.h"

namespace cycleprof {
namespace {

constexpr const char* unknown_name = "???";

/// Gives a name in full once, and by its number from then on.
class Names {
public:
    std::string operator()(const std::string& name) {
        const auto [entry, added] = numbers_.try_emplace(name, numbers_.size() + 1);
        if (!added) return fmt::format("({})", entry->second);
        return fmt::format("({}) {}", entry->second,
                           name.empty() ? unknown_name : on_one_line(name));
    }

private:
    std::map<std::string, size_t> numbers_;
};

struct Procedure {
    std::string object;
    std::string file;
    std::string name;

    friend auto operator<=>(const Procedure&, const Procedure&) = default;
};

struct Spot {
    std::string file;
    u32 line = 0;
    Address pc;

    friend auto operator<=>(const Spot&, const Spot&) = default;
};

struct SpotCosts {
    Cost self;
    std::vector<const CallEdge*> calls;
};

class CallgrindWriter {
public:
    CallgrindWriter(Selection& selection, Output& output)
        : selection_(selection),
          index_(selection.index()),
          output_(output),
          figures_(known_figures(index_)),
          rounders_(figures_.begin(), figures_.end()),
          graph_(trace_call_graph(selection)) {
        for (const Function& function : index_.functions())
            ++namesakes_[index_.text(function.name)];
    }

    void write() {
        const std::span<const Cost> costs = selection_.totals().ops;
        std::map<Procedure, std::map<Spot, SpotCosts>> procedures;
        for (OpId op = 0; op < costs.size(); ++op)
            if (costs[op].micro_ops != 0)
                procedures[procedure_of(op)][spot_of(op)].self += costs[op];
        for (const CallEdge& edge : graph_.edges)
            procedures[procedure_of(edge.site)][spot_of(edge.site)].calls.push_back(&edge);
        Cost total = total_of(selection_.totals());
        const Cost rest{.base_ticks = selection_.coverage().ticks - total.ticks()};
        if (rest.ticks() != 0) procedures[{.name = std::string(unattributed_name)}][{}].self = rest;
        total += rest;
        write_header(total);
        for (const auto& [procedure, spots] : procedures) write_procedure(procedure, spots);
        output_.print("\ntotals:{}\n", rounded(total));
    }

private:
    void write_header(const Cost& total) {
        const Coverage coverage = selection_.coverage();
        output_.print("# callgrind format\nversion: 1\ncreator: cycleprof\n");
        if (!index_.analysis().elf_name.empty())
            output_.print("cmd: {}\n", on_one_line(index_.analysis().elf_name));
        output_.print("desc: Trace: {}\n", on_one_line(index_.records().origin().trace_name));
        output_.print("desc: Timerange: cycles {} to {}\n", coverage.first_cycle.value,
                      coverage.last_cycle.value);
        if (coverage.focus) output_.print("desc: Focus: {}\n", on_one_line(*coverage.focus));
        std::string keys;
        std::string modelled;
        for (const Figure& figure : figures_) {
            output_.print("event: {} : {}\n", figure.key, figure.title);
            keys += fmt::format(" {}", figure.key);
            if (figure.title.ends_with("(modelled)")) modelled += fmt::format(" {}", figure.key);
        }
        // callgrind_annotate shows no event's title.
        if (!modelled.empty()) output_.print("desc: Modelled:{}\n", modelled);
        output_.print("positions: instr line\nevents:{}\nsummary:{}\n", keys, rounded(total));
    }

    void write_procedure(const Procedure& procedure, const std::map<Spot, SpotCosts>& spots) {
        output_.print("\nob={}\n", objects_(procedure.object));
        output_.print("fl={}\n", files_(procedure.file));
        output_.print("fn={}\n", functions_(procedure.name));
        std::string file = procedure.file;
        for (const auto& [spot, costs] : spots) {
            if (!spot.file.empty() && spot.file != file)
                output_.print("fi={}\n", files_(file = spot.file));
            if (costs.self.micro_ops != 0 || costs.self.ticks() != 0) {
                output_.print("{:#x} {}", spot.pc.value, spot.line);
                for (Rounder& rounder : rounders_) output_.print(" {}", rounder.take(costs.self));
                output_.write("\n");
            }
            for (const CallEdge* edge : costs.calls) write_call(spot, *edge);
        }
        if (file != procedure.file) output_.print("fe={}\n", files_(procedure.file));
    }

    void write_call(const Spot& site, const CallEdge& edge) {
        const Procedure callee = procedure_of(edge.entry);
        const Spot entry = spot_of(edge.entry);
        output_.print("cob={}\n", objects_(callee.object));
        output_.print("cfi={}\n", files_(callee.file));
        output_.print("cfn={}\n", functions_(callee.name));
        output_.print("calls={} {:#x} {}\n", edge.calls, entry.pc.value, entry.line);
        output_.print("{:#x} {}{}\n", site.pc.value, site.line, rounded(edge.cost));
    }

    [[nodiscard]] std::string rounded(const Cost& cost) const {
        std::string text;
        for (const Figure& figure : figures_)
            text += fmt::format(" {}", Rounder(figure).take(cost));
        return text;
    }

    [[nodiscard]] std::string path_of(u32 file) const {
        return file == no_id ? "" : index_.text(index_.files()[file].full_path);
    }

    [[nodiscard]] Spot spot_of(OpId op) const {
        const u32 id = selection_.profile().ranked_place(op);
        const Place place = id == no_id ? Place{} : index_.places()[id];
        return {path_of(place.file), place.line, index_.ops()[op].pc};
    }

    [[nodiscard]] Procedure procedure_of(OpId op) const {
        const std::optional<u32> thread = foreign_thread(index_, op);
        std::string object = thread
                                 ? index_.analysis().threads[index_.ops()[op].thread].other_program
                                 : index_.analysis().elf_name;
        if (thread && object.empty()) object = fmt::format("thread {}", *thread);
        const u32 id = index_.op_origins()[op].function;
        if (id == no_id) return {object, "", name_of_call(index_, no_id, graph_.entries[op])};
        const Function& function = index_.functions()[id];
        const std::string name = index_.text(function.name);
        // Overloads and clones differ only in their symbols.
        return {object, path_of(index_.routines()[function.routine].file),
                namesakes_.at(name) == 1 ? name : demangle(index_.text(function.symbol))};
    }

    Selection& selection_;
    const Index& index_;
    Output& output_;
    std::vector<Figure> figures_;
    std::vector<Rounder> rounders_;
    CallGraph graph_;
    std::map<std::string, size_t> namesakes_;
    Names objects_;
    Names files_;
    Names functions_;
};

}  // namespace

void write_callgrind(Selection& selection, const ExportChoices& /*choices*/, Output& output) {
    CallgrindWriter(selection, output).write();
}

}  // namespace cycleprof
