// A Kanata log of the retired ops, labelled from the source. readers/mapped/mapping.cpp knows its
// stages and the wording of its details.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "export/formats/formats.h"
#include "export/names.h"
#include "export/source_texts.h"
#include "query/history.h"

namespace cycleprof {
namespace {

/// With no range given, a longer log is more likely a mistake than wanted.
constexpr u64 most_unasked_blocks = 64;
constexpr size_t farthest_producer = 4096;

struct Op {
    RecordIndex position;
    u32 thread = 0;
    std::string label;
    std::string detail;
    std::shared_ptr<const Op> producer;
    std::optional<u64> id;  ///< Once it is in the log.
};

struct Step {
    Cycle at;
    std::string_view stage;  ///< Empty for the op's end.
    std::shared_ptr<Op> op;
};

std::array<std::pair<Cycle, std::string_view>, 6> stages_of(const Stages& stages, bool missed) {
    return {{{stages.fetch, "F"},
             {stages.rename, "Rn"},
             {stages.dispatch, "Ds"},
             {stages.select, "Is"},
             {stages.execute, missed ? "Xmiss" : "X"},
             {stages.complete, "Wb"}}};
}

Cycle start_of(const Stages& stages, Cycle commit) {
    for (const auto& [at, name] : stages_of(stages, false))
        if (at != unknown_cycle) return std::min(at, commit);
    return commit;
}

/// With no operands to show, RISC-V's jumps are told apart by their usual aliases.
std::string_view mnemonic_of(const StaticOp& op) {
    if (op.mnemonic().empty()) return "?";
    if (op.mnemonic() != "jal" && op.mnemonic() != "jalr") return op.mnemonic();
    return op.flow == Flow::call ? "call" : op.flow == Flow::ret ? "ret" : "j";
}

std::string detail_of(const StaticOp& op, const HistoryEntry& entry, const Stages& stages) {
    std::string text = fmt::format("commits in cycle {}", entry.cycle->value);
    if (op.micro_op != 0) text += fmt::format(", micro-op {}", op.micro_op + 1);
    if (const auto& access = entry.access) {
        text += fmt::format(", {}", name_in(access_names, access->kind));
        if (access->address) text += fmt::format(" at {:#x}", access->address->value);
        if (access->missed.value_or(false)) text += ", missed";
        if (access->served_by) text += fmt::format(", served by {}", *access->served_by);
        if (access->latency) text += fmt::format(", latency {}", *access->latency);
    }
    if (entry.mispredicted) text += ", mispredicted";
    if (stages.replays != 0) text += fmt::format(", replays {}", stages.replays);
    if (stages.flushed_before != 0)
        text += fmt::format(", after {} flushed", stages.flushed_before);
    if (entry.stall_cycles != 0) text += fmt::format(", stall {}", entry.stall_cycles);
    if (entry.caused_cycles != 0)
        text += fmt::format(", caused {} (modelled)", entry.caused_cycles);
    return on_one_line(text);
}

class KanataWriter {
public:
    KanataWriter(const Selection& selection, const ExportChoices& choices, Output& output)
        : selection_(selection),
          index_(selection.index()),
          output_(output),
          texts_(index_, choices.source_folders) {}

    void write() {
        const std::vector<size_t> blocks = selection_.blocks();
        // The log goes by time, and an op may be fetched long before those that commit before it.
        std::vector<Cycle> earliest(blocks.size() + 1, {std::numeric_limits<i64>::max()});
        for (size_t at = blocks.size(); at-- > 0;) {
            earliest[at] = earliest[at + 1];
            scan(blocks[at], [&](const Event& event, const Stages& stages) {
                earliest[at] = std::min(earliest[at], start_of(stages, event.record.commit));
            });
        }
        if (earliest.front() == earliest.back()) fail("No instruction commits in those cycles.");
        now_ = earliest.front();
        output_.print("Kanata\t0004\nC=\t{}\n", now_.value);
        for (size_t at = 0; at < blocks.size(); ++at) {
            scan(blocks[at],
                 [&](const Event& event, const Stages& stages) { plan(event, stages); });
            std::ranges::stable_sort(steps_, {}, &Step::at);
            const auto end = std::ranges::lower_bound(steps_, earliest[at + 1], {}, &Step::at);
            std::for_each(steps_.begin(), end, [&](const Step& step) { write_step(step); });
            steps_.erase(steps_.begin(), end);
        }
        if (!selection_.options().focus) advance_to(selection_.window().second);
    }

private:
    template <typename Visit>
    void scan(size_t number, Visit visit) {
        selection_.show_progress(number);
        selection_.read(number, Block::with_stages | Block::with_charges, block_);
        for (size_t at = 0; at < block_.size(); ++at)
            if (const Event event = selection_.event_at(block_, at); selection_.contains(event))
                visit(event, block_.stages[at]);
    }

    void plan(const Event& event, const Stages& stages) {
        Moment moment = moment_of(event);
        moment.mispredicted = event.record.is(Record::mispredicted);
        const HistoryEntry entry = describe_moment(selection_.profile(), moment);
        const auto op = std::make_shared<Op>(Op{event.index, entry.thread, label_of(event, entry),
                                                detail_of(event.op, entry, stages)});
        const RecordIndex waker = event.index - u64{stages.woken_by};
        if (const auto& it = recent_[waker.value % farthest_producer]; it && it->position == waker)
            op->producer = it;
        recent_[event.index.value % farthest_producer] = op;
        const Cycle commit = event.record.commit;
        Cycle time = start_of(stages, commit);
        for (const auto& [at, name] : stages_of(stages, event.outcome.missed))
            if (at != unknown_cycle)
                steps_.push_back({time = std::clamp(at, time, commit), name, op});
        steps_.push_back({commit, "Cm", op});
        steps_.push_back({std::clamp(index_.trace().last_cycle, commit, commit + 1), "", op});
    }

    std::string label_of(const Event& event, const HistoryEntry& entry) {
        const Source& source = entry.source;
        std::string label = fmt::format("{:08x}: {:<6}", entry.pc.value, mnemonic_of(event.op));
        if (entry.access && entry.access->address &&
            selection_.profile().name_of(event.outcome.object).kind != ObjectKind::unknown)
            label += " " + entry.access->element;
        if (event.outcome.missed) label += " [miss]";
        if (entry.mispredicted) label += " [mispredict]";
        if (source.line) {
            label += fmt::format("  {}  {}", short_place(*source.file, *source.line),
                                 texts_.of(selection_.profile().ranked_place(event.record.op)));
        } else if (source.function) {
            label += "  " + *source.function;
        }
        // Konata would take the two letters for a line's end.
        for (size_t at = 0; (at = label.find("\\n", at)) != std::string::npos;)
            label.insert(++at, " ");
        return on_one_line(std::string(trim(label)));
    }

    void advance_to(Cycle cycle) {
        if (cycle > now_) output_.print("C\t{}\n", cycle - now_);
        now_ = std::max(now_, cycle);
    }

    /// A reader cannot otherwise tell a run with no misses from a trace that shows none.
    [[nodiscard]] std::string signature() const {
        const Abilities& tells = index_.analysis().tells;
        return fmt::format("; exported by cycleprof with{}{}{}{}",
                           tells.accesses ? " accesses" : "", tells.addresses ? " addresses" : "",
                           tells.misses ? " misses" : "", tells.mispredicts ? " mispredicts" : "");
    }

    void write_step(const Step& step) {
        advance_to(step.at);
        Op& op = *step.op;
        if (!op.id) {
            op.id = begun_++;
            output_.print("I\t{0}\t{1}\t{2}\nL\t{0}\t1\t{3}{4}\nL\t{0}\t0\t{5}\n", *op.id,
                          op.position.value, op.thread, op.detail, op.id == 0 ? signature() : "",
                          op.label);
        }
        if (step.stage.empty()) {
            op.producer.reset();
            return output_.print("R\t{}\t{}\t0\n", *op.id, retired_++);
        }
        output_.print("S\t{}\t0\t{}\n", *op.id, step.stage);
        if (step.stage.starts_with('X') && op.producer && op.producer->id)
            output_.print("W\t{}\t{}\t0\n", *op.id, *op.producer->id);
    }

    const Selection& selection_;
    const Index& index_;
    Output& output_;
    SourceTexts texts_;
    Block block_;
    std::vector<Step> steps_;
    std::vector<std::shared_ptr<Op>> recent_{farthest_producer};
    Cycle now_;
    u64 begun_ = 0;
    u64 retired_ = 0;
};

}  // namespace

void write_kanata(Selection& selection, const ExportChoices& choices, Output& output) {
    const auto [first, last] = selection.window();
    if (!selection.options().from && !selection.options().to &&
        selection.blocks().size() > most_unasked_blocks)
        fail("The log would be very long. Choose a part of it with --cycles, from {}..{}.",
             first.value, last.value);
    KanataWriter(selection, choices, output).write();
}

}  // namespace cycleprof
