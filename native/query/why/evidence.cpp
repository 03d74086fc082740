#include "query/why/evidence.h"

#include <algorithm>
#include <bit>

#include "isa/x86_decoder.h"
#include "query/groups.h"
#include "query/why/dataflow.h"

namespace cycleprof {
namespace {

/// Finds when a suspect's cycles fall.
class PhaseFinder {
public:
    explicit PhaseFinder(const Coverage& coverage)
        : first_(coverage.first_cycle),
          part_size_(static_cast<u64>(coverage.last_cycle - first_) / parts_.size() + 1) {}

    void add(Cycle commit, u64 stall, u64 cycles) {
        Phase& part = parts_.at(static_cast<u64>(commit - first_) / part_size_);
        const Cycle start = std::max(first_, commit - static_cast<i64>(stall));
        part = {part.cycles == 0 ? start : std::min(part.first, start), std::max(part.last, commit),
                part.cycles + cycles};
        total_ += cycles;
    }

    /// All but a fortieth of them at each end.
    [[nodiscard]] std::optional<Phase> phase() const {
        std::optional<Phase> phase;
        u64 before = 0;
        for (const Phase& part : parts_) {
            if (part.cycles != 0 && before + part.cycles > total_ / 40 &&
                before < total_ - total_ / 40)
                phase = {phase ? phase->first : part.first, part.last,
                         (phase ? phase->cycles : 0) + part.cycles};
            before += part.cycles;
        }
        return phase;
    }

private:
    std::vector<Phase> parts_{512};
    Cycle first_;
    u64 part_size_;
    u64 total_ = 0;
};

/// Follows the lines that suspects fetch, each until it is fetched again.
class LineUse {
public:
    explicit LineUse(u64 line_size)
        : line_size_(line_size), piece_(std::max<u64>(line_size / 64, 1)) {}

    void add(const Event& event, MemoryEvidence* fetcher) {
        const u64 address = event.record.address.value;
        Line& line = lines_[address / line_size_ % lines_.size()];
        if (event.outcome.fill != Fill::none &&
            (fetcher != nullptr || line.number == address / line_size_)) {
            settle(line);
            line = {address / line_size_, 0, fetcher};
        }
        if (line.number != address / line_size_ || event.op.access_size == 0) return;
        const u64 first = address % line_size_;
        const u64 last = std::min(first + event.op.access_size, line_size_) - 1;
        line.used |= low_bits(~u64{0}, static_cast<unsigned>(last / piece_ - first / piece_ + 1))
                     << first / piece_;
    }

    void finish() const {
        for (const Line& line : lines_) settle(line);
    }

private:
    struct Line {
        u64 number = ~u64{0};
        u64 used = 0;
        MemoryEvidence* fetcher = nullptr;
    };

    void settle(const Line& line) const {
        if (line.fetcher == nullptr) return;
        line.fetcher->fetched_bytes += line_size_;
        line.fetcher->used_bytes += static_cast<u64>(std::popcount(line.used)) * piece_;
    }

    u64 line_size_;
    u64 piece_;
    std::vector<Line> lines_{65521};  // A prime, so that no stride piles them up.
};

class Investigation {
public:
    Investigation(Selection& selection, const std::vector<Suspect>& suspects)
        : selection_(selection),
          index_(selection.index()),
          suspects_(suspects),
          evidence_(suspects.size()),
          phases_(suspects.size(), PhaseFinder(selection.coverage())),
          suspects_of_op_(index_.ops().size()),
          load_depths_(index_.ops().size()),
          threads_(index_.trace().threads.size(), {Dataflow(index_.machine().hit_latency())}) {
        if (index_.machine().l1d) line_use_.emplace(index_.machine().l1d->line_size);
        for (u32 id = 0; id < suspects.size(); ++id) {
            for (const OpId op : suspects[id].ops) suspects_of_op_[op].push_back(id);
            const ObjectId object = suspects[id].object;
            const Layout* layout =
                object == no_id ? nullptr : selection.profile().layout_of(object);
            fields_.push_back(layout != nullptr && !layout->fields.empty() &&
                                      layout->element_size != 0
                                  ? make_field_grouping(*layout)
                                  : nullptr);
        }
    }

    std::vector<Evidence> run() {
        const std::vector<size_t> numbers = selection_.blocks();
        const bool divides =
            index_.analysis().tells.values &&
            std::ranges::any_of(suspects_, [&](const Suspect& it) {
                return it.cause == BroadCause::core && std::ranges::any_of(it.ops, [&](OpId op) {
                           return index_.ops()[op].op_class == OpClass::divide;
                       });
            });
        in_order<Block>(
            numbers.size(),
            [&](Block& block, size_t task) {
                selection_.read(
                    numbers[task],
                    Block::with_stages | Block::with_charges | (divides ? Block::with_values : 0),
                    block);
            },
            [&](const Block& block, size_t) {
                for (size_t at = 0; at < block.size(); ++at) {
                    const Event event = selection_.event_at(block, at);
                    take(event, block.stages[at]);
                    if (divides && event.op.op_class == OpClass::divide)
                        note_divisor(event, block.values[at]);
                }
                return true;
            },
            [&](size_t task) { selection_.show_progress(numbers[task]); });
        if (line_use_) line_use_->finish();
        for (size_t id = 0; id < evidence_.size(); ++id) {
            evidence_[id].divisors = divisors_;
            evidence_[id].phase = phases_[id].phase();
            evidence_[id].memory.sharing = evidence_[id].memory.contended.examine(selection_, 1);
            if (fields_[id]) evidence_[id].memory.fields = fields_[id]->groups();
        }
        return std::move(evidence_);
    }

private:
    struct Thread {
        Dataflow dataflow;
        BranchEvidence* branch = nullptr;  ///< Waits to learn where its branch went.
        bool was_mispredicted = false;
        std::vector<OpId> users_calls;  ///< For each open call, the innermost of the user's.
    };

    [[nodiscard]] bool is_on_stack(const Event& event) const {
        if (event.outcome.object >= index_.objects().size()) return false;
        const ObjectKind kind = index_.objects()[event.outcome.object].kind;
        return kind == ObjectKind::stack || kind == ObjectKind::frame;
    }

    void take(const Event& event, const Stages& stages) {
        Thread& thread = threads_[event.record.thread];
        thread.dataflow.take(event, stages, is_on_stack(event), selection_.contains(event));
        if (event.record.is(Record::after_gap) || event.record.is(Record::glimpsed))
            thread.branch = nullptr;
        if (thread.branch != nullptr && event.op.micro_op == 0) {
            std::vector<OpId>& latest = thread.branch->latest;
            if (latest.size() == 2 * BranchEvidence::pattern_length)
                latest.erase(latest.begin(), latest.begin() + BranchEvidence::pattern_length);
            latest.push_back(event.record.op);
            BranchEvidence::Way& way = std::exchange(thread.branch, nullptr)->ways[event.record.op];
            way.count += event.charge.weight;
            way.mispredicts += thread.was_mispredicted ? event.charge.weight : 0;
        }
        MemoryEvidence* fetcher = nullptr;
        for (const u32 id : suspects_of_op_[event.record.op]) {
            const Suspect& suspect = suspects_[id];
            if (!selection_.contains(event) ||
                (suspect.cause == BroadCause::memory && suspect.object != event.outcome.object))
                continue;
            if (suspect.cause == BroadCause::memory) fetcher = &evidence_[id].memory;
            examine(id, thread, event, stages);
        }
        if (line_use_ && event.record.is(Record::has_address)) line_use_->add(event, fetcher);
        if (event.op.flow == Flow::call || event.op.flow == Flow::ret)
            follow_calls(thread.users_calls, event);
    }

    void follow_calls(std::vector<OpId>& calls, const Event& event) const {
        constexpr size_t deepest = 1 << 16;
        if (event.op.flow == Flow::ret) {
            if (!calls.empty()) calls.pop_back();
            return;
        }
        if (calls.size() == deepest) calls.erase(calls.begin(), calls.begin() + deepest / 2);
        calls.push_back(is_users_code(selection_.profile(), event.record.op) ? event.record.op
                        : calls.empty()                                      ? no_id
                                                                             : calls.back());
    }

    /// x86 divides two fixed registers by a third, and the others their first source by the second.
    void note_divisor(const Event& event, const Values& values) {
        const StaticOp& op = event.op;
        std::optional<u64> divisor;
        for (size_t slot = 0; slot < op.source_count; ++slot) {
            const Register name = op.sources[slot];
            const bool is_it = op.is_recorded
                                   ? name != x86::rax && name != x86::rdx && name != flags_register
                                   : slot == 1 && op.micro_op == 0;
            if (is_it && values.has_source(slot)) divisor = values.sources[slot];
        }
        std::optional<u64>& known = divisors_.try_emplace(event.record.op, divisor).first->second;
        if (known != divisor) known.reset();
    }

    void examine(u32 id, Thread& thread, const Event& event, const Stages& stages) {
        const Suspect& suspect = suspects_[id];
        Evidence& evidence = evidence_[id];
        Cost cost;
        add_record(cost, event.op, event.record, event.charge, event.outcome);
        evidence.cost += cost;
        evidence.fetch_stalls += u64{stages.fetch_stall} * event.charge.weight;
        const u64 cycles = suspect.is_microcode
                               ? (event.op.op_class == OpClass::divide ? event.charge.weight : 0)
                               : cycles_of(suspect.cause, event.op, cost);
        if (cycles != 0 && !thread.users_calls.empty() && thread.users_calls.back() != no_id)
            evidence.callers[thread.users_calls.back()] += cycles;
        if (cycles != 0) phases_[id].add(event.record.commit, event.charge.stall, cycles);
        if (suspect.cause == BroadCause::memory) {
            examine_access(id, thread.dataflow.load_depth(), event);
        } else if (suspect.cause == BroadCause::branch && event.op.flow != Flow::next) {
            thread.branch = &evidence.branches[event.record.op];
            thread.was_mispredicted = event.record.is(Record::mispredicted);
            if (goes_deeper(event.record.op, thread.dataflow.load_depth()))
                thread.branch->chased += event.charge.weight;
        } else if (suspect.cause == BroadCause::core && cycles != 0) {
            examine_chain(evidence.chain, thread.dataflow, cycles);
        }
    }

    bool goes_deeper(OpId op, u64 load_depth) {
        return load_depth > std::exchange(load_depths_[op], load_depth) && load_depth > 1;
    }

    void examine_access(u32 id, u64 load_depth, const Event& event) {
        MemoryEvidence& memory = evidence_[id].memory;
        memory.cost.add(event.op.access, event.outcome, event.charge);
        const u64 weight = event.charge.weight;
        if (event.outcome.evicted_by != no_id)
            memory.evicted_by[event.outcome.evicted_by] += weight;
        if (goes_deeper(event.record.op, load_depth))
            memory.chased_cycles += event.charge.caused * weight;
        if (!event.record.is(Record::has_address)) return;
        memory.store_misses +=
            event.op.access == Access::store && event.record.supplier > Supplier::l1 ? weight : 0;
        memory.contended.add(index_, event);
        memory.strides.add(event.record);
        if (fields_[id])
            fields_[id]->add(event, {{event.outcome.offset}, event.op.access_size},
                             event.record.address);
    }

    void examine_chain(ChainEvidence& evidence, const Dataflow& dataflow, u64 cycles) const {
        constexpr u64 all_of_the_first = 256;
        constexpr u64 then_one_in = 61;
        ++evidence.stalls;
        if (evidence.stalls > all_of_the_first && evidence.stalls % then_one_in != 0) return;
        const u64 weight = cycles * (evidence.stalls > all_of_the_first ? then_one_in : 1);
        const Dataflow::Chain chain = dataflow.chain();
        bool is_stored = false;
        bool is_loaded = false;
        for (const auto [op, latency] : chain.links) {
            const Access access = index_.ops()[op].access;
            is_stored |= access == Access::store;
            is_loaded |= access == Access::load;
            // Nothing waits for a store but a load, which then stands for both.
            if (access == Access::store) continue;
            evidence.weighted_latencies[op] += weight * latency;
            u32& shortest = evidence.latencies.try_emplace(op, latency).first->second;
            shortest = std::min(shortest, latency);
        }
        evidence.weight += weight;
        evidence.stored_weight += is_stored && is_loaded ? weight : 0;
        if (chain.period == 0) return;
        evidence.carried_weight += weight;
        evidence.weighted_period += weight * chain.period;
    }

    Selection& selection_;
    const Index& index_;
    const std::vector<Suspect>& suspects_;
    std::vector<Evidence> evidence_;
    std::vector<PhaseFinder> phases_;
    std::vector<std::unique_ptr<Grouping>> fields_;
    std::vector<std::vector<u32>> suspects_of_op_;
    std::map<OpId, std::optional<u64>> divisors_;
    std::vector<u64> load_depths_;
    std::vector<Thread> threads_;
    std::optional<LineUse> line_use_;
};

}  // namespace

std::vector<Evidence> gather_evidence(Selection& selection, const std::vector<Suspect>& suspects) {
    if (suspects.empty()) return {};
    return Investigation(selection, suspects).run();
}

}  // namespace cycleprof
