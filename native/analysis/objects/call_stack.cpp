#include "analysis/objects/call_stack.h"

#include "base/error.h"

namespace cycleprof {

void CallStack::check_depth(size_t depth) {
    constexpr size_t deepest = 10'000'000;
    if (depth > deepest) fail("Calls nest more than {} deep, which is our limit.", deepest);
}

void CallStack::enter(const Registers& registers) {
    check_depth(frames_.size());
    find_cfa(registers);
    Frame& caller = frames_.back();
    caller.stack_pointer = registers.get(isa_.stack_pointer);
    if (caller.stack_pointer) *caller.stack_pointer += isa_.return_address_size;
    caller.frame_pointer = registers.get(isa_.frame_pointer);
    Frame callee;
    if (caller.stack_pointer) callee.cfa = Address{*caller.stack_pointer};
    frames_.push_back(callee);
}

Frame CallStack::leave() {
    const Frame left = frames_.back();
    frames_.pop_back();
    if (frames_.empty()) frames_.emplace_back();
    if (left.allocations != 0) {
        frames_.back().allocations += left.allocations;
        frames_.back().last_block = left.last_block;
    }
    return left;
}

/// In a recursion, an exception may land just after the call that threw it, but in an outer frame.
bool CallStack::resumes_caller(Address pc, const Registers& registers) const {
    if (frames_.size() == 1) return true;
    const std::optional<u64> stack_pointer = registers.get(isa_.stack_pointer);
    const std::optional<Address> cfa = frames_.back().cfa;
    return follows_call(frames_[frames_.size() - 2], pc) &&
           (!stack_pointer || !cfa || *stack_pointer <= cfa->value);
}

bool CallStack::follows_call(const Frame& caller, Address pc) const {
    const u64 longest_call = isa_.return_address_size != 0 ? 8 : 4;
    const StaticOp& call = ops_[caller.op];
    // A signal's handler returns to code that the kernel has put in its caller's place.
    if (call.is_recorded && call.op_class == OpClass::system) return true;
    return call.length != 0 ? pc == call.pc + call.length : pc - call.pc - 1 < longest_call;
}

/// With no stack pointer, a `longjmp` or an exception shows by the function that it lands in.
size_t CallStack::frames_above(OpId op) const {
    constexpr size_t deepest_search = 1024;
    const u32 function = catalog_.origin(op).function;
    if (function == no_id || catalog_.function(function).start == ops_[op].pc ||
        catalog_.function(function).kind == Function::Kind::stub)
        return 0;
    for (size_t count = 0; count < std::min(frames_.size(), deepest_search); ++count)
        if (catalog_.origin(frames_[frames_.size() - 1 - count].op).function == function)
            return count;
    return 0;
}

/// A frame is gone once the stack pointer is back at its CFA; but there a jump is a tail call.
size_t CallStack::frames_left(Flow flow, OpId op, const Registers& registers) const {
    const std::optional<u64> stack_pointer = registers.get(isa_.stack_pointer);
    if (!stack_pointer) return frames_above(op);
    size_t count = 0;
    for (auto frame = frames_.rbegin(); stack_pointer && frame != frames_.rend();
         ++frame, ++count) {
        const bool may_be_tail_call = flow == Flow::jump && count == 0;
        if (!frame->cfa || frame->cfa->value + (may_be_tail_call ? 1 : 0) > *stack_pointer) break;
    }
    return count;
}

void CallStack::find_cfa(const Registers& registers) {
    Frame& frame = frames_.back();
    if (frame.cfa) return;
    const auto [entry, added] = rules_.try_emplace(frame.op);
    if (const LoadedFile file =
            added ? catalog_.modules().file(ops_[frame.op].module) : LoadedFile{})
        entry.value() = file.elf().frame_rule(file.in_file(ops_[frame.op].pc));
    const std::optional<FrameRule>& rule = entry->second;
    if (const auto base = rule ? registers.get(rule->base) : std::nullopt)
        frame.cfa = Address{*base + static_cast<u64>(rule->offset)};
}

}  // namespace cycleprof
