#include "analysis/objects/module_objects.h"

#include "base/rounding.h"

namespace cycleprof {

std::vector<i64> lay_out_thread_blocks(std::span<const ThreadBlock> blocks, const LinuxAbi& abi) {
    // These count away from the pointer. A later block goes into the widest hole, if it fits.
    u64 used = abi.locals_gap;
    u64 hole_start = 0;
    u64 hole_end = 0;
    std::vector<i64> offsets;
    for (const ThreadBlock& block : blocks) {
        const auto first_place_from = [&](u64 distance) {
            const u64 lowest_byte = abi.locals_are_below ? block.size : 0;
            return round_up(distance + lowest_byte, block.alignment) - lowest_byte;
        };
        u64 near = first_place_from(hole_start);
        if (near + block.size <= hole_end) {
            hole_start = near + block.size;
        } else if (block.size != 0) {
            near = first_place_from(used);
            if (near - used > hole_end - hole_start)
                std::tie(hole_start, hole_end) = std::pair(used, near);
            used = near + block.size;
        }
        offsets.push_back(static_cast<i64>(abi.locals_are_below ? 0 - near - block.size : near));
    }
    return offsets;
}

ModuleObjects::ModuleObjects(const ProcessModules& process,
                             std::span<const ModuleLifetime> lifetimes, size_t thread_count,
                             CatalogBuilder& catalog)
    : catalog_(catalog),
      abi_(find_linux_abi(catalog.modules().file(process.modules.front()).elf().machine())),
      pointers_(thread_count) {
    const ModuleMap& map = catalog.modules();
    const auto objects_of = [&](u32 module, Storage storage) {
        return StaticObjects(module, catalog, process.address_space, storage,
                             module == process.program ? "" : " of " + map[module].name);
    };
    std::vector<ThreadBlock> blocks;
    for (const u32 module : process.modules) {
        globals_.push_back(
            {map[module].extent, map[module].bias, objects_of(module, Storage::fixed)});
        for (const ModuleLifetime& it : lifetimes)
            if (it.module == module) globals_.back().lifetimes.push_back(it.lifetime);
        if (module != process.modules.front())
            globals_.front().objects.take_over_from(globals_.back().objects);
        if (blocks.size() < process.in_load_order)
            blocks.push_back(map.file(module).elf().thread_block());
    }
    if (abi_ == nullptr) return;
    const std::vector<i64> offsets = lay_out_thread_blocks(blocks, *abi_);
    for (size_t at = 0; at < blocks.size(); ++at) {
        const auto start = static_cast<u64>(offsets[at]);
        if (blocks[at].size != 0)
            locals_.push_back({{{start}, blocks[at].size},
                               start,
                               objects_of(process.modules[at], Storage::per_thread)});
    }
}

void ModuleObjects::look_for_pointer(const Step& step, const Registers& registers) {
    const StaticOp& op = step.op;
    std::optional<u64> pointer;
    if (abi_->thread_pointer_use == nullptr) {
        pointer = registers.get(abi_->thread_pointer);
    } else {
        if (step.record.op >= use_of_op_.size()) use_of_op_.resize(step.record.op + 1);
        u32& position = use_of_op_[step.record.op];
        if (position == 0) {
            const LoadedFile file = catalog_.modules().file(op.module);
            const auto use =
                file ? abi_->thread_pointer_use(file.bytes_at(op.pc),
                                                file.elf().is_thumb(file.in_file(op.pc)))
                     : std::nullopt;
            if (use) uses_.push_back(*use);
            position = use ? static_cast<u32>(uses_.size()) + 1 : 1;
        }
        if (position == 1) return;
        const ThreadPointerUse use = uses_[position - 2];
        if (use.result == no_register) {
            // A call through such an operand pushes too, and a push of one stores elsewhere.
            const bool is_that_access = step.record.is(Record::has_address) &&
                                        (op.access == Access::load || op.micro_op == 0);
            if (is_that_access) pointer = step.record.address.value - static_cast<u64>(use.offset);
        } else if (op.result_count != 0 && op.results[0] == use.result &&
                   step.values.has_result(0)) {
            pointer = step.values.results[0];
        }
    }
    if (pointer.value_or(0) != 0) pointers_[step.record.thread] = Address{*pointer};
}

Found ModuleObjects::find_local(Address address, Address pointer) {
    const Address offset{address - pointer};
    for (Part& part : locals_)
        if (part.range.contains(offset)) return part.objects.find(offset - part.bias);
    return {};
}

Found ModuleObjects::find(Address address, const Step& step) {
    const u16 thread = step.record.thread;
    const auto is_now = [&](const Lifetime& it) { return it.contains(step.index); };
    // A static program's start-up code may keep the first thread's block in an array of its own.
    if (const Found own = pointers_[thread] ? find_local(address, *pointers_[thread]) : Found{})
        return own;
    for (Part& part : globals_)
        if (part.range.contains(address) &&
            (part.lifetimes.empty() || std::ranges::any_of(part.lifetimes, is_now)))
            return part.objects.find(address - part.bias);
    return {};
}

}  // namespace cycleprof
