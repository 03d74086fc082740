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
    {"mallocx", {.size = 0}},
    {"rallocx", {.size = 1, .freed = 0}},
    {"dallocx", {.freed = 0}},
    {"sdallocx", {.freed = 0}},
    {"mi_zalloc", {.size = 0}},
    {"mi_malloc_small", {.size = 0}},
    {"mi_malloc_aligned", {.size = 0}},
    {"mi_zalloc_aligned", {.size = 0}},
    {"mi_realloc_aligned", {.size = 1, .freed = 0}},
    {"mi_new", {.size = 0}},
    {"__rust_alloc", {.size = 0}},
    {"__rust_alloc_zeroed", {.size = 0}},
    {"__rust_realloc", {.size = 3, .freed = 0}},
    {"__rust_dealloc", {.freed = 0}},
    {"mmap", {.size = 1, .is_mapping = true}},
    {"mmap64", {.size = 1, .is_mapping = true}},
    {"mremap", {.size = 2, .freed = 0, .is_mapping = true}},
    {"munmap", {.freed = 0, .is_mapping = true}},
});

std::optional<Allocator> as_library_allocator(const std::string& symbol) {
    // jemalloc and mimalloc may be built with these before the usual names.
    for (const std::string_view prefix : {"", "je_", "_rjem_", "mi_"}) {
        if (!symbol.starts_with(prefix)) continue;
        const auto* known = std::ranges::find(
            c_allocators, std::string_view(symbol).substr(prefix.size()), &KnownAllocator::symbol);
        if (known != c_allocators.end()) return known->allocator;
    }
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
        if (setting.size() == 2 && setting[0] == "bytes" &&
            parse_integer<u32>(setting[1]).value_or(0) != 0) {
            allocator.fixed_size = parse_integer<u32>(setting[1]);
            text = text.substr(0, colon);
            continue;
        }
        const u8 position = setting.size() == 2 ? parse_integer<u8>(setting[1]).value_or(0) : 0;
        std::optional<u8>* field = position < 1 || position > 6 ? nullptr
                                   : setting[0] == "size"       ? &allocator.size
                                   : setting[0] == "count"      ? &allocator.count
                                   : setting[0] == "free"       ? &allocator.freed
                                                                : nullptr;
        if (field == nullptr) {
            fail(
                "Cannot read the allocator \"{}\". Write FUNCTION, FUNCTION:size=N[:count=N] or "
                "FUNCTION:free=N, where N is an argument's position from 1 to 6; or "
                "FUNCTION:bytes=SIZE.",
                whole);
        }
        *field = position - 1;
        text = text.substr(0, colon);
    }
    if (!allocator.size && !allocator.freed && !allocator.fixed_size) allocator.size = 0;
    return allocator;
}

template <typename AllocatorOf>
void add_allocators(LoadedFile file, AllocatorOf allocator_of, std::vector<Allocator>& all) {
    for (const NamedRange& symbol : file.elf().function_symbols())
        if (const std::optional<Allocator> it =
                allocator_of(symbol.name.substr(0, symbol.name.find('@'))))
            all.emplace_back(*it).code = file.in_process(symbol.range);
}

void add_named_allocators(LoadedFile file, std::string_view name, std::vector<Allocator>& all) {
    const Allocator allocator = parse_named(name);
    const auto if_named = [&](const std::string& symbol) {
        const std::string signature = demangle(symbol);
        const bool is_it = symbol == name || signature.substr(0, signature.find('(')) == name;
        return is_it ? std::optional(allocator) : std::nullopt;
    };
    add_allocators(file, if_named, all);
}

}  // namespace

std::vector<Allocator> allocators_in(LoadedFile file, const std::vector<std::string>& named) {
    std::vector<Allocator> found;
    add_allocators(file, as_library_allocator, found);
    std::erase_if(found, [](const Allocator& it) { return it.is_mapping; });
    for (const std::string& name : named) add_named_allocators(file, name, found);
    return found;
}

std::vector<Allocator> find_allocators(const ModuleMap& map, std::span<const u32> modules,
                                       const std::vector<std::string>& named) {
    std::vector<Allocator> all;
    for (const u32 module : modules) add_allocators(map.file(module), as_library_allocator, all);
    for (std::string_view name : named) {
        const size_t before = all.size();
        for (const u32 module : modules) add_named_allocators(map.file(module), name, all);
        if (all.size() != before) continue;
        parse_named(name);
        fail(
            "{} has no function \"{}\" to take for an allocator. One that is inlined or cloned "
            "leaves no call to follow: mark it __attribute__((noipa)).",
            map.file(modules.front()).elf().path().string(), excerpt(name));
    }
    // Of several at one address, the last holds.
    std::ranges::reverse(all);
    const auto start_of = [](const Allocator& it) { return it.code.start; };
    std::ranges::stable_sort(all, {}, start_of);
    all.erase(std::ranges::unique(all, {}, start_of).begin(), all.end());
    return all;
}

}  // namespace cycleprof
