// The names of the code that only a dynamically linked program has: the stubs that lead its calls
// into libraries, and the functions of a library that has been stripped.
#pragma once

#include <vector>

#include "analysis/catalog_builder.h"
#include "analysis/step.h"

namespace cycleprof {

/// Adds a trace's ops to the catalog, and follows its calls through stubs to learn which code
/// they reach. That tells the version of `memcpy` that ran, though a stripped library has no name
/// for it.
class LinkedCode {
public:
    LinkedCode(std::span<const StaticOp> ops, size_t thread_count, ModuleMap& modules,
               CatalogBuilder& catalog);

    /// Takes every record, before any pass that uses its function's name.
    void take(const Step& step) {
        if (has_stubs_) follow(step);
    }

private:
    /// One thread's call on its way through stubs.
    struct Passage {
        u32 stub = no_id;  ///< The function of the entry that it began at.
        u32 depth = 0;     ///< Of the calls that the loader has made meanwhile.
        OpId last = no_id;
    };

    void name_nameless(OpId op, const std::vector<NamedRange>& entries);
    void follow(const Step& step);
    void arrive(u32 stub, OpId op);
    [[nodiscard]] bool has_no_name(u32 function) const;

    std::span<const StaticOp> ops_;
    ModuleMap& modules_;
    CatalogBuilder& catalog_;
    bool has_stubs_ = false;
    std::vector<Passage> passages_;
    IntegerMap<bool> arrivals_;
};

}  // namespace cycleprof
