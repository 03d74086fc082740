#pragma once

#include <map>
#include <vector>

#include "analysis/objects/allocators.h"
#include "analysis/objects/block_namer.h"
#include "analysis/objects/heap_log.h"

namespace cycleprof {

/// One thread's call of an allocator, from its entry to its return. Allocators that it calls in
/// turn are part of it.
struct AllocatorCall {
    const Allocator* allocator = nullptr;
    size_t depth = 0;
    std::optional<u64> size;
    bool is_size_hidden = false;  ///< The call was seen, but not all that makes up its size.
    bool awaits_size = false;     ///< Its registers still hold that, and may yet show it.
    std::optional<HeapBlock> released;
    std::optional<Address> stores_into;
    std::optional<u64> stored;
    Found stored_in;
};

/// The heap blocks of one address space, each under the object of the site that allocated it.
class HeapObjects {
public:
    HeapObjects(std::span<const StaticOp> ops, const Isa& isa, CatalogBuilder& catalog,
                RecentBlocks& recent, HeapLog& log, u32 address_space);

    /// `at_entry` is false if the trace starts inside the allocator, where its arguments are lost.
    AllocatorCall enter(const Allocator& allocator, bool at_entry, size_t depth,
                        const Registers& registers);
    /// `op` is the allocator's next, with its sources revealed in `registers`.
    void look_for_size(AllocatorCall& call, const StaticOp& op, const Registers& registers) const;
    /// The allocator has returned to the innermost of `frames`.
    void complete(const AllocatorCall& call, const Step& step, std::vector<Frame>& frames,
                  const Registers& registers);
    /// A function has returned from `depth`. If it was a wrapper, its block moves to its caller's
    /// site.
    void note_return(const Frame& left, size_t depth, const Step& step,
                     const std::vector<Frame>& frames, const Registers& registers);

    void add_unseen(const NewBlocks& blocks);
    std::optional<HeapBlock> release(Address start, bool carved);

    Found find_carved(AddressRange bytes) { return count_access(carved_, bytes); }
    Found find(AddressRange bytes) { return count_access(blocks_, bytes); }
    /// From the lowest block that there ever was to the end of the highest.
    [[nodiscard]] AddressRange extent() const { return extent_; }
    [[nodiscard]] BlockNamer& namer() { return namer_; }

private:
    [[nodiscard]] std::optional<u64> size_in(const Allocator& allocator,
                                             const Registers& registers) const;
    void add(LiveBlocks& layer, const HeapBlock& block);
    bool returns_nothing(OpId op);
    void note_part(u32 function, Address part);
    [[nodiscard]] bool is_copier(OpId op) const;
    static Found count_access(LiveBlocks& layer, AddressRange bytes);

    void add_new(const HeapBlock& block, bool is_carved);
    void find_site(HeapBlock& block, const std::vector<Frame>& frames, u32 inner_site);
    void assign_site(HeapBlock& block, const std::vector<Frame>& frames, u32 inner_site);
    void reassign_accesses(const HeapBlock& block, ObjectId from, RecordIndex until);
    [[nodiscard]] std::optional<u64> pointer_in(const Registers& registers, Register name) const;

    std::span<const StaticOp> ops_;
    const Isa& isa_;
    CatalogBuilder& catalog_;
    RecentBlocks& recent_;
    HeapLog& log_;
    u32 address_space_;
    LiveBlocks blocks_;
    LiveBlocks carved_;
    AddressRange extent_;
    std::map<std::array<u32, 3>, ObjectId> sites_;
    /// By site, how many more of its blocks were seen to move to its caller's than to stay.
    IntegerMap<i64> moves_;
    std::vector<bool> wrappers_;  ///< By function, whether it has been seen to act as one.
    IntegerMap<u64> parts_;       ///< By site, how often such a one returned the inside of a block.
    IntegerMap<bool> returns_nothing_;  ///< By the op of a return.
    BlockNamer namer_;
};

}  // namespace cycleprof
