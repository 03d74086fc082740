#include "environment.h"

static HChar** find_variable(const HChar* start) {
    for (HChar** entry = VG_(client_envp); *entry != NULL; ++entry)
        if (VG_(strncmp)(*entry, start, VG_(strlen)(start)) == 0) return entry;
    return NULL;
}

/// Returns the last entry if there is none with this key.
static UWord* find_auxiliary(UWord key) {
    UWord* entry = VG_(client_auxv);
    while (entry[0] != 0 && entry[0] != key) entry += 2;
    return entry;
}

UWord auxiliary_value(UWord key) { return find_auxiliary(key)[1]; }

/// The auxiliary vector is found by its place just after the environment, so it moves too.
static void remove_variable(HChar** entry) {
    const UWord* const end = find_auxiliary(0) + 2;
    VG_(memmove)((void*)entry, (const void*)(entry + 1), (Addr)end - (Addr)(entry + 1));
    --VG_(client_auxv);
}

void restore_environment(Bool had_library_folder) {
    HChar** const folder = find_variable("VALGRIND_LIB=");
    if (folder != NULL && !had_library_folder) remove_variable(folder);

    HChar** const preload = find_variable("LD_PRELOAD=");
    if (preload == NULL) return;
    HChar* const value = VG_(strchr)(*preload, '=') + 1;
    const HChar* const users = VG_(strchr)(value, ':');
    if (users == NULL) return remove_variable(preload);
    VG_(memmove)(value, users + 1, VG_(strlen)(users));
}
