#include "analysis/objects/heap_objects.h"

#include <algorithm>

namespace cycleprof {

namespace {

auto log_releases(HeapLog& log, u32 address_space) {
    return [&log, address_space](AddressRange block) {
        log.events.push_back({log.now, block, no_id, address_space});
    };
}

}  // namespace

HeapObjects::HeapObjects(std::span<const StaticOp> ops, const Isa& isa, CatalogBuilder& catalog,
                         RecentBlocks& recent, HeapLog& log, u32 address_space)
    : ops_(ops),
      isa_(isa),
      catalog_(catalog),
      recent_(recent),
      log_(log),
      address_space_(address_space),
      blocks_(log_releases(log, address_space)),
      carved_(log_releases(log, address_space)),
      namer_(isa, catalog) {}

std::optional<u64> HeapObjects::pointer_in(const Registers& registers, Register name) const {
    const std::optional<u64> value = registers.get(name);
    return value ? std::optional(low_bits(*value, isa_.pointer_size * 8U)) : std::nullopt;
}

std::optional<u64> HeapObjects::size_in(const Allocator& allocator,
                                        const Registers& registers) const {
    if (allocator.fixed_size) return allocator.fixed_size;
    const auto size =
        allocator.size ? pointer_in(registers, isa_.arguments[*allocator.size]) : std::nullopt;
    const auto count =
        allocator.count ? pointer_in(registers, isa_.arguments[*allocator.count]) : 1;
    u64 product = 0;
    return size && count && !__builtin_mul_overflow(*size, *count, &product)
               ? std::optional(product)
               : std::nullopt;
}

void HeapObjects::look_for_size(AllocatorCall& call, const StaticOp& op,
                                const Registers& registers) const {
    call.size = size_in(*call.allocator, registers);
    const auto is_overwritten = [&](std::optional<u8> position) {
        if (!position) return false;
        const Register name = isa_.arguments[*position];
        return name == no_register || (op.clobbered >> name & 1) != 0 ||
               std::count(op.results.begin(), op.results.begin() + op.result_count, name) != 0;
    };
    call.awaits_size = !call.size && !is_overwritten(call.allocator->size) &&
                       !is_overwritten(call.allocator->count);
}

AllocatorCall HeapObjects::enter(const Allocator& allocator, bool at_entry, size_t depth,
                                 const Registers& registers) {
    const auto argument = [&](std::optional<u8> position) {
        return position && at_entry ? pointer_in(registers, isa_.arguments[*position])
                                    : std::nullopt;
    };
    AllocatorCall call{.allocator = &allocator, .depth = depth};
    if (at_entry) call.size = size_in(allocator, registers);
    call.awaits_size = call.is_size_hidden = at_entry && allocator.size && !call.size;
    if (const auto freed = argument(allocator.freed))
        call.released = release({*freed}, allocator.carves);
    if (const auto target = argument(allocator.stores_into)) call.stores_into = Address{*target};
    return call;
}

/// A block may come from one kind of allocator and go back to the other.
std::optional<HeapBlock> HeapObjects::release(Address start, bool carved) {
    if (auto block = carved ? carved_.remove(start) : std::nullopt) return block;
    const std::optional<HeapBlock> block = blocks_.remove(start);
    if (!block) return carved_.remove(start);
    carved_.remove_overlapping(block->range);
    return block;
}

void HeapObjects::complete(const AllocatorCall& call, const Step& step, std::vector<Frame>& frames,
                           const Registers& registers) {
    if (!call.size && !call.is_size_hidden) return;
    LiveBlocks& layer = call.allocator->carves ? carved_ : blocks_;
    const std::optional<u64> result = pointer_in(registers, isa_.return_value);
    const std::optional<u64> start = !call.stores_into ? result : result == 0 ? call.stored : 0;
    if (!start) return;
    if (const OpId caller = frames.back().op;
        call.allocator->is_mapping &&
        (*start % 4096 != 0 || caller == no_id || catalog_.user_place(caller) == no_id))
        return;
    if (*start == 0) {
        // A realloc that fails leaves the old block as it was.
        if (call.released && call.size != 0) add(layer, *call.released);
        return;
    }
    HeapBlock block{.range = {{*start}, call.size.value_or(0)},
                    .born = step.index,
                    .allocator_call = frames.back().op};
    assign_site(block, frames, no_id);
    add_new(block, call.allocator->carves);
    ++frames.back().allocations;
    frames.back().last_block = block.range.start;
    namer_.watch(step.record.thread, block);
    if (call.stores_into) namer_.note_stored(block.range.start, call.stored_in);
}

void HeapObjects::add_new(const HeapBlock& block, bool is_carved) {
    if (!is_carved) {
        carved_.remove_overlapping(block.range);
        const Address low =
            extent_.size == 0 ? block.range.start : std::min(extent_.start, block.range.start);
        extent_ = {low, std::max(extent_.end(), block.range.end()) - low};
    }
    add(is_carved ? carved_ : blocks_, block);
}

/// Whether a function is a wrapper is taken from the calls of it that were seen.
void HeapObjects::add_unseen(const NewBlocks& blocks) {
    std::vector<Frame> frames;
    frames.reserve(blocks.calls.size());
    for (const OpId call : blocks.calls) frames.push_back({call});
    HeapBlock block{.born = log_.now, .allocator_call = frames.back().op};
    find_site(block, frames, no_id);
    while (block.site_depth != 0 && moves_[block.object] > 0) {
        frames.resize(block.site_depth);
        find_site(block, frames, catalog_.object(block.object).inner_site);
    }
    Object& site = catalog_.object(block.object);
    site.blocks += blocks.count;
    site.allocated_bytes += blocks.bytes;
    site.size = std::max(site.size, blocks.largest.size);
    site.last_block = blocks.largest.start;
    block.site_depth = ~size_t{0};
    for (const AddressRange range : blocks.live) {
        block.range = range;
        add_new(block, blocks.are_carved);
    }
}

void HeapObjects::add(LiveBlocks& layer, const HeapBlock& block) {
    layer.add(block);
    log_.events.push_back({log_.now, block.range, block.object, address_space_});
}

void HeapObjects::note_return(const Frame& left, size_t depth, const Step& step,
                              const std::vector<Frame>& frames, const Registers& registers) {
    if (left.allocations > 1 || depth == 0 || left.op == no_id) return;
    const u32 function = catalog_.origin(left.op).function;
    if (left.allocations == 0 && (function >= wrappers_.size() || !wrappers_[function])) return;
    const Address result{pointer_in(registers, isa_.return_value).value_or(0)};
    if (left.allocations == 0) return note_part(function, result);
    HeapBlock* block = carved_.containing(result);
    if (block == nullptr) block = blocks_.containing(result);
    if (block == nullptr || block->range.start != left.last_block || block->site_depth != depth ||
        !(block->is_hardly_touched() || is_copier(left.op)) || returns_nothing(left.op))
        return;
    if (block->accesses != 0 && recent_.record(block->born) == nullptr) return;

    if (function != no_id) {
        wrappers_.resize(std::max<size_t>(wrappers_.size(), function + 1));
        wrappers_[function] = true;
    }
    const ObjectId inner = block->object;
    moves_[inner] += 2;  // It was counted as staying.
    --catalog_.object(inner).blocks;
    catalog_.object(inner).allocated_bytes -= block->range.size;
    assign_site(*block, frames, catalog_.object(inner).inner_site);
    catalog_.note_move(inner, block->object);
    std::optional<Dwarf_Die>& type = catalog_.type_of_object(block->object);
    if (!type) type = catalog_.type_of_object(inner);
    log_.events.push_back({log_.now, block->range, block->object, address_space_, true});
    if (block->accesses != 0) reassign_accesses(*block, inner, step.index);
    if (result == block->range.start) namer_.watch(step.record.thread, *block);
}

/// What looks like a wrapper in one call is a pool if it goes on to hand out the rest of the block.
void HeapObjects::note_part(u32 function, Address part) {
    constexpr u32 fewest_parts = 8;
    const HeapBlock* block = blocks_.containing(part);
    if (block != nullptr && part != block->range.start && block->allocator_call != no_id &&
        catalog_.origin(block->allocator_call).function == function &&
        ++parts_[block->object] == fewest_parts)
        catalog_.note_pool(block->object);
}

/// Its block may still be in the register for results.
bool HeapObjects::returns_nothing(OpId op) {
    const auto [known, added] = returns_nothing_.try_emplace(op);
    if (!added || catalog_.origin(op).place == no_id) return known->second;
    const LoadedFile file = catalog_.modules().file(ops_[op].module);
    const Scope* function = file.program->function_scope(file.in_file(ops_[op].pc));
    return known.value() = function != nullptr && !type_of(function->die);
}

/// These fill their block, but it is their caller's all the same.
bool HeapObjects::is_copier(OpId op) const {
    const u32 function = catalog_.origin(op).function;
    const std::string symbol =
        function == no_id ? "" : catalog_.text(catalog_.function(function).symbol);
    return symbol.ends_with("strdup") || symbol.ends_with("strndup");
}

/// The site is the innermost call that has a line of the user's, or else the innermost call.
void HeapObjects::find_site(HeapBlock& block, const std::vector<Frame>& frames, u32 inner_site) {
    constexpr size_t deepest_library = 256;
    size_t depth = frames.size() - 1;
    for (size_t out = 0; out < std::min(frames.size(), deepest_library); ++out) {
        const OpId op = frames[frames.size() - 1 - out].op;
        if (op == no_id || catalog_.user_place(op) == no_id) continue;
        depth -= out;
        break;
    }
    const OpId call = frames[depth].op;
    const u32 place = call == no_id ? no_id : catalog_.user_place(call);
    if (inner_site == no_id) inner_site = place;
    // One call of the user's may allocate blocks of several types, as a vector of vectors does.
    const auto [entry, added] = sites_.try_emplace({call, inner_site, block.allocator_call});
    if (added) {
        Object site{.kind = ObjectKind::heap,
                    .module = call == no_id ? u16{0} : ops_[call].module,
                    .address_space = address_space_,
                    .site = place,
                    .inner_site = inner_site};
        const u32 function = call == no_id ? no_id : catalog_.origin(call).function;
        if (place != no_id) {
            site.name = catalog_.intern(catalog_.label(place));
            site.function = catalog_.place(place).function;
        } else if (function != no_id) {
            site.function = catalog_.function(function).name;
            site.name = catalog_.intern("(blocks of " + catalog_.text(site.function) + ")");
        } else {
            site.name = catalog_.intern("(blocks of an unknown caller)");
        }
        entry->second = catalog_.add_object(site);
        if (const OpId op = block.allocator_call;
            op == no_id || catalog_.origin(op).place != inner_site)
            catalog_.note_from_library(entry->second);
    }
    block.object = entry->second;
    block.site_depth = depth;
}

void HeapObjects::assign_site(HeapBlock& block, const std::vector<Frame>& frames, u32 inner_site) {
    find_site(block, frames, inner_site);
    --moves_[block.object];
    Object& site = catalog_.object(block.object);
    ++site.blocks;
    site.last_block = block.range.start;
    site.allocated_bytes += block.range.size;
    site.size = std::max(site.size, block.range.size);
}

void HeapObjects::reassign_accesses(const HeapBlock& block, ObjectId from, RecordIndex until) {
    for (RecordIndex index = block.born; index < until; ++index.value) {
        AccessOutcome& outcome = *recent_.outcome(index);
        if (outcome.object == from && block.range.contains(recent_.record(index)->address))
            outcome.object = block.object;
    }
}

Found HeapObjects::count_access(LiveBlocks& layer, AddressRange bytes) {
    HeapBlock* block = layer.containing(bytes.start);
    if (block == nullptr) return {};
    ++block->accesses;
    block->accessed_bytes += bytes.size;
    return {block->object, bytes.start - block->range.start};
}

}  // namespace cycleprof
