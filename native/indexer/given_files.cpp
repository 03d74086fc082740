#include "indexer/given_files.h"

#include "base/error.h"
#include "base/text.h"
#include "indexer/locations.h"

namespace cycleprof {

NamedElf parse_elf_name(const std::string& text) {
    const size_t at = text.rfind('@');
    if (at == std::string::npos || is_there(text) || !is_there(text.substr(0, at))) return {text};
    // A process's map has its addresses with no "0x", and nobody writes one in decimal.
    const std::string_view typed = std::string_view(text).substr(at + 1);
    const std::optional<u64> address =
        parse_integer<u64>(typed.substr(typed.starts_with("0x") ? 2 : 0), 16);
    if (!address)
        fail("\"{}\" is no address. Write FILE@ADDRESS, such as libm.so.6@0x7ffff7e00000.",
             excerpt(typed));
    return {text.substr(0, at), Address{*address}};
}

GivenFiles::GivenFiles(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        const NamedElf named = parse_elf_name(name);
        auto program = std::make_unique<Program>(named.path);
        // GDB names the program itself, so its address can only come with a further ELF.
        if (!files_.empty() && named.address &&
            program->elf().identity() == files_.front().first->elf().identity()) {
            files_.front().second = named.address;
        } else {
            files_.emplace_back(std::move(program), named.address);
        }
    }
}

void GivenFiles::add_to(IndexRequest& request) const {
    if (files_.empty()) return;
    request.program = files_.front().first.get();
    request.program_address = files_.front().second;
    for (const auto& [program, address] : std::span(files_).subspan(1))
        request.other_files.push_back({program.get(), address});
}

std::vector<const Program*> GivenFiles::programs() const {
    std::vector<const Program*> all;
    all.reserve(files_.size());
    for (const auto& [program, address] : files_) all.push_back(program.get());
    return all;
}

}  // namespace cycleprof
