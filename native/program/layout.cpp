#include "program/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/rounding.h"

namespace cycleprof {
namespace {

u64 times_counts(u64 size, std::span<const Dimension> dimensions) {
    for (const Dimension& dimension : dimensions) {
        if (dimension.count == 0 || __builtin_mul_overflow(size, dimension.count, &size))
            return Layout::unbounded;
    }
    return std::min(size, Layout::unbounded);
}

/// Takes the indices with the fastest-changing one first.
std::string join_subscript(std::vector<std::string> indices, bool is_fortran) {
    if (indices.empty()) return "";
    if (is_fortran) return fmt::format("({})", fmt::join(indices, ","));
    std::ranges::reverse(indices);
    return fmt::format("[{}]", fmt::join(indices, "]["));
}

std::string index_text(const Dimension& dimension, u64 position) {
    return std::to_string(static_cast<i64>(static_cast<u64>(dimension.lower_bound) + position));
}

}  // namespace

Layout block_layout(Layout element, u64 block_size) {
    const u64 size = element.size();
    if (size == 0 || block_size <= size) return element;
    const bool is_struct = element.dimensions.empty() && !element.fields.empty();
    if (is_struct && (block_size % size != 0 || element.fields.back().size() == Layout::unbounded ||
                      element.path_to(0).starts_with("._vptr"))) {
        element.element_size = block_size;
    } else {
        element.dimensions.insert(element.dimensions.begin(),
                                  {element.is_fortran ? 1 : 0, divide_up(block_size, size)});
    }
    return element;
}

u64 Layout::size() const { return times_counts(element_size, dimensions); }

u64 Layout::row_size() const {
    return dimensions.empty() ? element_size
                              : times_counts(element_size, std::span(dimensions).subspan(1));
}

std::string Layout::subscript(u64 element) const {
    std::vector<std::string> indices;
    for (size_t at = dimensions.size(); at-- > 0;) {
        const u64 count = at == 0 ? 0 : dimensions[at].count;
        indices.push_back(index_text(dimensions[at], count == 0 ? element : element % count));
        element = count == 0 ? 0 : element / count;
    }
    return join_subscript(indices, is_fortran);
}

std::string Layout::row_subscript(u64 row) const {
    if (dimensions.empty()) return "";
    std::vector<std::string> indices(is_fortran ? dimensions.size() - 1 : 0, ":");
    indices.push_back(index_text(dimensions.front(), row));
    return join_subscript(indices, is_fortran);
}

std::string Layout::path_to(u64 at) const {
    std::string path;
    if (!dimensions.empty() && element_size != 0) {
        path = subscript(at / element_size);
        at %= element_size;
    }
    for (const Layout& field : fields) {
        if (at < field.offset || at - field.offset >= field.size()) continue;
        if (!field.name.empty() && !field.is_base_class)
            path += (is_fortran ? "%" : ".") + field.name;
        return path + field.path_to(at - field.offset);
    }
    return at == 0 ? path : fmt::format("{}+{}", path, at);
}

std::string Layout::full_type() const {
    std::vector<std::string> counts;
    for (size_t at = dimensions.size(); at-- > 0;)
        counts.push_back(dimensions[at].count == 0 ? "" : std::to_string(dimensions[at].count));
    return counts.empty() ? type : type + " " + join_subscript(counts, is_fortran);
}

}  // namespace cycleprof
