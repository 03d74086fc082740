#include "readers/gem5/sorter.h"

#include "readers/bad_line.h"

namespace cycleprof::gem5 {
namespace {

constexpr size_t widest_disorder = 1 << 16;
constexpr size_t usual_wait = 1 << 12;

}  // namespace

void Sorter::add(u64 sequence, const Commit* commit) {
    slots_.resize(widest_disorder);
    const bool is_late = sequence < first_ && first_ != no_sequence &&
                         (has_passed_any_ || end_ - sequence > widest_disorder);
    // One that comes after its turn has been counted as a hole.
    if (is_late && first_ - sequence <= widest_disorder && at(sequence).sequence != sequence)
        return;
    if (is_late || at(sequence).sequence == sequence || sequence == no_sequence) {
        reject_line(
            "sequence number {} comes twice. O3PipeView alone cannot tell CPUs apart: add "
            "Exec,ExecFetchSeq to --debug-flags. Or are two traces joined in one file?",
            sequence);
    }
    first_ = std::min(first_, sequence);
    while (sequence - first_ >= widest_disorder && held_count_ != 0) pass_first();
    if (sequence - first_ >= widest_disorder) {
        hole_since_ = true;
        first_ = sequence - usual_wait;
    }
    end_ = std::max(end_, sequence + 1);
    Slot& slot = at(sequence);
    slot.sequence = sequence;
    slot.commit = commit == nullptr ? std::nullopt : std::optional(*commit);
    ++held_count_;
    while (held_count_ > usual_wait && at(first_).sequence == first_) pass_first();
}

void Sorter::pass_first() {
    has_passed_any_ = true;
    Slot& slot = at(first_);
    if (slot.sequence != first_++) {
        ++holes_;
        hole_since_ = true;
        return;
    }
    --held_count_;
    if (!slot.commit) {
        ++squashed_since_;
        return;
    }
    if (last_) {
        last_->next_op = slot.commit->op;
        last_->next_sequence = last_->outcome.sequence + 1 + squashed_since_;
        recorder_.take(*last_);
    }
    last_ = slot.commit;
    last_->follows_hole = std::exchange(hole_since_, false);
    squashed_since_ = 0;
}

void Sorter::finish() {
    while (held_count_ != 0) pass_first();
    if (last_) recorder_.take(*last_);
}

}  // namespace cycleprof::gem5
