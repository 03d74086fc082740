#pragma once

#include <bitset>
#include <vector>

#include "analysis/catalog_builder.h"
#include "analysis/objects/call_stack.h"
#include "analysis/objects/found.h"
#include "analysis/objects/live_blocks.h"
#include "analysis/step.h"

namespace cycleprof {

/// Names and types allocation sites, by watching where a new block's address goes in the ops that
/// follow. It follows the value and does not just look for it: a pointer to a freed block often
/// holds the same address.
class BlockNamer {
public:
    BlockNamer(const Isa& isa, CatalogBuilder& catalog) : isa_(isa), catalog_(catalog) {}

    [[nodiscard]] bool is_watching() const { return !watches_.empty(); }

    /// Starts on a block whose address has just been returned.
    void watch(u16 thread, const HeapBlock& block);

    void stop_watching(u16 thread) {
        std::erase_if(watches_, [&](const Watch& watch) { return watch.thread == thread; });
    }
    /// Looks at an op before it takes effect. Its outcome must be set.
    void observe(const Step& step, const std::vector<Frame>& frames, bool touches_users_object);

    /// Tells of a store of the block's address that the allocator itself made.
    void note_stored(Address block, Found where);

private:
    struct Watch {
        u16 thread;
        AddressRange block;
        ObjectId object;
        size_t depth;
        u32 steps_left;
        u32 accesses = 0;
        std::bitset<register_count> holders;
    };
    /// Of two receivers the greater wins, and else the earlier.
    struct Rank {
        u32 level = 0;  ///< How many inlined wrappers out from the site it is.
        bool declared_on_the_line = false;

        [[nodiscard]] bool beats(Rank other) const {
            return std::pair(level, declared_on_the_line) >
                   std::pair(other.level, other.declared_on_the_line);
        }
    };
    struct Site {
        u32 place = no_id;
        u32 blocks_watched = 0;
        std::optional<Rank> best;
    };
    struct Receiver {
        std::string name;
        std::optional<Dwarf_Die> target;
        Rank rank;
        u32 place;
        Address scope_pc;  ///< Where the name is in scope; 0 for a name that is not a local's.
    };

    void name_by_declaration(ObjectId id, u32 place);
    void look_in_registers(const Watch& watch, const StaticOp& op);
    void look_in_memory(const Watch& watch, Found where);
    /// The place, out from the site through inlined wrappers, that `is_there` accepts.
    template <typename IsThere>
    bool locate(const Watch& watch, Receiver& receiver, IsThere is_there);
    void offer(const Watch& watch, const Receiver& receiver);

    const Isa& isa_;
    CatalogBuilder& catalog_;
    std::vector<Watch> watches_;
    IntegerMap<Site> sites_;
};

}  // namespace cycleprof
