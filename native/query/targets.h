#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "query/moment.h"
#include "query/selection.h"

namespace cycleprof {

/// The bytes that `prof-var` is asked about.
struct Target {
    std::string name;
    /// If there are any, `range` is a part of each of them, in offsets; otherwise it is addresses.
    std::vector<ObjectId> objects;
    std::optional<AddressRange> range;
    /// The addresses are in the data of the program or its libraries, and mean nothing in another
    /// thread's program.
    bool is_static = false;
    std::optional<LiveBlock> block;  ///< Limits addresses to one heap block's lifetime.
    std::optional<Layout> layout;    ///< Of `range`. Whole objects have their own.

    /// An op that accesses one field of a type in one object.
    struct Typed {
        OpId op;
        ObjectId object;
        u64 offset;

        friend auto operator<=>(const Typed&, const Typed&) = default;
    };
    /// If there are any, it is just these, in their order, and `layout` is their type's.
    std::vector<Typed> typed;
};

/// Tells which accesses are a target's.
class TargetMatcher {
public:
    TargetMatcher(const Profile& profile, const Target& target);

    /// The offsets in the target that an access covers, and the address of the first; empty if
    /// none.
    [[nodiscard, gnu::always_inline]] std::pair<AddressRange, Address> part_of(
        const Event& event) const {
        const ObjectId object = event.outcome.object;
        const bool by_address = wanted_.empty();
        if (!by_address && (object - wanted_.front() > wanted_.back() - wanted_.front() ||
                            !std::ranges::binary_search(wanted_, object)))
            return {};
        if (!typed_.empty()) [[unlikely]]
            return typed_part_of(event);
        const AddressRange bytes{by_address ? event.record.address : Address{event.outcome.offset},
                                 event.op.access_size};
        if ((range_ && !range_->overlaps(bytes)) || !event.record.is(Record::has_address) ||
            (by_address && means_something_[event.record.thread] == 0))
            return {};
        if (block_ && (event.index < block_->born || event.index >= block_->released ||
                       object != block_->object))
            return {};
        if (!range_) return {bytes, event.record.address};
        const Address start = std::max(bytes.start, range_->start);
        return {{{start - range_->start}, std::min(bytes.end(), range_->end()) - start},
                event.record.address + (start - bytes.start)};
    }

private:
    [[nodiscard]] std::pair<AddressRange, Address> typed_part_of(const Event& event) const;

    std::vector<Target::Typed> typed_;
    std::optional<AddressRange> range_;
    std::optional<LiveBlock> block_;
    std::vector<ObjectId> wanted_;     ///< Ascending; empty for a range of addresses.
    std::vector<u8> means_something_;  ///< By thread: whether those addresses do.
};

/// An object that a name could mean.
struct Candidate {
    ObjectId id;
    ObjectName object;
    std::string variable;
    Address address;  ///< As in `Object`.
    u64 size;
    std::optional<std::string> element_type;
    std::optional<u64> only_block;  ///< The address, if it is a heap object of one block.
    bool is_foreign = false;        ///< It is in another program than GDB's.
};

/// The objects that answer to `name`, with or without their function, namespace or module.
std::vector<Candidate> find_objects(const Profile& profile, std::string_view name);

/// The names of the heap and stack objects and the user's ranges, which GDB cannot complete.
std::vector<std::string> object_names(const Profile& profile);

/// The last components that several of the trace's source files share.
std::vector<std::string> namesake_files(const Profile& profile);
/// Of the one file of the run that answers to `file`; else empty.
std::string full_path_of(const Index& index, std::string_view file);

/// The heap objects that this line allocates, itself or through wrappers. Fails if there are none.
std::vector<ObjectId> find_sites(const Profile& profile, const SourceLine& line);

/// A variable of the symbol table.
std::optional<AddressRange> find_symbol(const Profile& profile, std::string_view name);
std::optional<NamedRange> symbol_at(const Profile& profile, Address address);

/// Why a local, "function::variable" or "variable", has no accesses; nothing if no function that
/// ran has such a local.
std::optional<std::string> explain_local(const Profile& profile, std::string_view name);

}  // namespace cycleprof
