#pragma once

#include <deque>

#include "analysis/modules/place_modules.h"
#include "analysis/objects/static_objects.h"
#include "analysis/step.h"
#include "isa/linux_abi.h"
#include "state/registers.h"

namespace cycleprof {

/// Where the loader puts the blocks, from the thread pointer, as glibc does. They are in the order
/// that their files were loaded.
std::vector<i64> lay_out_thread_blocks(std::span<const ThreadBlock> blocks, const LinuxAbi& abi);

/// The variables that the modules of one process bring with them: global and thread-local.
class ModuleObjects {
public:
    ModuleObjects(const ProcessModules& process, std::span<const ModuleLifetime> lifetimes,
                  size_t thread_count, CatalogBuilder& catalog);

    /// Looks for the thread's pointer in each of its ops, whose sources `registers` reveal.
    void observe(const Step& step, const Registers& registers) {
        if (!locals_.empty()) look_for_pointer(step, registers);
    }
    Found find(Address address, const Step& step);

private:
    struct Part {
        AddressRange range;  ///< Of thread-local variables, from the thread pointer.
        u64 bias;
        StaticObjects objects;
        std::vector<Lifetime> lifetimes;  ///< Empty if it is always there.
    };

    void look_for_pointer(const Step& step, const Registers& registers);
    Found find_local(Address address, Address pointer);

    CatalogBuilder& catalog_;
    const LinuxAbi* abi_;
    std::deque<Part> globals_;
    std::deque<Part> locals_;
    std::vector<std::optional<Address>> pointers_;  ///< By thread.

    /// By op: 0 if it has not been looked at, 1 if it has no use for the pointer, else 2 more than
    /// its position in `uses_`.
    std::vector<u32> use_of_op_;
    std::vector<ThreadPointerUse> uses_;
};

}  // namespace cycleprof
