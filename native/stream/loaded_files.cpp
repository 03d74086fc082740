#include "stream/loaded_files.h"

#include <algorithm>

#include "base/error.h"
#include "program/libraries.h"
#include "query/names.h"

namespace cycleprof {
namespace {

/// Past this, what the program reads of mapped files is known only from its loads.
constexpr u64 most_revealed_bytes = u64{256} << 20;

std::shared_ptr<const File> open_if_possible(const Path& path) {
    try {
        auto file = std::make_shared<const File>(File::open(path));
        return file->is_regular() ? file : nullptr;
    } catch (const Error&) {
        return nullptr;
    }
}

}  // namespace

LoadedFiles::LoadedFiles(std::string function, std::vector<std::string> allocators,
                         const CodeTable& code, Interleaver& out)
    : function_(std::move(function)),
      named_allocators_(std::move(allocators)),
      code_(code),
      out_(out) {}

void LoadedFiles::map(AddressRange range, const Path& path, u64 offset, bool is_executable) {
    // A loader maps the whole file first, and then each segment over that.
    if (offset == 0) first_mapped_[path] = out_.flush();
    const std::shared_ptr<const File> file = path.is_absolute() ? open_if_possible(path) : nullptr;
    unread_.erase(range);
    if (file) unread_.assign(range, {file, offset - range.start.value});
    settled_ = {};
    if (file && is_executable && module_at(range.start) == no_id) load(path, range.start, offset);
}

void LoadedFiles::unmap(AddressRange range) {
    unread_.erase(range);
    std::erase_if(loaded_, [&](const auto& it) {
        Loading& loading = loadings_[it.second];
        const AddressRange extent = loading.module.extent;
        if (!range.contains(extent.start)) return false;
        loading.lifetime.until = out_.flush();
        loading.lifetime.end_op = static_cast<OpId>(code_.ops().size());
        for (auto at = entries_.lower_bound(extent.start);
             at != entries_.end() && extent.contains(at->first);)
            retired_.push_back(entries_.extract(at++));
        return true;
    });
}

void LoadedFiles::load(const Path& path, Address start, u64 offset) {
    const Program* program = nullptr;
    try {
        if (file_starts_with(path, "\177ELF")) program = &modules_.open(path);
    } catch (const Error&) {
        return;  // Its code is then in no known module, which the index warns of.
    }
    const std::optional<Address> linked =
        program != nullptr ? program->elf().code_address(offset) : std::nullopt;
    if (!linked || !first_mapped_.contains(path)) return;
    const LoadedFile file{program, start - *linked};
    const u32 id =
        modules_.add(file, file.extent().contains(entry_)        ? Module::Kind::program
                           : is_loader(path.filename().string()) ? Module::Kind::loader
                                                                 : Module::Kind::library);
    loaded_[id] = loadings_.size();
    loadings_.push_back(
        {modules_[id],
         {.from = first_mapped_[path], .first_op = static_cast<OpId>(code_.ops().size())},
         !has_started_});
    find_entries(file);
}

void LoadedFiles::find_entries(LoadedFile file) {
    for (const Allocator& allocator : allocators_in(file, named_allocators_))
        entries_[allocator.code.start].allocator = &allocators_.emplace_back(allocator);
    if (function_.empty()) return;
    for (const NamedRange& symbol : file.elf().function_symbols()) {
        if (!symbol_answers_to(symbol.name, function_)) continue;
        EntryPoint& entry = entries_[file.in_process(symbol.range.start)];
        (file.elf().is_resolver(symbol.range.start) ? entry.chooses_timed : entry.is_timed) = true;
        has_timed_function_ = true;
    }
}

void LoadedFiles::reveal_pages(AddressRange bytes) {
    const u64 last = (bytes.end().value - 1) / page_size;
    for (u64 page = bytes.start.value / page_size; page <= last; ++page) {
        settled_[page % settled_.size()] = page;
        const AddressRange range{{page * page_size}, page_size};
        std::optional<FileMapping> mapping;
        unread_.for_each_in(range, [&](AddressRange, const FileMapping& it) { mapping = it; });
        if (!mapping) continue;
        unread_.erase(range);
        revealed_bytes_ += page_size;
        const u64 offset = range.start.value + mapping->lead;
        if (revealed_bytes_ > most_revealed_bytes || offset > mapping->file->stamp().size) continue;
        // Past the file's end, the page holds zeros.
        std::string contents(page_size, '\0');
        std::ignore = mapping->file->read_at(offset, contents);
        out_.add(0, SetBytes{range.start, std::move(contents)});
    }
}

u32 LoadedFiles::module_at(Address pc) const {
    for (const auto& [id, loading] : loaded_)
        if (modules_[id].extent.contains(pc)) return id;
    return no_id;
}

u32 LoadedFiles::note_code_at(Address pc) {
    has_started_ |= pc == entry_;
    return module_at(pc);
}

const EntryPoint* LoadedFiles::entry_at(Address pc) const {
    const auto found = entries_.find(pc);
    return found == entries_.end() ? nullptr : &found->second;
}

std::string LoadedFiles::describe(Address pc) const {
    const u32 id = module_at(pc);
    if (id == no_id) return fmt::format("{:#x}", pc.value);
    const LoadedFile file = modules_.file(id);
    const NamedRange* function = file.elf().function_at(file.in_file(pc));
    return fmt::format("{} in {}",
                       function != nullptr ? plain_function_name(demangle(function->name))
                                           : fmt::format("{:#x}", file.in_file(pc).value),
                       modules_[id].name);
}

}  // namespace cycleprof
