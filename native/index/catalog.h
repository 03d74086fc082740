// The names behind the trace's addresses, as an index stores them: source lines, functions and
// objects. Entries refer to each other by position, or hold `no_id`.
#pragma once

#include "base/types.h"

namespace cycleprof {

/// A piece of the `texts` section.
struct Text {
    u32 offset = 0;
    u32 size = 0;
};

struct SourceFile {
    Text path;       ///< As the debug information has it.
    Text full_path;  ///< With the compilation's directory, so that namesakes differ.
    u32 is_system_header = 0;
};

/// A function as the source has it, with all its inlined copies, clones and split-off parts.
struct Routine {
    Text name;
    Text linkage_name;
    u32 file = no_id;  ///< Where it is defined, if the debug information tells.
    u32 line = 0;
};

/// One copy of a source line: each inlining or instantiation has places of its own.
struct Place {
    u32 file = no_id;
    u32 line = 0;
    Text function;
    /// The place that this one is inlined into. It comes earlier in the table.
    u32 caller = no_id;
    u32 routine = no_id;
    /// The first place of the same inlined call or compiled function, which stands for that.
    u32 copy = no_id;
    u32 columns = 0;  ///< A bit for each column that has code, modulo 32.
};

/// A function as the symbol table has it, with all that is inlined into it.
struct Function {
    /// GCC splits off a function's unlikely blocks, and the part of it that it does not inline.
    /// A stub only leads a call to its function: an entry of a PLT, or the loader's code behind it.
    /// A `body` is that of an OpenMP construct, which the runtime calls on each thread.
    enum class Kind : u16 { whole, cold, part, stub, body };

    Address start;
    u64 size = 0;
    Text name;
    Text symbol;
    u32 routine = 0;
    Kind kind = Kind::whole;
    u16 module = 0;
};

struct OpOrigin {
    u32 place = no_id;
    u32 function = no_id;
};

using ObjectId = u32;

enum class ObjectKind : u16 {
    global,
    heap,       ///< All blocks of one allocation site.
    stack,      ///< One variable in all calls of its function.
    frame,      ///< What no variable accounts for in one function's frames.
    allocator,  ///< The allocator's own accesses to the heap.
    region,     ///< A section, or the stack or heap where no object is known.
    unknown,
    per_thread,  ///< A thread-local variable, with the copies of all threads.
    range,       ///< Named by the user; never stored.
};

struct Object {
    ObjectKind kind = ObjectKind::unknown;
    u16 module = 0;  ///< That `address` is in.
    u32 address_space = 0;
    Text name;
    Text function;  ///< That declares a stack variable or allocates a heap block.
    Text variable;  ///< The plain name of the variable that is, or that receives, the object.
    Text file;      ///< That declares a global.
    Text layout;    ///< JSON of a `Layout`; of one element for the heap. Empty if unknown.
    /// Of a global or a section, its address. Else a PC at which `variable` is in scope.
    Address address;
    u64 size = 0;  ///< Of the heap, the largest block's. 0 if unknown.
    u64 blocks = 0;
    u64 allocated_bytes = 0;
    Address last_block;
    u32 site = no_id;        ///< The place that a heap object is named for.
    u32 inner_site = no_id;  ///< The call of the allocator itself, or of a library that calls it.
    u64 fetched_bytes = 0;   ///< By the fills of its accesses.
    u64 used_bytes = 0;      ///< Of those, the ones touched before their line left the cache.
};

}  // namespace cycleprof
