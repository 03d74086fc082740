// Gives each access the address that it would have after some edits of layouts.
//
// An object that grows or shrinks moves what lies behind it, as a linker or an allocator would. So
// the address space is cut into steps, each with the shift that all the changes before it add up
// to. Where a run of moved things ends, the shift becomes a large power of two. What follows then
// keeps its cache sets and its pages' offsets, and cannot collide with what has grown.
#pragma once

#include <memory>

#include "query/whatif/edited_objects.h"

namespace cycleprof {

class Relocation {
public:
    /// What is edited also moves on by `offset`, as an unrelated edit might move it.
    Relocation(std::shared_ptr<const EditedObjects> edited, u64 offset);

    /// Addresses have their address space in the top bits.
    u64 of_access(u64 address, const AccessOutcome& outcome);
    /// Of an access whose object is not known, as one on a wrong path.
    u64 of_address(u64 address);
    /// Which bytes of a line were used is not known, and an edit may scatter them. So they are
    /// taken to be the fields that `of_access` has seen in the latest round.
    void relocate(WarmLines& lines);
    void start_round() { ++round_; }

private:
    struct Step {
        u64 start = 0;
        i64 shift = 0;
        u64 size = 0;  ///< Of the edited extent that starts here, if one does.
        u64 cold_start = 0;
        const Shape* shape = nullptr;
        ObjectId object = no_id;
    };

    /// The last access to one word of an object's elements.
    struct Touch {
        u32 round = 0;
        u8 byte = 0;
    };

    Touch& touch_of(ObjectId object, u64 offset);
    void add_parts(u64 use, std::vector<u64>& uses);
    const Step& step_at(u64 address);
    static u64 within(const Step& step, const Shape& shape, u64 base, u64 offset, u64 size);

    std::shared_ptr<const EditedObjects> edited_;
    std::vector<Step> steps_{{}};
    size_t latest_ = 0;
    std::vector<std::vector<Touch>> touches_;  ///< By object and word.
    u32 round_ = 0;
};

}  // namespace cycleprof
