#include "model/branch_predictor.h"
#include <utility>

namespace cycleprof {
namespace {

constexpr u64 mapped_bytes = 64;
constexpr u32 indirect_ways = 2;

}  // namespace

BranchPredictor::BranchPredictor(const Predictor& size)
    : size_(size),
      directions_(make_direction_predictor(size)),
      btb_(size.btb_entries / size.btb_ways, size.btb_ways),
      indirect_(std::max(size.indirect_entries / indirect_ways, 1U), indirect_ways),
      returns_(std::max(size.return_stack, 1U)) {}

BranchPredictor::Guess BranchPredictor::predict_and_learn(const StaticOp& branch, Address group,
                                                          Address next) {
    const Address after = branch.pc + length_of(branch);
    const bool taken = next != after;
    const u64 key = key_of(branch.pc, group);
    Target* const known = btb_.use(key);
    Guess guess{known == nullptr ? after : known->next, true};
    if (branch.flow == Flow::branch) {
        const bool says_taken = directions_->predict(key);
        guess = {says_taken ? guess.next : after, says_taken == taken};
        // Where only the BTB tells fetch that there is a branch, others leave no history.
        if (known != nullptr || !size_.by_fetch_group) directions_->learn(key, taken);
        path_ = path_ << 1 | (taken ? 1 : 0);
    } else if (branch.flow == Flow::ret && size_.return_stack != 0) {
        if (known != nullptr || !size_.by_fetch_group) guess.next = return_address(0);
        --top_;
    } else if (!is_direct(branch) && size_.indirect_entries != 0) {
        constexpr unsigned path_bits = 16;
        const u64 context = IntegerHash()(key ^ low_bits(path_, path_bits) << 32);
        if (Address* target = indirect_.use(context)) {
            guess.next = std::exchange(*target, next);
        } else {
            indirect_.insert(context, next);
        }
        path_ = path_ << 4 ^ IntegerHash()(next.value) >> 56;
    }
    if (branch.flow == Flow::call) returns_[++top_ % returns_.size()] = after;
    if (known != nullptr) {
        if (taken) known->next = next;
        return guess;
    }
    if (taken) btb_.insert(key, {next, branch.flow});
    Branches& line = code_[branch.pc.value / mapped_bytes];
    line.starts |= u64{1} << branch.pc.value % mapped_bytes;
    line.ends |= u64{1} << std::min(branch.pc.value % mapped_bytes + length_of(branch) - 1,
                                    mapped_bytes - 1);
    return guess;
}

void BranchPredictor::warm(const WarmBranches& branches) {
    // Which instructions were fetched together is not known.
    if (size_.by_fetch_group) return;
    std::vector<StaticOp> ops;
    ops.reserve(branches.pcs.size());
    for (size_t at = 0; at < branches.pcs.size(); ++at) ops.push_back(branches.branch(at));
    for (const u32 at : branches.order)
        predict_and_learn(ops[at], ops[at].pc, {branches.targets[at]});
}

BranchPredictor::Run BranchPredictor::follow(Address pc, u32 most_bytes, u32& returns) {
    const u64 offset = pc.value % mapped_bytes;
    const auto room = static_cast<u32>(std::min<u64>(most_bytes, mapped_bytes - offset));
    const auto line = code_.find(pc.value / mapped_bytes);
    const auto start = static_cast<u32>(
        line == code_.end() ? mapped_bytes : std::countr_zero(line->second.starts >> offset));
    if (start >= room) return {room, pc + room};
    const u32 bytes =
        start + 1 + static_cast<u32>(std::countr_zero(line->second.ends >> (offset + start)));
    const u64 key = key_of(pc + start, pc);
    const Target* known = btb_.peek(key);
    if (known == nullptr || (known->flow == Flow::branch && !directions_->predict(key)))
        return {bytes, pc + bytes};
    return {bytes, known->flow == Flow::ret ? return_address(returns++) : known->next};
}

}  // namespace cycleprof
