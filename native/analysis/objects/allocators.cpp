#include "analysis/objects/allocators.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof {
namespace {

struct KnownAllocator {
    std::string_view symbol;
    Allocator allocator;
};

// Those that end in _r are newlib's, whose own functions call them directly.
const auto c_allocators = std::to_array<KnownAllocator>({
    {"malloc", {.size = 0}},
    {"valloc", {.size = 0}},
    {"calloc", {.size = 1, .count = 0}},
    {"realloc", {.size = 1, .freed = 0}},
    {"reallocarray", {.size = 2, .count = 1, .freed = 0}},
    {"aligned_alloc", {.size = 1}},
    {"memalign", {.size = 1}},
    {"posix_memalign", {.size = 2, .stores_into = 0}},
    {"free", {.freed = 0}},
    {"free_sized", {.freed = 0}},
    {"_malloc_r", {.size = 1}},
    {"_calloc_r", {.size = 2, .count = 1}},
    {"_realloc_r", {.size = 2, .freed = 1}},
    {"_free_r", {.freed = 1}},
});

std::optional<Allocator> as_library_allocator(const std::string& symbol) {
    const auto* known = std::ranges::find(c_allocators, symbol, &KnownAllocator::symbol);
    if (known != c_allocators.end()) return known->allocator;
    // These are the mangled forms of new, new[], delete and delete[].
    const auto holds = [&](const char* code) { return symbol.find(code) != std::string::npos; };
    if (!symbol.starts_with("_Z") ||
        !std::ranges::any_of(std::array{"nw", "na", "dl", "da"}, holds))
        return std::nullopt;
    const std::string name = demangle(symbol);
    const size_t at = name.rfind("operator ", name.find('('));
    // The placement forms allocate nothing, and a compiler's clone has other arguments.
    if (at == std::string::npos || name.ends_with(", void*)") || !name.ends_with(')'))
        return std::nullopt;
    const std::string_view kind = std::string_view(name).substr(at);
    const bool is_member = at != 0;
    if (kind.starts_with("operator new(") || kind.starts_with("operator new[]("))
        return Allocator{.size = 0, .carves = is_member};
    if (kind.starts_with("operator delete(") || kind.starts_with("operator delete[]("))
        return Allocator{.freed = 0, .carves = is_member};
    return std::nullopt;
}

/// Takes the settings off the end of `text`, and leaves the function's name.
Allocator parse_named(std::string_view& text) {
    const std::string whole = excerpt(text);
    Allocator allocator{.carves = true};
    while (text.find('=') != std::string_view::npos) {
        const size_t colon = std::min(text.rfind(':'), text.size() - 1);
        const std::vector<std::string_view> setting = split(text.substr(colon + 1), '=');
        const u8 position = setting.size() == 2 ? parse_integer<u8>(setting[1]).value_or(0) : 0;
        std::optional<u8>* field = position < 1 || position > 6 ? nullptr
                                   : setting[0] == "size"       ? &allocator.size
                                   : setting[0] == "count"      ? &allocator.count
                                   : setting[0] == "free"       ? &allocator.freed
                                                                : nullptr;
        if (field == nullptr) {
            fail(
                "Cannot read the allocator \"{}\". Write FUNCTION, FUNCTION:size=N[:count=N] or "
                "FUNCTION:free=N, where N is an argument's position from 1 to 6.",
                whole);
        }
        *field = position - 1;
        text = text.substr(0, colon);
    }
    if (!allocator.size && !allocator.freed) allocator.size = 0;
    return allocator;
}

}  // namespace

std::vector<Allocator> find_allocators(const ModuleMap& map, std::span<const u32> modules,
                                       const std::vector<std::string>& named) {
    std::map<Address, Allocator> found;
    const auto add_each = [&](auto allocator_of) {
        bool exists = false;
        for (const u32 module : modules) {
            const LoadedFile file = map.file(module);
            for (const NamedRange& symbol : file.elf().function_symbols()) {
                std::optional<Allocator> allocator =
                    allocator_of(symbol.name.substr(0, symbol.name.find('@')));
                if (!allocator) continue;
                allocator->code = file.in_process(symbol.range);
                found.insert_or_assign(allocator->code.start, *allocator);
                exists = true;
            }
        }
        return exists;
    };
    add_each(as_library_allocator);

    for (std::string_view name : named) {
        const Allocator allocator = parse_named(name);
        const bool exists = add_each([&](const std::string& symbol) {
            const std::string signature = demangle(symbol);
            return symbol == name || signature.substr(0, signature.find('(')) == name
                       ? std::optional(allocator)
                       : std::nullopt;
        });
        if (!exists) {
            fail(
                "{} has no function \"{}\" to take for an allocator. One that is inlined or cloned "
                "leaves no call to follow: mark it __attribute__((noipa)).",
                map.file(modules.front()).elf().path().string(), excerpt(name));
        }
    }
    std::vector<Allocator> allocators;
    allocators.reserve(found.size());
    for (const auto& [start, allocator] : found) allocators.push_back(allocator);
    return allocators;
}

}  // namespace cycleprof
