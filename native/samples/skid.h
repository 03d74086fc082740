#pragma once

#include <map>

#include "program/elf_file.h"

namespace cycleprof {

/// An interrupt lets the oldest instruction finish, and then names the next. This steps back.
class SkidCorrector {
public:
    /// The load, store or division that must have run just before `pc`; else `pc` itself. A jump's
    /// target may follow any of several, and a quick instruction is no likelier than its neighbour.
    Address culprit_before(const ElfFile& elf, Address pc);

private:
    using Steps = std::map<Address, Address>;

    std::map<const NamedRange*, Steps> by_function_;
};

}  // namespace cycleprof
