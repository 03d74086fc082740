#include "stream/follower.h"

#include <algorithm>

#include "analysis/objects/call_stack.h"
#include "base/error.h"

namespace cycleprof {
namespace {

using End = StreamOutcome::End;

// x86-64's numbers, whatever this machine is.
constexpr u64 call_sigreturn = 15, call_exit = 60, call_exit_group = 231;

// After each call of a timed function, records are kept for so many steps that the pipeline is as
// it should be for the next.
constexpr i64 lingering_after_call = 256;

/// Past this many, a new thread takes the place of one that has ended.
constexpr size_t distinct_threads = 256;

}  // namespace

ProgramFollower::ProgramFollower(const StreamPlan& plan, ModelledTiming& sink)
    : plan_(plan),
      sink_(sink),
      code_(sink),
      out_(code_.ops(), sink),
      files_(plan.function, plan.allocators, code_, out_),
      records_(code_, files_, out_),
      memory_(lines_to_warm(plan.machine), files_, out_),
      branches_(code_, out_),
      heap_(out_),
      schedule_(plan.schedule),
      has_function_(!plan.function.empty()),
      limit_left_(static_cast<i64>(plan.limit.value_or(std::numeric_limits<i64>::max()))) {
    reconsider();
}

void ProgramFollower::read(const StreamChunk& chunk) {
    // How a run ends is kept, so that a crash can be debugged.
    if (std::exchange(is_near_end_, chunk.is_near_end) != chunk.is_near_end) reconsider();
    read_items(chunk.bytes, *this);
}

void ProgramFollower::reconsider() {
    const Schedule::Phase phase = schedule_.phase();
    const bool is_in_function = !has_function_ || timed_calls_ != 0;
    const bool is_near = is_in_function || lingering_ > 0 || !schedule_.has_begun();
    times_ = phase == Schedule::Phase::timed && is_in_function;
    if (!times_ || window_ != schedule_.sample()) window_.reset();
    const bool keeps = is_near_end_ || (phase != Schedule::Phase::unseen && is_near);
    records_.end_repeats();
    if (!keeps) out_.turn(false);
    if (!std::exchange(keeps_, keeps) && keeps) {
        heap_.report();
        memory_.report();
        branches_.report();
    }
    if (keeps) out_.turn(threads_.size() > 1);
}

inline bool ProgramFollower::is_timed(const ThreadState& thread) const {
    return times_ && is_counted(thread);
}

/// Whether the totals are to stand for its next instructions.
inline bool ProgramFollower::is_counted(const ThreadState& thread) const {
    return schedule_.has_begun() && (!has_function_ || thread.timed_depth != ThreadState::no_depth);
}

/// Returns whether its next instructions have records.
inline bool ProgramFollower::begin_records(ThreadState& thread, Address pc) {
    if (!keeps_ && thread.glimpse_left <= 0) {
        leave_behind(thread);
        return false;
    }
    if (is_timed(thread) && !window_) {
        out_.flush();
        out_.add(thread.position, StartWindow{*(window_ = schedule_.sample())});
    }
    records_.begin(thread,
                   is_timed(thread) ? Manner::timed
                   : keeps_         ? Manner::untimed
                                    : Manner::glimpsed,
                   pc);
    return true;
}

inline void ProgramFollower::leave_behind(ThreadState& thread) {
    thread.is_behind = true;
    thread.allocation.is_seen = false;
}

inline void ProgramFollower::count(ThreadState& thread, u32 instructions, u32 steps) {
    outcome_.instructions += instructions;
    if (keeps_) {
        kept_instructions_ += instructions;
        timed_instructions_ += is_timed(thread) ? instructions : 0;
    }
    if (thread.glimpse_left > 0) thread.glimpse_left -= steps;
    if (!schedule_.has_begun()) {
        if (schedule_.advance(instructions, steps)) reconsider();
        return;
    }
    if (is_counted(thread)) {
        limit_left_ -= instructions;
        if (limit_left_ <= 0) end_ = End::limit;
    } else if (timed_calls_ == 0) {
        if (lingering_ <= 0) return;
        lingering_ -= steps;
        if (lingering_ <= 0) reconsider();
    }
    if (schedule_.advance(instructions, steps)) reconsider();
}

void ProgramFollower::add_marker(ThreadState& thread, OpId op, Manner manner) {
    if (begin_records(thread, code_.ops()[op].pc)) records_.add_marker(op, manner);
    thread.flow = code_.ops()[op].flow;
    thread.last_op = op;
}

void ProgramFollower::note_returns(ThreadState& thread) {
    const size_t depth = thread.calls.size();
    thread.shown_calls = std::min(thread.shown_calls, depth);
    if (thread.chooser_depth != ThreadState::no_depth && depth < thread.chooser_depth) {
        thread.chooser_depth = ThreadState::no_depth;
        files_.add_timed_entry({thread.registers[x86::rax]});
    }
    if (thread.timed_depth != ThreadState::no_depth && depth < thread.timed_depth) {
        thread.timed_depth = ThreadState::no_depth;
        lingering_ = std::max(lingering_, lingering_after_call);
        --timed_calls_;
        reconsider();
    }
    if (thread.allocation.allocator != nullptr && depth < thread.allocation.depth) {
        heap_.leave(thread, keeps_ || thread.glimpse_left > 0);
        if (keeps_) heap_.report();
    }
}

void ProgramFollower::follow_flow(ThreadState& thread) {
    const Flow flow = std::exchange(thread.flow, Flow::next);
    std::vector<FollowedCall>& calls = thread.calls;
    const Address stack_pointer = thread.stack_pointer();
    if (flow == Flow::call) {
        CallStack::check_depth(calls.size());
        calls.push_back({thread.last_op, stack_pointer + sizeof(u64), thread.registers[x86::rbp],
                         std::exchange(thread.enters_handler, false)});
    } else if (flow == Flow::system_call) {
        if (!std::exchange(thread.leaves_handler, false)) return;
        // The marker must find the registers as the call left them, and not as the kernel has.
        const std::vector<Register> changed = std::exchange(thread.changed, {});
        add_marker(thread, code_.marker(Marker::signal_return, code_.ops()[thread.last_op].pc),
                   Manner::glimpsed);
        thread.changed = changed;
        thread.flow = Flow::next;
        if (!calls.empty()) calls.pop_back();
        note_returns(thread);
    } else if (flow == Flow::ret && !calls.empty() && calls.back().cfa == stack_pointer) {
        const FollowedCall left = calls.back();
        calls.pop_back();
        note_returns(thread);
        if (!left.is_handler) return;
        // The code that a handler returns to is the kernel's second call.
        add_marker(thread, left.op, Manner::glimpsed);
        follow_flow(thread);
    } else {
        while (!calls.empty() && calls.back().cfa <= stack_pointer) calls.pop_back();
        note_returns(thread);
    }
}

inline void ProgramFollower::arrive(ThreadState& thread) {
    records_.end_repeats();
    if (thread.flow != Flow::next) follow_flow(thread);
}

void ProgramFollower::enter(ThreadState& thread, const EntryPoint& entry) {
    if (entry.chooses_timed) thread.chooser_depth = thread.calls.size();
    if (entry.is_timed && thread.timed_depth == ThreadState::no_depth) {
        thread.timed_depth = thread.calls.size();
        ++timed_calls_;
        reconsider();
    }
    if (entry.allocator != nullptr && thread.allocation.allocator == nullptr)
        heap_.enter(thread, *entry.allocator, keeps_);
}

/// The slow way, which any run of a block can take.
void ProgramFollower::run_in_parts(ThreadState& thread, CodeBlock& block, size_t completed,
                                   const char* values) {
    const bool is_later_turn =
        block.count == 1 && block.repeats_at != Address{} && block.repeats_at == thread.repeats_at;
    if (!is_later_turn) {
        arrive(thread);
        if (block.entry != nullptr) enter(thread, *block.entry);
    }
    const bool has_records = begin_records(thread, block.code.start);
    if (!keeps_) memory_.run(block, thread.position), branches_.run(block, thread.position);
    for (const auto& [instruction, at] : std::span(block.parts).first(completed)) {
        if (has_records) {
            records_.add(*instruction, values + at, is_later_turn);
        } else {
            instruction->effects.write_registers(values + at, thread.registers);
        }
        if (!keeps_) memory_.take(instruction->effects, values + at);
        if (thread.allocation.stores_into != Address{})
            for (const Effects::Access& store : instruction->effects.stores())
                if (number_at(values + at + store.at) == thread.allocation.stores_into.value)
                    thread.allocation.stored =
                        number_at(values + at + store.at + store.to_data, store.size);
    }

    const bool is_whole = completed == block.count;
    const bool is_empty_repeat = !is_later_turn && completed + 1 == block.count &&
                                 block.repeats_at != Address{} && thread.registers[x86::rcx] == 0;
    if (is_empty_repeat && has_records) records_.add_empty(*block.parts.back().instruction);
    const size_t started = is_later_turn ? 0 : completed + (is_empty_repeat ? 1 : 0);
    if (is_counted(thread) && started == block.count) {
        ++block.runs;
    } else if (is_counted(thread)) {
        for (const CodeBlock::Part& part : std::span(block.parts).first(started))
            ++part.instruction->runs;
    }
    thread.repeats_at = is_whole ? block.repeats_at : Address{};
    if (is_whole) thread.flow = block.flow, thread.last_op = block.last_op;
    if (thread.flow == Flow::system_call) {
        ++system_calls_;
        last_system_call_ = thread.registers[x86::rax];
        thread.leaves_handler = last_system_call_ == call_sigreturn;
    }
    count(thread, static_cast<u32>(started), static_cast<u32>(std::max(started, completed)));
}

inline void ProgramFollower::run_block(size_t number, size_t completed, StreamCursor& cursor) {
    CodeBlock& block = code_.block(number);
    const char* const values = cursor.take(block.size).data();
    ThreadState& thread = running();
    last_to_run_ = &thread;
    if (completed > block.count) fail_on_bad_stream("a block runs past its end");
    const auto is_plainly_unseen = [&] {
        return !keeps_ && thread.glimpse_left <= 0 && thread.allocation.stores_into == Address{};
    };
    if (!is_plainly_unseen() || !block.is_plain || completed != block.count)
        return run_in_parts(thread, block, completed, values);
    arrive(thread);
    if (!is_plainly_unseen()) return run_in_parts(thread, block, completed, values);

    leave_behind(thread);
    memory_.run(block, thread.position);
    branches_.run(block, thread.position);
    memory_.take(block.effects, values);
    block.effects.write_registers(values, thread.registers);
    block.runs += is_counted(thread) ? 1 : 0;
    thread.repeats_at = {};
    thread.flow = block.flow;
    thread.last_op = block.last_op;
    count(thread, block.count, block.count);
}

inline ThreadState& ProgramFollower::running() {
    if (running_ == nullptr) fail_on_bad_stream("no thread runs");
    return *running_;
}

ThreadState& ProgramFollower::add_thread(u64 id) {
    ThreadState*& thread = by_id_[id];
    if (thread != nullptr && threads_.size() >= distinct_threads) {
        *thread = {.position = thread->position, .has_records = true, .is_behind = true};
        return *thread;
    }
    if (threads_.size() == max_threads)
        fail("The program has more than {} threads at once, which is our limit.", max_threads);
    const auto position = static_cast<u16>(threads_.size());
    sink_.add_thread(
        infos_.emplace_back(ThreadInfo{.id = position, .core = static_cast<u32>(id - 1)}));
    thread = &threads_.emplace_back(ThreadState{.position = position});
    out_.flush();
    reconsider();
    return *thread;
}

void ProgramFollower::set_registers(StreamCursor message) {
    ThreadState& thread = running();
    const auto set = [&](Register name) {
        const u64 value = message.number();
        if (std::exchange(thread.registers[name], value) != value &&
            std::ranges::count(thread.changed, name) == 0)
            thread.changed.push_back(name);
    };
    thread.pc = {message.number()};
    for (Register name = 0; name < stream_integer_registers; ++name) set(name);
    for (Register name = 0; name < stream_vector_registers; ++name)
        for (size_t lane = 0; lane < max_lanes; ++lane)
            set(lane_of(first_float_register + name, lane));
}

void ProgramFollower::add_code(std::string_view description) {
    const std::vector<DescribedInstruction> described = read_description(description);
    const Address pc = described.empty() ? Address{} : described.front().pc;
    CodeBlock& block = code_.add_block(described, files_.note_code_at(pc));
    block.entry = files_.entry_at(pc);
    block.is_plain =
        block.entry == nullptr && block.repeats_at == Address{} && block.flow != Flow::system_call;
}

void ProgramFollower::write(Address start, std::string_view bytes) {
    if (bytes.empty() || start + bytes.size() < start) return;
    if (!keeps_) return memory_.write(start, bytes);
    files_.reveal({start, bytes.size()});
    out_.add(running().position, SetBytes{start, std::string(bytes)});
}

void ProgramFollower::reset(AddressRange range, Contents contents) {
    memory_.forget(range);
    out_.add(running().position, ResetMemory{range, contents});
}

void ProgramFollower::end_thread(StreamCursor message) {
    ThreadState& thread = running();
    const Address word{message.number()};
    if (word != Address{} && keeps_) records_.expect_clearing(word, thread.position);
    if (word != Address{} && !keeps_) write(word, std::string(sizeof(u32), '\0'));
    if (&thread == last_to_run_) outcome_.last_code = message.rest();
    if (std::exchange(thread.timed_depth, ThreadState::no_depth) == ThreadState::no_depth) return;
    --timed_calls_;
    reconsider();
}

void ProgramFollower::take(StreamMessage kind, StreamCursor message) {
    if (kind != message_code) records_.end_repeats();
    if (kind != message_switch && kind != message_exit) outcome_.last_exec.clear();
    switch (kind) {
        case message_start:
            files_.set_entry({message.number()});
            outcome_.has_started = true;
            break;
        case message_switch: {
            const u64 id = message.number();
            running_ = by_id_.contains(id) ? by_id_[id] : &add_thread(id);
            break;
        }
        case message_create: {
            const u16 parent = running().position;
            add_thread(message.number()).parent = parent;
            break;
        }
        case message_code: return add_code(message.rest());
        case message_registers: return set_registers(message);
        case message_exit: return end_thread(message);
        case message_signal:
            arrive(running());
            add_marker(running(), code_.marker(Marker::signal, running().pc), Manner::glimpsed);
            running().enters_handler = true;
            running().repeats_at = {};
            break;
        case message_write: {
            const Address start{message.number()};
            return write(start, message.rest());
        }
        case message_zero:
        case message_unmap: {
            const AddressRange range = message.range();
            files_.unmap(range);
            return reset(range, kind == message_zero ? Contents::zeros : Contents::unknown);
        }
        case message_map_file: {
            const AddressRange range = message.range();
            const u64 offset = message.number();
            const bool is_executable = message.number() != 0;
            files_.map(range, message.rest(), offset, is_executable);
            return reset(range, Contents::as_in_file);
        }
        case message_fork: ++outcome_.forks; break;
        case message_exec: outcome_.last_exec = message.rest(); break;
        case message_end: {
            const bool exits =
                last_to_run_ != nullptr && last_to_run_->flow == Flow::system_call &&
                (last_system_call_ == call_exit || last_system_call_ == call_exit_group);
            end_ = exits ? End::exit : End::signal;
        }
    }
}

StreamOutcome ProgramFollower::finish(End end) {
    outcome_.end = end_.value_or(end);
    records_.end_repeats();
    if (outcome_.end == End::signal && last_to_run_ != nullptr) {
        out_.turn(false);
        ThreadState& thread = *last_to_run_;
        arrive(thread);
        add_marker(thread, code_.marker(Marker::end, thread.pc), Manner::untimed);
        outcome_.last_place = files_.describe(thread.pc);
    } else if (!keeps_ && last_to_run_ != nullptr) {
        // The last allocations need a record to come before.
        heap_.report();
        last_to_run_->glimpse_left = 1;
        add_marker(*last_to_run_,
                   code_.marker(Marker::arrival, code_.ops()[last_to_run_->last_op].pc),
                   Manner::glimpsed);
    }
    out_.flush();

    TraceInfo& trace = outcome_.trace;
    trace.threads = infos_;
    sink_.finish(schedule_.weights(), trace);
    trace.is_estimated = schedule_.has_sampled();
    if (trace.is_estimated) sink_.set_counts(code_.count_runs());
    trace.loadings = files_.loadings();
    trace.warm_up_instructions = kept_instructions_ - timed_instructions_;
    trace.unseen_instructions = outcome_.instructions - kept_instructions_;
    trace.system_calls = system_calls_;
    trace.timed_function = plan_.function;
    trace.reaches_exit = outcome_.end == End::exit;
    outcome_.has_function = files_.has_timed_function();
    return outcome_;
}

}  // namespace cycleprof
