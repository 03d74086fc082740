#include <algorithm>

#include "query/groups.h"

namespace cycleprof {
namespace {

/// One group for each innermost field, touched or not, over all elements of any array.
class Fields final : public Grouping {
public:
    explicit Fields(const Layout& layout) : root_(build(layout, "", "", 0)) {
        // A base class's field goes by its own name unless another field has that too.
        const std::vector<Group> plain = groups_;
        for (size_t at = 0; at < groups_.size(); ++at)
            if (std::ranges::count(plain, plain[at].label, &Group::label) > 1)
                groups_[at].label = qualified_[at];
    }

    void add(const Event& event, AddressRange offsets, Address /*address*/) override {
        overlapped_.clear();
        find(root_, offsets.start.value, offsets.size);
        for (const size_t group : overlapped_)
            groups_[group].cost.add(event.op.access, event.outcome, event.charge);
        if (overlapped_.empty()) padding_.add(event.op.access, event.outcome, event.charge);
    }

    [[nodiscard]] std::vector<Group> groups() const override {
        std::vector<Group> all = groups_;
        if (padding_.accesses() != 0) all.push_back(group(groups_.size()));
        return all;
    }

    /// Of a union's members, the first.
    [[nodiscard]] u64 number_at(u64 offset, Address /*address*/) override {
        overlapped_.clear();
        find(root_, offset, 1);
        return overlapped_.empty() ? groups_.size() : overlapped_.front();
    }

    [[nodiscard]] Group group(u64 number) const override {
        return number < groups_.size() ? groups_[number] : Group{"(other bytes)", padding_};
    }

    [[nodiscard]] std::string signature() const override { return "fields " + signature_of(root_); }

    [[nodiscard]] GroupSums sums(size_t /*most*/) const override {
        GroupSums sums;
        for (const Group& group : groups_) sums.costs.emplace_back(0, group.cost);
        sums.costs.emplace_back(0, padding_);
        return sums;
    }

    void restore(const GroupSums& sums) override {
        for (size_t at = 0; at < sums.costs.size(); ++at)
            (at < groups_.size() ? groups_[at].cost : padding_) = sums.costs[at].second;
    }

private:
    struct Node {
        u64 offset;
        u64 size;
        u64 element_size;
        size_t group = 0;  ///< If it has no children.
        std::vector<Node> children;
    };

    static std::string signature_of(const Node& node) {
        std::string text = std::to_string(node.offset) + "(";
        if (!node.children.empty()) text += std::to_string(node.element_size);
        for (const Node& child : node.children)
            text += " " + std::to_string(child.size) + "@" + signature_of(child);
        return text + ")";
    }

    Node build(const Layout& layout, const std::string& label, const std::string& qualified,
               u64 offset) {
        Node node{layout.offset,
                  layout.size(),
                  std::max<u64>(layout.element_size, 1),
                  groups_.size(),
                  {}};
        if (layout.fields.empty()) {
            Group group{.label = label, .offset = offset, .type = layout.full_type()};
            if (node.size != Layout::unbounded) group.size = node.size;
            if (layout.bit_size != 0) group.bits = {layout.bit_offset, layout.bit_size};
            groups_.push_back(group);
            qualified_.push_back(qualified);
        }
        const bool is_member = !layout.name.empty() && !layout.is_base_class;
        const std::string joint = !is_member ? ""
                                             : (layout.dimensions.empty() ? "" : "[]") +
                                                   std::string(layout.is_fortran ? "%" : ".");
        for (const Layout& field : layout.fields) {
            node.children.push_back(
                build(field, label + joint + (field.is_base_class ? "" : field.name),
                      qualified + joint + field.name + (field.is_base_class ? "::" : ""),
                      offset + field.offset));
        }
        return node;
    }

    /// `start` is within the node.
    void find(const Node& node, u64 start, u64 size) {
        if (node.children.empty()) {
            if (std::ranges::find(overlapped_, node.group) == overlapped_.end())
                overlapped_.push_back(node.group);
            return;
        }
        while (size != 0) {
            const u64 from = start % node.element_size;
            const u64 to = std::min(from + size, node.element_size);
            for (const Node& child : node.children) {
                const u64 first = std::max(from, child.offset);
                const u64 end = std::min(to, child.offset + child.size);
                if (first < end) find(child, first - child.offset, end - first);
            }
            start += to - from;
            size -= to - from;
        }
    }

    std::vector<Group> groups_;
    std::vector<std::string> qualified_;
    Node root_;
    AccessCost padding_;
    std::vector<size_t> overlapped_;
};

}  // namespace

std::unique_ptr<Grouping> make_field_grouping(const Layout& layout) {
    return std::make_unique<Fields>(layout);
}

}  // namespace cycleprof
