#include "query/whatif/declaration.h"

#include <fmt/format.h>

#include <algorithm>

namespace cycleprof {
namespace {

std::string bounds_of(const Layout& layout) {
    return layout.full_type().substr(layout.type.size() + (layout.dimensions.empty() ? 0 : 1));
}

/// C writes the name of a pointer to a function, or to an array, inside its type.
std::string declare(const Layout& layout, const std::string& name) {
    const std::string declarator = name + bounds_of(layout);
    std::string type = layout.type;
    if (layout.is_fortran) return fmt::format("{} :: {}", type, declarator);
    if (const size_t inside = type.find("(*)"); inside != std::string::npos)
        return type.insert(inside + 2, declarator) + ";";
    return fmt::format("{}{}{}{};", type, type.ends_with('*') ? "" : " ", declarator,
                       layout.bit_size == 0 ? "" : fmt::format(" : {}", layout.bit_size));
}

std::string declare_field(const Layout& field) {
    if (field.is_base_class) return fmt::format("/* the base class {} */", field.type);
    if (!field.name.empty()) return declare(field, field.name);
    const bool overlap =
        field.fields.size() > 1 && std::ranges::all_of(field.fields, [](const Layout& it) {
            return it.offset == 0 && it.bit_size == 0;
        });
    std::string text = overlap ? "union { " : "struct { ";
    for (const Layout& inner : field.fields) text += declare_field(inner) + " ";
    return text + "};";
}

std::string define(const Layout& layout, u64 alignment) {
    const bool is_fortran = layout.is_fortran;
    std::vector<std::string> fields;
    size_t width = 0;
    for (Layout field : layout.fields) {
        field.is_fortran = is_fortran;
        if (is_fortran && field.type == "char") field.type = "character";
        width = std::max(width, fields.emplace_back(declare_field(field)).size());
    }
    const std::string_view name = bare_type(layout.type);
    std::string text =
        is_fortran
            ? fmt::format("type {}\n", name)
            : fmt::format(
                  "{} {}{} {{\n", layout.type.starts_with("class ") ? "class" : "struct",
                  alignment == 1 ? "" : fmt::format("__attribute__((aligned({}))) ", alignment),
                  name);
    for (size_t at = 0; at < fields.size(); ++at)
        text += fmt::format("    {:{}}  {} at {}\n", fields[at], width, is_fortran ? "!" : "//",
                            layout.fields[at].offset);
    return text +
           fmt::format("{} {} bytes\n", is_fortran ? "end type  !" : "};  //", layout.element_size);
}

std::string declare_object(Layout layout, std::string name, bool is_heap, u64 alignment) {
    if (layout.is_fortran) {
        if (!layout.fields.empty()) layout.type = fmt::format("type({})", bare_type(layout.type));
        return declare(layout, name) +
               (alignment == 1 ? "" : fmt::format("  ! aligned to {} bytes", alignment)) + "\n";
    }
    if (!is_heap)
        return (alignment == 1 ? "" : fmt::format("alignas({}) ", alignment)) +
               declare(layout, name) + "\n";
    const std::string size = fmt::format("{}", layout.size());
    if (!layout.dimensions.empty()) layout.dimensions.erase(layout.dimensions.begin());
    name = fmt::format(fmt::runtime(layout.dimensions.empty() ? "*{}" : "(*{})"), name);
    return fmt::format("{}  // = {}\n", declare(layout, name),
                       alignment == 1 ? fmt::format("malloc({})", size)
                                      : fmt::format("aligned_alloc({}, {})", alignment, size));
}

}  // namespace

std::string declaration_of(const Shape& shape, const std::string& name, bool is_heap) {
    const Element& element = shape.element();
    Layout hot = shape.layout();
    if (hot.type.empty()) hot.type = "struct padded";
    const bool is_split = element.cold.element_size != 0;
    std::string text = element.is_changed ? define(hot, element.asked_alignment) : "";
    if (is_split) text += define(element.cold, 1);
    if (name.empty()) return text;
    text += declare_object(hot, name, is_heap, shape.alignment());
    if (is_split) text += declare_object(element.cold, name + "_cold", is_heap, 1);
    return text;
}

}  // namespace cycleprof
