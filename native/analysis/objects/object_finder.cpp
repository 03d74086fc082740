#include "analysis/objects/object_finder.h"

#include <algorithm>

namespace cycleprof {
namespace {

/// On Alpha a call may skip the two instructions that set the global pointer.
constexpr u64 latest_entry = 8;
/// Linux's usual limit on a stack.
constexpr u64 stack_reach = u64{8} << 20;
constexpr u64 below_stack_pointer = 4096;

}  // namespace

ObjectFinder::ObjectFinder(const Records& records, const std::vector<ThreadAnalysis>& threads,
                           std::span<const Program* const> programs,
                           const std::vector<std::string>& named_allocators,
                           CatalogBuilder& catalog, RecentBlocks& recent)
    : catalog_(catalog), threads_(threads.size()) {
    for (size_t thread = 0; thread < threads.size(); ++thread) {
        // The allocators that the user names are those of the main program.
        if (const Program* program = programs[thread];
            program != nullptr && !allocators_.contains(program))
            allocators_[program] = find_allocators(
                program->elf(),
                threads[thread].has_program ? named_allocators : std::vector<std::string>{});
    }
    for (const StaticOp& op : records.ops()) {
        const std::vector<Allocator>& all = allocators_[programs[op.thread]];
        const auto found = std::ranges::find_if(
            all, [&](const Allocator& allocator) { return allocator.code.contains(op.pc); });
        allocator_of_op_.push_back(found == all.end() ? nullptr : &*found);
    }
    for (size_t thread = 0; thread < threads.size(); ++thread) {
        const Program* program = programs[thread];
        if (program == nullptr) continue;
        const u32 number = records.trace().threads[thread].address_space;
        auto space = std::ranges::find_if(spaces_, [&](const auto& it) {
            return it->number == number && &it->program == program;
        });
        if (space == spaces_.end()) {
            space = spaces_.insert(space, std::make_unique<Space>(Space{
                                              number,
                                              *program,
                                              {*program, catalog, number},
                                              {records.ops(), *program, catalog, number},
                                              {*program, catalog, recent, heap_log_, number}}));
        }
        threads_[thread] =
            std::make_unique<Thread>(Thread{**space, {}, {records.ops(), program->elf()}, {}});
    }
}

void ObjectFinder::take(const Step& step) {
    Thread* thread = threads_[step.op.thread].get();
    Found found;
    heap_log_.now = step.index;
    if (thread != nullptr) {
        thread->registers.reveal_sources(step.op, step.values);
        follow_calls(*thread, step);
        if (step.record.is(Record::has_address))
            found = find(*thread, {step.record.address, step.op.access_size});
    }
    if (step.op.access != Access::none) {
        if (!found)
            found = region(unknown_, ObjectKind::unknown, "(unknown)", 0, step.record.address);
        step.outcome.object = found.object;
        step.outcome.offset = found.offset;
    }
    if (thread == nullptr) return;

    AllocatorCall& call = thread->call;
    if (step.op.access == Access::store && call.stores_into == step.record.address) {
        call.stored = stored_value(step.op, step.values);
        call.stored_in = found;
    }
    if (call.awaits_size) thread->space.heap.look_for_size(call, step.op, thread->registers);
    if (BlockNamer& namer = thread->space.heap.namer(); namer.is_watching())
        namer.observe(step, thread->stack.frames(),
                      found && thread->space.stack.is_users(found.object));
    thread->registers.write_results(step.op, step.values);
}

void ObjectFinder::follow_calls(Thread& thread, const Step& step) {
    HeapObjects& heap = thread.space.heap;
    std::vector<Frame>& frames = thread.stack.frames();
    step.transfer = thread.stack.move_to(
        step.record.op, thread.registers, [&](const Frame& left, size_t depth, bool returned) {
            if (thread.call.allocator == nullptr) {
                if (returned) heap.note_return(left, depth, step, frames, thread.registers);
            } else if (depth == thread.call.depth) {
                if (returned) heap.complete(thread.call, step, frames, thread.registers);
                thread.call = {};
            }
        });
    const Allocator* allocator = allocator_of_op_[step.record.op];
    if (allocator != nullptr && thread.call.allocator == nullptr) {
        thread.call = heap.enter(*allocator, step.op.pc - allocator->code.start <= latest_entry,
                                 thread.stack.depth(), thread.registers);
    }
}

Found ObjectFinder::find(Thread& thread, AddressRange bytes) {
    Space& space = thread.space;
    const Address address = bytes.start;
    const Allocator* inside = thread.call.allocator;
    // An allocator reads its own headers and the blocks that it moves. But it may also be handed
    // a pointer to fill in, and a pool's state may well live in a block of malloc's.
    const bool is_programs = inside == nullptr || thread.call.stores_into == address;
    if (const Found found = is_programs ? space.heap.find_carved(bytes) : Found{}) return found;
    if (const Found found = space.statics.find(address)) return found;
    if (const Found found = is_programs || inside->carves ? space.heap.find(bytes) : Found{})
        return found;
    if (const Found found = space.stack.find(address, thread.stack, thread.registers)) return found;

    const auto stack_pointer = thread.registers.get(space.program.elf().isa()->stack_pointer);
    if (stack_pointer && address.value - *stack_pointer + below_stack_pointer < stack_reach)
        return region(space.stack_region, ObjectKind::region, "(stack)", space.number, address);
    if (inside != nullptr)
        return region(space.allocator, ObjectKind::allocator, "(allocator)", space.number, address);
    if (space.heap.extent().contains(address))
        return region(space.heap_region, ObjectKind::region, "(heap, in no block)", space.number,
                      address);
    return {};
}

Found ObjectFinder::region(ObjectId& id, ObjectKind kind, const char* name, u32 space,
                           Address address) {
    if (id == no_id)
        id = catalog_.add_object(
            {.kind = kind, .address_space = space, .name = catalog_.intern(name)});
    return {id, address.value};
}

}  // namespace cycleprof
