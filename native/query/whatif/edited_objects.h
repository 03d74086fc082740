#pragma once

#include <map>
#include <memory>

#include "query/selection.h"
#include "query/whatif/shape.h"

namespace cycleprof {

/// The objects whose type is `type`, or holds it.
std::vector<ObjectId> objects_with_type(const Profile& profile, std::string_view type);

/// The edits, checked and worked out for each object that they touch.
class EditedObjects {
public:
    /// One place in memory that such an object had, or a global that may have to make room.
    struct Extent {
        u64 start;  ///< With its address space in the top bits.
        u64 size;
        ObjectId object;
        bool is_heap;

        friend auto operator<=>(const Extent&, const Extent&) = default;
    };

    /// Fails if an object cannot take its edit.
    EditedObjects(const Selection& selection, const std::vector<LayoutChange>& changes);

    /// Null if it stays as it is.
    [[nodiscard]] const Shape* shape_of(ObjectId object) const {
        return object < shapes_.size() ? shapes_[object].get() : nullptr;
    }
    [[nodiscard]] const std::vector<Extent>& extents() const { return extents_; }
    /// Of a variable that has many copies, which are edited where they lie; 0 for any other object.
    [[nodiscard]] u64 size_in_place(ObjectId object) const { return sizes_in_place_[object]; }

    std::vector<std::string> declarations;
    std::vector<std::string> notes;

private:
    void declare(std::string text);
    void shape_object(const Profile& profile, ObjectId id,
                      const std::vector<const LayoutChange*>& own,
                      const std::vector<const LayoutChange*>& of_types);
    void find_globals(const Profile& profile);
    void find_blocks(const Selection& selection);

    std::vector<std::unique_ptr<Shape>> shapes_;
    std::vector<u64> sizes_in_place_;
    std::vector<Extent> extents_;  ///< Ascending.
};

}  // namespace cycleprof
