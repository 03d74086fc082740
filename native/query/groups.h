#pragma once

#include <memory>
#include <string>
#include <vector>

#include "program/layout.h"
#include "query/selection.h"

namespace cycleprof {

/// What the accesses of an object are grouped within.
struct GroupedObject {
    std::string name;
    const Layout* layout = nullptr;
    u64 size = 0;
    u64 footprint = 0;  ///< Of the heap, all its blocks together.
};

/// The order in which objects, groups and lines are listed.
inline auto weight_of(const AccessCost& cost) {
    return std::tuple(cost.stall_cycles, cost.load_misses, cost.accesses());
}

/// A grouping's costs, without its names.
struct GroupSums {
    std::vector<std::pair<u64, AccessCost>> costs;
    u64 count = 0;  ///< With those that were left out.

    template <typename Archive>
    void archive(Archive& members) {
        members(costs, count);
    }
};

/// Sums accesses by address group. An access counts in each group that it overlaps.
class Grouping {
public:
    virtual ~Grouping() = default;

    /// `offsets` is the part of the access that is in the object, and `address` where that starts.
    virtual void add(const Event& event, AddressRange offsets, Address address) = 0;
    /// In the order of their addresses.
    [[nodiscard]] virtual std::vector<Group> groups() const = 0;

    /// For a caller that keeps its own sums: the group that holds one byte, and its name.
    [[nodiscard]] virtual u64 number_at(u64 offset, Address address) = 0;
    [[nodiscard]] virtual Group group(u64 number) const = 0;

    /// Equal for two groupings that cut an object in the same way, whatever they call the parts.
    [[nodiscard]] virtual std::string signature() const = 0;
    /// All fields; of slices, the costliest `most`, or all for 0.
    [[nodiscard]] virtual GroupSums sums(size_t most) const = 0;
    virtual void restore(const GroupSums& sums) = 0;
};

/// The grouping that suits the object's type.
std::string default_grouping(const GroupedObject& object, const Machine& machine);

/// `asked` is "field", "element", "row", "cache-line", "set" or "page"; or empty for the
/// default, which has fewer groups at most.
std::unique_ptr<Grouping> make_grouping(const std::string& asked, const GroupedObject& object,
                                        const Machine& machine);

std::unique_ptr<Grouping> make_field_grouping(const Layout& layout);

}  // namespace cycleprof
