#include "analysis/decoding/decoded_check.h"

#include <algorithm>

#include "analysis/decoding/decode_ops.h"
#include "state/registers.h"

namespace cycleprof {
namespace {

class Checker {
public:
    Checker(const Records& records, std::span<Placement> placements)
        : placements_(placements),
          placement_of_(placements_by_op(records.ops(), placements)),
          ops_(decode_ops(records.ops(), placements, placement_of_)),
          is_gapless_(records.trace().skipped.empty()),
          threads_(records.trace().threads.size()) {
        std::vector<std::array<u64, 2>> inside_and_decoded(placements.size());
        for (OpId op = 0; op < ops_.size(); ++op) {
            const u32 at = placement_of_[op];
            if (at == no_id) continue;
            if (placements[at].mismatch.empty()) placements[at].mismatch = ops_[op].mismatch;
            inside_and_decoded[at][0] += ops_[op].is_in_elf ? 1 : 0;
            inside_and_decoded[at][1] += ops_[op].op.is_decoded ? 1 : 0;
        }
        // Code outside the ELF may be a library's or the kernel's, and a few instructions may be
        // of an extension that we do not know.
        for (size_t at = 0; at < placements.size(); ++at) {
            const auto [inside, decoded] = inside_and_decoded[at];
            if (decoded * 2 <= inside && placements[at].mismatch.empty())
                placements[at].mismatch = no_code_there;
        }
    }

    void check(const Execution& record, const Values& values) {
        if (placement_of_[record.op] == no_id) return;
        const DecodedOp& decoded = ops_[record.op];
        const StaticOp& op = decoded.op;
        Placement& match = placements_[placement_of_[record.op]];
        Thread& thread = threads_[record.thread];
        if (!match.mismatch.empty()) {
            if (thread.last != nullptr) thread = {};
            return;
        }
        if (record.is(Record::after_gap) || !is_gapless_) {
            thread.shown = {};
        } else if (thread.last != nullptr && op.micro_op == 0) {
            check_flow(*thread.last_match, thread, op.pc);
        }
        thread.last = &decoded;
        thread.last_match = &match;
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

private:
    struct Thread {
        const DecodedOp* last = nullptr;
        Placement* last_match = nullptr;
        Registers shown;  ///< Only what the trace itself has given.
    };

    static void differ(Placement& match, const StaticOp& op, std::string_view what, u64 traced,
                       u64 expected) {
        if (traced != expected && match.mismatch.empty())
            match.mismatch = describe_difference(match.file, op, what, traced, expected);
    }

    /// A system call traps, and so some traces leave it out.
    static bool follows_system_call(LoadedFile file, Address call, Address pc) {
        const std::optional<Decoded> found = file.describe(call);
        return found && found->op.flow == Flow::system_call && call + found->op.length == pc;
    }

    static void check_flow(Placement& match, Thread& thread, Address pc) {
        const DecodedOp& last = *thread.last;
        const StaticOp& op = last.op;
        const Address next = op.pc + op.length;
        const bool may_go_anywhere = !op.is_decoded || match.file.bytes_at(pc).empty() ||
                                     (op.flow != Flow::next && !last.target);
        if (pc == last.target || (pc == next && (!last.target || last.may_fall_through)) ||
            may_go_anywhere || pc == op.pc)
            return;
        if (follows_system_call(match.file, next, pc) ||
            follows_system_call(match.file, last.target.value_or(next), pc)) {
            thread.shown = {};
            return;
        }
        differ(match, op, "goes to", pc.value, last.target.value_or(next).value);
    }

    static void check_formula(Placement& match, const Thread& thread, const StaticOp& op,
                              const Execution& record, std::optional<u64> value) {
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

    static void check_constant(Placement& match, const StaticOp& op, Address address, u64 value) {
        const Segment* segment = match.file.segment_at(address);
        u64 initial = 0;
        const size_t size = std::min<size_t>(op.access_size, 4);
        if (segment == nullptr || segment->writable || size == 0 ||
            match.file.bytes_at(address).copy(reinterpret_cast<char*>(&initial), size) != size)
            return;
        // Stripping a program changes its header, and not what ran.
        constexpr u64 header_size = 64;
        if (segment->bytes.starts_with("\177ELF") &&
            match.file.in_file(address) - segment->range.start < header_size)
            return;
        differ(match, op, "loads", low_bits(value, static_cast<unsigned>(size) * 8), initial);
    }

    std::span<Placement> placements_;
    std::vector<u32> placement_of_;  ///< By op.
    std::vector<DecodedOp> ops_;
    bool is_gapless_;

    std::vector<Thread> threads_;
};

}  // namespace

void check_raw_records(const Records& records, std::span<Placement> placements,
                       Progress& progress) {
    Checker checker(records, placements);
    run_check(checker, records, placements, progress);
}

}  // namespace cycleprof
