#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "analysis/objects/access_typer.h"
#include "analysis/objects/constant_data.h"
#include "analysis/objects/heap_objects.h"
#include "analysis/objects/module_objects.h"
#include "analysis/objects/stack_objects.h"
#include "index/records.h"

namespace cycleprof {

/// Gives each access the one object that holds its first byte at that instant.
class ObjectFinder {
public:
    ObjectFinder(const Records& records, const ModuleLayout& layout,
                 const std::vector<std::string>& named_allocators, CatalogBuilder& catalog,
                 RecentBlocks& recent);

    /// Takes every record, warm-up included, and sets the object and offset of an access.
    void take(const Step& step);

    /// Once all have been taken.
    void finish() { typer_.finish(); }

    /// Those since the last call.
    std::vector<HeapEvent> take_heap_events() { return std::exchange(heap_log_.events, {}); }

private:
    struct Space {
        u32 number;
        const Isa& isa;
        std::vector<Allocator> allocators;
        ModuleObjects statics;
        StackObjects stack;
        HeapObjects heap;
        ObjectId allocator = no_id;
        ObjectId stack_region = no_id;
        ObjectId heap_region = no_id;
    };
    struct Thread {
        Space& space;
        Registers registers;
        CallStack stack;
        AllocatorCall call;
        AccessTyper::Tags tags{};
    };

    void take(const Interlude& interlude);
    Found find_within(Found array, Thread& thread, AddressRange bytes, bool is_programs);
    Found find_on_stacks(Thread& thread, Address address);
    void follow_calls(Thread& thread, const Step& step);
    Found find(Thread& thread, const Step& step);
    Found region(ObjectId& id, ObjectKind kind, const char* name, u32 space, Address address);

    CatalogBuilder& catalog_;
    HeapLog heap_log_;
    AccessTyper typer_;
    ConstantData constants_{catalog_};

    std::vector<const Allocator*> allocator_of_op_;
    std::vector<std::unique_ptr<Space>> spaces_;    ///< By process.
    std::vector<std::unique_ptr<Thread>> threads_;  ///< Null where no file is known.
    ObjectId unknown_ = no_id;
};

}  // namespace cycleprof
