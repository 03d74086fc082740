#pragma once

#include <vector>

#include "analysis/modules/place_modules.h"

namespace cycleprof {

/// The ops that queries see: each in its module, and each once however many threads ran it.
struct ModuleOps {
    std::vector<StaticOp> ops;
    std::vector<OpId> numbers;  ///< Of the reader's ops among those; empty if each keeps its own.
};

/// Decodes the ops that the trace does not describe. Code that is in no file gets a module of its
/// own in `layout`. Nothing if the reader's ops will do as they are.
std::optional<ModuleOps> put_into_modules(const Records& records, ModuleLayout& layout);

/// Keeps one of the ops that are alike in all.
ModuleOps without_repeats(std::span<const StaticOp> ops);

}  // namespace cycleprof
