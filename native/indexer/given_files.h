#pragma once

#include <memory>
#include <string>
#include <vector>

#include "indexer/indexer.h"

namespace cycleprof {

/// The ELFs that the user has named, opened.
class GivenFiles {
public:
    /// Each is FILE or FILE@ADDRESS, and the first is the program.
    explicit GivenFiles(const std::vector<std::string>& names);

    /// It must not outlive them.
    void add_to(IndexRequest& request) const;
    [[nodiscard]] std::vector<const Program*> programs() const;

private:
    std::vector<std::pair<std::unique_ptr<Program>, std::optional<Address>>> files_;
};

/// Splits FILE@ADDRESS, unless there is a file of that whole name.
NamedElf parse_elf_name(const std::string& text);

}  // namespace cycleprof
