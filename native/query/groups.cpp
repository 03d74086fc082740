#include "query/groups.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/error.h"
#include "base/hash.h"

namespace cycleprof {
namespace {

constexpr u64 page_size = 4096;
/// Past this many, neighbours share a group.
constexpr u64 most_groups = u64{1} << 18;
/// The indexer keeps the default groups of every object at once.
constexpr u64 most_default_groups = u64{1} << 14;

/// Groups that are equal slices of the object's offsets or of the address space.
class Slices final : public Grouping {
public:
    struct Shape {
        u64 size;
        bool by_address;
        u64 wrap = 0;  ///< The number of cache sets, after which slices repeat.
        std::function<std::string(u64 slice)> label;
    };

    Slices(Shape shape, u64 extent, u64 most) : shape_(std::move(shape)) {
        if (shape_.wrap == 0) merged_ = std::bit_ceil(extent / shape_.size / (most + 1) + 1);
    }

    void add(const Event& event, AddressRange offsets, Address address) override {
        const u64 first = shape_.by_address ? address.value : offsets.start.value;
        const u64 size = shape_.size * merged_;
        u64 slice = first / size;
        // Most accesses end in the slice where they begin, and a division is slow.
        const u64 last =
            first % size + offsets.size <= size ? slice : (first + offsets.size - 1) / size;
        for (; slice <= last; ++slice)
            costs_[shape_.wrap == 0 ? slice : slice % shape_.wrap].add(event.op.access,
                                                                       event.outcome, event.charge);
    }

    [[nodiscard]] std::vector<Group> groups() const override {
        std::vector<u64> slices;
        for (const auto& [slice, cost] : costs_) slices.push_back(slice);
        std::ranges::sort(slices);
        std::vector<Group> groups;
        groups.reserve(slices.size());
        for (const u64 slice : slices) groups.emplace_back(group(slice)).cost = costs_.at(slice);
        return groups;
    }

    [[nodiscard]] u64 number_at(u64 offset, Address address) override {
        const u64 slice = (shape_.by_address ? address.value : offset) / (shape_.size * merged_);
        return shape_.wrap == 0 ? slice : slice % shape_.wrap;
    }

    [[nodiscard]] Group group(u64 slice) const override {
        Group named{shape_.label(slice * merged_)};
        if (merged_ > 1) named.label += " .. " + shape_.label((slice + 1) * merged_ - 1);
        if (shape_.wrap == 0) named.size = shape_.size * merged_;
        if (!shape_.by_address) named.offset = slice * merged_ * shape_.size;
        return named;
    }

    [[nodiscard]] std::string signature() const override {
        return fmt::format("slices {} {} {}", shape_.size * merged_, shape_.by_address,
                           shape_.wrap);
    }

    [[nodiscard]] GroupSums sums(size_t most) const override {
        GroupSums sums{{costs_.begin(), costs_.end()}, std::max<u64>(count_, costs_.size())};
        const auto end =
            sums.costs.begin() +
            static_cast<std::ptrdiff_t>(most == 0 ? costs_.size() : std::min(most, costs_.size()));
        std::ranges::partial_sort(sums.costs, end, std::greater{}, [](const auto& it) {
            return std::pair(weight_of(it.second), ~it.first);
        });
        sums.costs.erase(end, sums.costs.end());
        return sums;
    }

    void restore(const GroupSums& sums) override {
        costs_ = {sums.costs.begin(), sums.costs.end()};
        count_ = sums.count;
    }

private:
    Shape shape_;
    u64 merged_ = 1;
    u64 count_ = 0;  ///< Before it was cut to the costliest.
    IntegerMap<AccessCost> costs_;
};

Slices::Shape address_shape(u64 size) {
    return {size, true, 0, [size](u64 slice) { return fmt::format("{:#x}", slice * size); }};
}

Slices::Shape cache_shape(const std::string& by, const Machine& machine) {
    if (!machine.l1d)
        fail("-by {} needs the cache's geometry, which is unknown: see prof-summary.", by);
    if (by == "cache-line") return address_shape(machine.l1d->line_size);
    return {machine.l1d->line_size, true, machine.l1d->sets,
            [](u64 set) { return fmt::format("set {}", set); }};
}

const Layout& require_type(const std::string& by, const GroupedObject& object) {
    if (object.layout == nullptr || object.layout->element_size == 0)
        fail(
            "-by {} needs a type, and {} has none. Use -by cache-line, or give it one with "
            "prof-name.",
            by, object.name);
    return *object.layout;
}

}  // namespace

std::string default_grouping(const GroupedObject& object, const Machine& machine) {
    if (object.layout == nullptr || object.layout->element_size == 0)
        return machine.l1d ? "cache-line" : "page";
    if (!object.layout->fields.empty()) return "field";
    return object.layout->dimensions.size() > 1 ? "row" : "element";
}

std::unique_ptr<Grouping> make_grouping(const std::string& asked, const GroupedObject& object,
                                        const Machine& machine) {
    const std::string by = asked.empty() ? default_grouping(object, machine) : asked;
    const u64 most = asked.empty() ? most_default_groups : most_groups;
    if (by == "page")
        return std::make_unique<Slices>(address_shape(page_size), object.footprint, most);
    if (by == "cache-line" || by == "set")
        return std::make_unique<Slices>(cache_shape(by, machine), object.footprint, most);
    if (by != "field" && by != "element" && by != "row")
        fail("Cannot group by {}: there are field, element, row, cache-line, set and page.", by);
    const Layout& layout = require_type(by, object);
    if (by == "field") {
        if (layout.fields.empty())
            fail("{} has no fields: its type is {}. Try -by element.", object.name,
                 layout.full_type());
        return make_field_grouping(layout);
    }
    if (by == "row" && layout.dimensions.empty())
        fail("{} has no rows: its type is {}.", object.name, layout.full_type());
    const bool by_row = by == "row";
    const auto label = [&layout, by_row, name = object.name](u64 slice) {
        return name + (by_row ? layout.row_subscript(slice) : layout.subscript(slice));
    };
    return std::make_unique<Slices>(
        Slices::Shape{by_row ? layout.row_size() : layout.element_size, false, 0, label},
        object.size, most);
}

}  // namespace cycleprof
