#include "analysis/decoding/decoded_check.h"

#include <algorithm>

#include "analysis/decoding/decode_ops.h"
#include "state/registers.h"

namespace cycleprof {
namespace {

class Checker {
public:
    Checker(const Records& records, const ElfFile& elf)
        : elf_(elf),
          ops_(decode_ops(records.ops(), elf)),
          is_gapless_(records.trace().skipped.empty()),
          matches_(records.trace().threads.size()),
          threads_(matches_.size()) {
        std::vector<std::array<u64, 2>> inside_and_decoded(matches_.size());
        for (const DecodedOp& decoded : ops_) {
            std::string& mismatch = matches_[decoded.op.thread].mismatch;
            if (mismatch.empty()) mismatch = decoded.mismatch;
            inside_and_decoded[decoded.op.thread][0] += decoded.is_in_elf ? 1 : 0;
            inside_and_decoded[decoded.op.thread][1] += decoded.op.is_decoded ? 1 : 0;
        }
        // Code outside the ELF may be a library's or the kernel's, and a few instructions may be
        // of an extension that we do not know.
        for (size_t thread = 0; thread < matches_.size(); ++thread) {
            const auto [inside, decoded] = inside_and_decoded[thread];
            if (decoded * 2 <= inside && matches_[thread].mismatch.empty())
                matches_[thread].mismatch = "it has no code where the trace runs";
        }
    }

    void check(const Record& record, const Values& values) {
        const DecodedOp& decoded = ops_[record.op];
        const StaticOp& op = decoded.op;
        ThreadMatch& match = matches_[op.thread];
        Thread& thread = threads_[op.thread];
        if (!match.mismatch.empty()) return;
        if (thread.last == nullptr) match.starts_at_entry = op.pc == elf_.entry();
        if (record.is(Record::after_gap) || !is_gapless_) {
            thread.shown = {};
        } else if (thread.last != nullptr && op.micro_op == 0) {
            check_flow(match, thread, op.pc);
        }
        thread.last = &decoded;
        if (record.is(Record::annulled)) return;
        const std::optional<u64> value =
            values.has_result(0) ? std::optional(values.results[0]) : std::nullopt;
        check_formula(match, thread, op, record, value);
        if (value && op.shown == Shown::result && op.access == Access::load &&
            record.is(Record::has_address))
            check_constant(match, op, record.address, *value);
        thread.shown.write_results(
            op, {.results = values.results,
                 .known = static_cast<u8>(op.shown == Shown::result ? values.known & 1 : 0)});
    }

    [[nodiscard]] const std::vector<ThreadMatch>& matches() const { return matches_; }

private:
    struct Thread {
        const DecodedOp* last = nullptr;
        Registers shown;  ///< Only what the trace itself has given.
    };

    void differ(ThreadMatch& match, const StaticOp& op, std::string_view what, u64 traced,
                u64 expected) const {
        if (traced != expected)
            match.mismatch = describe_difference(elf_, op, what, traced, expected);
    }

    /// A system call traps, and so some traces leave it out.
    [[nodiscard]] bool follows_system_call(Address call, Address pc) const {
        const std::optional<Decoded> found =
            elf_.isa()->describe(elf_.bytes_at(call), call, elf_.is_thumb(call));
        return found && found->op.flow == Flow::system_call && call + found->op.length == pc;
    }

    void check_flow(ThreadMatch& match, Thread& thread, Address pc) const {
        const DecodedOp& last = *thread.last;
        const StaticOp& op = last.op;
        const Address next = op.pc + op.length;
        const bool may_go_anywhere =
            !op.is_decoded || elf_.bytes_at(pc).empty() || (op.flow != Flow::next && !last.target);
        if (pc == last.target || (pc == next && (!last.target || last.may_fall_through)) ||
            may_go_anywhere || pc == op.pc)
            return;
        if (follows_system_call(next, pc) || follows_system_call(last.target.value_or(next), pc)) {
            thread.shown = {};
            return;
        }
        differ(match, op, "goes to", pc.value, last.target.value_or(next).value);
    }

    void check_formula(ThreadMatch& match, const Thread& thread, const StaticOp& op,
                       const Record& record, std::optional<u64> value) const {
        const Formula& formula = op.formula;
        const bool is_address = formula.operation == Operation::address;
        if (is_address)
            value =
                record.is(Record::has_address) ? std::optional(record.address.value) : std::nullopt;
        // A reader's own formula says nothing about the ELF.
        if (!value || op.has_registers || formula.right != no_register ||
            (!is_address && op.shown != Shown::result))
            return;
        const std::optional<u64> left =
            formula.left == no_register ? 0 : thread.shown.get(formula.left);
        if (const std::optional<u64> expected = left ? formula.apply(*left, 0) : std::nullopt)
            differ(match, op, is_address ? "has the address" : "gives",
                   low_bits(*value, formula.bits), *expected);
    }

    void check_constant(ThreadMatch& match, const StaticOp& op, Address address, u64 value) const {
        const Segment* segment = elf_.segment_at(address);
        u64 initial = 0;
        const size_t size = std::min<size_t>(op.access_size, 4);
        if (segment == nullptr || segment->writable || size == 0 ||
            elf_.bytes_at(address).copy(reinterpret_cast<char*>(&initial), size) != size)
            return;
        // Stripping a program changes its header, and not what ran.
        constexpr u64 header_size = 64;
        if (segment->bytes.starts_with("\177ELF") && address - segment->range.start < header_size)
            return;
        differ(match, op, "loads", low_bits(value, static_cast<unsigned>(size) * 8), initial);
    }

    const ElfFile& elf_;
    std::vector<DecodedOp> ops_;
    bool is_gapless_;
    std::vector<ThreadMatch> matches_;
    std::vector<Thread> threads_;
};

}  // namespace

std::vector<ThreadMatch> check_raw_records(const Records& records, const ElfFile& elf,
                                           Progress& progress) {
    Checker checker(records, elf);
    return run_check(checker, records, progress);
}

}  // namespace cycleprof
