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

/// Sums accesses by address group. An access counts in each group that it overlaps.
class Grouping {
public:
    virtual ~Grouping() = default;

    /// `offsets` is the part of the access that is in the object, and `address` where that starts.
    virtual void add(const Event& event, AddressRange offsets, Address address) = 0;
    /// In the order of their addresses.
    [[nodiscard]] virtual std::vector<Group> groups() const = 0;
};

/// The grouping that suits the object's type.
std::string default_grouping(const GroupedObject& object, const Machine& machine);

/// `by` is "field", "element", "row", "cache-line", "set" or "page".
std::unique_ptr<Grouping> make_grouping(const std::string& by, const GroupedObject& object,
                                        const Machine& machine);

std::unique_ptr<Grouping> make_field_grouping(const Layout& layout);

}  // namespace cycleprof
