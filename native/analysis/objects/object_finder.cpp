#include "analysis/objects/object_finder.h"

#include <algorithm>
#include <ranges>

namespace cycleprof {
namespace {

/// On Alpha a call may skip the two instructions that set the global pointer.
constexpr u64 latest_entry = 8;
/// Linux's usual limit on a stack.
constexpr u64 stack_reach = u64{8} << 20;
constexpr u64 below_stack_pointer = 4096;

}  // namespace

ObjectFinder::ObjectFinder(const Records& records, const ModuleLayout& layout,
                           const std::vector<std::string>& named_allocators,
                           CatalogBuilder& catalog, RecentBlocks& recent)
    : catalog_(catalog),
      typer_(records.ops().size(), catalog),
      threads_(records.trace().threads.size()) {
    const std::span<const StaticOp> ops = records.ops();
    std::vector<const Space*> space_of_module(layout.modules.size());
    for (const ProcessModules& process : layout.processes) {
        std::unique_ptr<Space>& space = spaces_.emplace_back();
        if (process.modules.empty()) continue;
        const u32 number = process.address_space;
        const Isa& isa = layout.isa_of(process);
        // The allocators that the user names are those of the main program.
        const bool is_main = process.program == main_module;
        space = std::make_unique<Space>(
            Space{number,
                  isa,
                  find_allocators(layout.modules, process.modules,
                                  is_main ? named_allocators : std::vector<std::string>{}),
                  {process, layout.lifetimes, threads_.size(), catalog},
                  {ops, isa, catalog, number},
                  {ops, isa, catalog, recent, heap_log_, number}});
        for (const u32 module : process.modules)
            if (is_main || space_of_module[module] == nullptr)
                space_of_module[module] = space.get();
    }
    allocator_of_op_.resize(ops.size());
    for (OpId op = 0; op < ops.size(); ++op) {
        if (space_of_module[ops[op].module] == nullptr) continue;
        for (const Allocator& allocator :
             std::views::reverse(space_of_module[ops[op].module]->allocators))
            if (allocator.code.contains(ops[op].pc)) allocator_of_op_[op] = &allocator;
    }
    for (size_t thread = 0; thread < threads_.size(); ++thread)
        if (Space* space = spaces_[layout.process_of_thread[thread]].get())
            threads_[thread] =
                std::make_unique<Thread>(Thread{*space, {}, {ops, space->isa, catalog}, {}});
}

void ObjectFinder::take(const Interlude& interlude) {
    Thread* thread = threads_[interlude.thread].get();
    if (thread == nullptr) return;
    HeapObjects& heap = thread->space.heap;
    if (const auto* change = interlude.as<SetRegisters>()) thread->registers.apply(*change);
    if (const auto* blocks = interlude.as<NewBlocks>()) heap.add_unseen(*blocks);
    if (const auto* block = interlude.as<FreeBlock>()) heap.release(block->start, block->is_carved);
    if (const auto* gap = interlude.as<SkipAhead>()) {
        thread->stack.skip(*gap);
        thread->call = {};
        heap.namer().stop_watching(interlude.thread);
    }
}

void ObjectFinder::take(const Step& step) {
    Thread* thread = threads_[step.record.thread].get();
    Found found;
    heap_log_.now = step.index;
    const size_t heap_events = heap_log_.events.size();
    for (const Interlude& interlude : step.interludes) take(interlude);
    if (thread != nullptr) {
        thread->registers.reveal_sources(step.op, step.values);
        follow_calls(*thread, step);
        thread->space.statics.observe(step, thread->registers);
        if (step.record.is(Record::has_address) && step.op.access != Access::none)
            found = find(*thread, step);
    }
    if (step.op.access != Access::none) {
        if (!found)
            found = region(unknown_, ObjectKind::unknown, "(unknown)", 0, step.record.address);
        step.outcome.object = found.object;
        step.outcome.offset = found.offset;
    }
    if (thread == nullptr) return;

    for (const HeapEvent& event : std::span(heap_log_.events).subspan(heap_events))
        if (!event.is_move) typer_.forget(event.block.start);
    typer_.take(step, thread->space.isa, thread->registers, thread->tags);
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

/// A thread may be handed the address of another's variable, as OpenMP's are of all that they
/// share.
Found ObjectFinder::find_on_stacks(Thread& thread, Address address) {
    Space& space = thread.space;
    if (const Found own = space.stack.find(address, thread.stack, thread.registers)) return own;
    for (const auto& other : threads_) {
        if (!other || other.get() == &thread || &other->space != &space) continue;
        const std::optional<u64> pointer = other->registers.get(space.isa.stack_pointer);
        if (!pointer || address.value - *pointer >= stack_reach || other->stack.depth() == 0)
            continue;
        if (const Found found = space.stack.find(address, other->stack, other->registers))
            return found;
    }
    return {};
}

/// With no system, a program's heap and its stacks are arrays of its own.
Found ObjectFinder::find_within(Found array, Thread& thread, AddressRange bytes, bool is_programs) {
    Space& space = thread.space;
    if (is_programs && space.heap.extent().contains(bytes.start))
        if (const Found block = space.heap.find(bytes)) return block;
    const u64 pointer = thread.registers.get(space.isa.stack_pointer).value_or(0);
    const bool holds_stack =
        pointer - (bytes.start.value - array.offset) <= catalog_.object(array.object).size;
    return holds_stack ? space.stack.find(bytes.start, thread.stack, thread.registers) : Found{};
}

Found ObjectFinder::find(Thread& thread, const Step& step) {
    const AddressRange bytes{step.record.address, step.op.access_size};
    Space& space = thread.space;
    const Address address = bytes.start;
    const Allocator* inside = thread.call.allocator;
    // An allocator reads its own headers and the blocks that it moves. But it may also be handed
    // a pointer to fill in, and a pool's state may well live in a block of malloc's.
    const bool is_programs = inside == nullptr || thread.call.stores_into == address;
    if (const Found found = is_programs ? space.heap.find_carved(bytes) : Found{}) return found;
    if (const Found found = space.statics.find(address, step)) {
        const Found inner = find_within(found, thread, bytes, is_programs);
        return inner ? inner : constants_.split(found, step);
    }
    if (const Found found = is_programs || inside->carves ? space.heap.find(bytes) : Found{})
        return found;
    if (const Found found = find_on_stacks(thread, address)) return found;

    const auto stack_pointer = thread.registers.get(space.isa.stack_pointer);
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
