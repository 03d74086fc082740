#include "query/whatif/element.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof {
namespace {

using Edit = LayoutChange::Kind;

constexpr u64 widest_scalar = 16;

u64 lowest_bit(u64 number) { return u64{1} << std::min(std::countr_zero(number), 62); }

/// Fields that can only move together: one field, or those that overlap, as bit-fields do.
struct Member {
    enum class Place : u8 { first, free, last };

    u64 from = 0;
    u64 old_size = 0;
    u64 size = 0;
    u64 alignment = 1;
    std::vector<Layout> fields;  ///< With offsets from the member's start.
    std::vector<Element::Piece> pieces{{}};
    std::optional<Layout> cold_part;  ///< Of a field whose own type is split.
    Place place = Place::free;

    [[nodiscard]] bool has(const std::string& name) const { return names(fields, name); }

    static bool names(const std::vector<Layout>& fields, const std::string& name) {
        return std::ranges::any_of(fields, [&](const Layout& it) {
            return it.name.empty() ? names(it.fields, name) : it.name == name;
        });
    }
};

Layout bytes_named(std::string name, u64 count) {
    return {.name = std::move(name), .type = "char", .element_size = 1, .dimensions = {{0, count}}};
}

class ElementEditor {
public:
    ElementEditor(const Layout& old, std::span<const LayoutChange* const> of_types)
        : old_(old), of_types_(of_types) {
        result_.hot = old;
        gather_members();
    }

    void apply(const LayoutChange& change) {
        result_.is_changed = true;
        if (change.kind == Edit::pad) padding_ += change.bytes;
        if (change.kind == Edit::align)
            result_.asked_alignment = std::max(result_.asked_alignment, change.bytes);
        if (change.kind == Edit::reorder) reorder(change);
        if (change.kind == Edit::split) split(change);
        if (change.kind == Edit::transpose)
            fail("{} is a type. -transpose takes an array that has two indexes.", change.subject);
    }

    Element finish() {
        result_.alignment = std::max(result_.alignment, result_.asked_alignment);
        if (!result_.is_changed) return result_;
        result_.hot.fields.clear();
        result_.hot.element_size = 0;
        result_.pieces.clear();
        result_.cold = {.type = old_.type + "_cold",
                        .dimensions = old_.dimensions,
                        .is_fortran = old_.is_fortran};
        for (const Member& member : members_) place(member, false);
        for (const Member& member : moved_away_) place(member, true);
        std::ranges::stable_sort(result_.pieces, {}, &Element::Piece::from);

        const u64 end = result_.hot.element_size;
        const u64 natural = round_up(end, natural_alignment_);
        const u64 size =
            round_up(std::max(natural, keeps_size_ && moved_away_.empty() ? old_.element_size : 0) +
                         padding_,
                     result_.alignment);
        if (size > round_up(end, result_.alignment)) {
            result_.hot.fields.push_back(bytes_named("padding", size - end));
            result_.hot.fields.back().offset = end;
        }
        if (old_.fields.empty()) result_.hot.type.clear();
        result_.hot.element_size = size;
        result_.cold.element_size = round_up(result_.cold.element_size, natural_alignment_);
        return result_;
    }

private:
    void gather_members() {
        std::vector<const Layout*> fields;
        for (const Layout& field : old_.fields)
            if (field.size() != 0 && field.size() != Layout::unbounded) fields.push_back(&field);
        std::ranges::stable_sort(fields, {}, &Layout::offset);
        for (const Layout* field : fields) add_field(*field);
        const u64 most = old_.fields.empty() ? widest_scalar : result_.alignment;
        natural_alignment_ = result_.alignment = std::min(most, lowest_bit(old_.element_size));
        if (old_.fields.empty()) {
            members_.push_back(
                {0,
                 old_.element_size,
                 old_.element_size,
                 natural_alignment_,
                 {{.name = "value", .type = old_.type, .element_size = old_.element_size}}});
        }
        // A flexible member, or the fields of a derived class.
        const u64 end = round_up(old_end(), natural_alignment_);
        if (end >= old_.element_size) return;
        const u64 rest = old_.element_size - end;
        members_.push_back({.from = end,
                            .old_size = rest,
                            .size = rest,
                            .alignment = natural_alignment_,
                            .fields = {bytes_named("rest", rest)},
                            .place = Member::Place::last});
    }

    [[nodiscard]] u64 old_end() const {
        return members_.empty() ? 0 : members_.back().from + members_.back().old_size;
    }

    void add_field(const Layout& field) {
        const u64 end = old_end();
        const bool overlaps = field.offset < end;
        Element inner =
            lay_out(field, {}, overlaps ? std::span<const LayoutChange* const>() : of_types_);
        if (!overlaps) members_.push_back({.from = field.offset});
        Member& member = members_.back();
        member.old_size = std::max(member.old_size, field.offset + field.size() - member.from);
        inner.hot.offset = field.offset - member.from;
        member.size = std::max(member.size, inner.hot.offset + inner.hot.size());
        // A packed struct aligns less than its fields would, and `alignas` more.
        const u64 alignment =
            std::max({std::min(inner.alignment, lowest_bit(member.from)), inner.asked_alignment,
                      overlaps ? 0 : alignment_behind_gap(field.offset, field.offset - end)});
        member.alignment = std::max(member.alignment, alignment);
        result_.alignment = std::max(result_.alignment, alignment);
        if (field.is_base_class || field.name.starts_with("_vptr"))
            member.place = Member::Place::first;
        if (inner.is_changed) adopt(field, inner, member);
        member.fields.push_back(std::move(inner.hot));
    }

    void adopt(const Layout& field, const Element& inner, Member& member) {
        constexpr u64 most_pieces = 1 << 20;
        const u64 count = field.size() / field.element_size;
        if (count * inner.pieces.size() > most_pieces)
            fail("The field {} of {} has too many elements to lay out again.", field.name,
                 old_.type);
        result_.is_changed = true;
        result_.asked_alignment = std::max(result_.asked_alignment, inner.asked_alignment);
        member.pieces.clear();
        for (u64 at = 0; at < count; ++at)
            for (const auto [from, to, is_cold] : inner.pieces)
                member.pieces.push_back({at * field.element_size + from,
                                         at * (is_cold ? inner.cold : inner.hot).element_size + to,
                                         is_cold});
        if (inner.cold.element_size == 0) return;
        member.cold_part = inner.cold;
        member.cold_part->name = field.name;
    }

    /// Puts them first, as far as the language lets it. Returns the member after them.
    std::vector<Member>::iterator bring_forward(const LayoutChange& change) {
        if (old_.fields.empty())
            fail("{} is no struct, so it has no fields to move.", change.subject);
        if (members_.size() == 1)
            fail("The fields of {} all lie in the same bytes, so none can move.", change.subject);
        auto next = std::ranges::find_if(
            members_, [](const Member& it) { return it.place != Member::Place::first; });
        for (const std::string& name : change.fields) {
            const auto found = std::ranges::find_if(members_, [&](const Member& it) {
                return it.place != Member::Place::last && it.has(name);
            });
            if (found == members_.end()) fail_on_field(change, name);
            if (found >= next) std::rotate(next++, found, found + 1);
        }
        return next;
    }

    void reorder(const LayoutChange& change) {
        bring_forward(change);
        keeps_size_ = true;
    }

    void split(const LayoutChange& change) {
        const auto rest = bring_forward(change);
        if (rest == members_.end())
            fail("Those are all the fields of {}, so a split would move nothing away.",
                 change.subject);
        moved_away_.insert(moved_away_.end(), rest, members_.end());
        members_.erase(rest, members_.end());
        natural_alignment_ = result_.alignment =
            std::ranges::max(members_, {}, &Member::alignment).alignment;
    }

    [[noreturn]] void fail_on_field(const LayoutChange& change, const std::string& name) const {
        std::vector<std::string> names;
        for (const Member& member : members_)
            for (const Layout& field : member.fields)
                if (!field.name.empty() && member.place == Member::Place::free)
                    names.push_back(field.name);
        fail("{} has no field {} that can move. It has {}.", change.subject, excerpt(name),
             fmt::join(names, ", "));
    }

    /// Returns where it starts.
    static u64 append(Layout& whole, const std::vector<Layout>& fields, u64 size, u64 alignment) {
        const u64 start = round_up(whole.element_size, alignment);
        for (const Layout& field : fields) whole.fields.emplace_back(field).offset += start;
        whole.element_size = start + size;
        return start;
    }

    void place(const Member& member, bool is_cold) {
        const u64 start = append(is_cold ? result_.cold : result_.hot, member.fields, member.size,
                                 member.alignment);
        const u64 cold_start = member.cold_part ? append(result_.cold, {*member.cold_part},
                                                         member.cold_part->size(), member.alignment)
                                                : 0;
        for (const Element::Piece& piece : member.pieces)
            result_.pieces.push_back({member.from + piece.from,
                                      (piece.is_cold ? cold_start : start) + piece.to,
                                      is_cold || piece.is_cold});
    }

    const Layout& old_;
    std::span<const LayoutChange* const> of_types_;
    Element result_;
    std::vector<Member> members_;
    std::vector<Member> moved_away_;
    u64 natural_alignment_ = 1;
    u64 padding_ = 0;
    bool keeps_size_ = false;
};

}  // namespace

u64 alignment_behind_gap(u64 start, u64 gap) {
    return gap < lowest_bit(start) ? std::bit_ceil(gap + 1) : 0;
}

std::string_view bare_type(std::string_view type) {
    for (const std::string_view word : {"const ", "volatile ", "struct ", "class ", "union "})
        if (type.starts_with(word)) type.remove_prefix(word.size());
    return type;
}

const Layout* find_type(const Layout& layout, std::string_view type) {
    if (bare_type(layout.type) == bare_type(type)) return &layout;
    for (const Layout& field : layout.fields)
        if (const Layout* found = find_type(field, type)) return found;
    return nullptr;
}

Element lay_out(const Layout& old, std::vector<const LayoutChange*> own,
                std::span<const LayoutChange* const> of_types) {
    for (const LayoutChange* change : of_types)
        if (bare_type(old.type) == bare_type(change->subject)) own.push_back(change);
    ElementEditor editor(old, of_types);
    for (const LayoutChange* change : own) editor.apply(*change);
    return editor.finish();
}

}  // namespace cycleprof
