// A Valgrind tool that streams all that a program does to `cycleprof record`. It is linked with
// Valgrind's core into a program of its own, which is under the GNU GPL as that core is.
#include "channel.h"
#include "environment.h"
#include "instrument.h"
#include "memory.h"
#include "threads.h"

static const HChar* ring_path;
static const HChar* full_path;
static const HChar* empty_path;
static Bool had_library_folder;
static Bool is_forked;

/// Valgrind would read each file's debug information, which we do not need. That takes time, and
/// it gives up on a program whose DWARF is newer than it is.
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allows_own_files, Int descriptor) {
    return 0;
}

static Bool read_option(const HChar* word) {
    return VG_STR_CLO(word, "--ring", ring_path) || VG_STR_CLO(word, "--full", full_path) ||
           VG_STR_CLO(word, "--empty", empty_path) ||
           VG_BOOL_CLO(word, "--had-valgrind-lib", had_library_folder);
}

static void print_usage(void) { VG_(printf)("    Use cycleprof record.\n"); }

static void start(ThreadId thread) {
    restore_environment(had_library_folder);
    speak_for(thread);
    send_image(thread);
}

/// Valgrind has no event for the program's start, but it first asks for a block then.
static IRSB* start_and_instrument(VgCallbackClosure* closure, IRSB* block,
                                  const VexGuestLayout* layout, const VexGuestExtents* extents,
                                  const VexArchInfo* host, IRType guest_word, IRType host_word) {
    static Bool has_started;
    if (!has_started) start(closure->tid);
    has_started = True;
    return instrument(block);
}

/// Valgrind would refuse a set-uid program, and this tool runs only 64-bit code.
static Bool can_follow_into(const HChar* path) {
    const Int file = VG_(fd_open)(path, VKI_O_RDONLY, 0);
    if (file < 0) return False;
    struct vg_stat status = {};
    HChar head[5] = {};
    VG_(fstat)(file, &status);
    VG_(read)(file, head, sizeof head);
    VG_(close)(file);
    return (status.mode & (VKI_S_ISUID | VKI_S_ISGID)) == 0 &&
           VG_(memcmp)(head, "\177ELF\1", sizeof head) != 0;
}

static void before_exec(const HChar* path) {
    if (is_forked || !VG_(am_is_valid_for_client)((Addr)path, 1, VKI_PROT_READ)) return;
    VG_(clo_trace_children) = *path == '\0' || can_follow_into(path);
    send_message(message_exec, NULL, 0, path, VG_(strnlen)(path, VKI_PATH_MAX));
    drain_channel();
}

static void before_system_call(ThreadId thread, UInt call, UWord* arguments, UInt count) {
    note_system_call(thread, call, arguments);
    // Valgrind says of every futex call that it wrote the word, though only one for a lock with
    // priorities does. By the time that a wait returns, another thread may be about to write it.
    const UWord futex_operation = arguments[1] & 0x7f;
    doubt_writes(thread, call == __NR_futex && futex_operation != VKI_FUTEX_LOCK_PI &&
                             futex_operation != VKI_FUTEX_UNLOCK_PI);
    if (call == __NR_execve || call == __NR_execveat)
        before_exec((const HChar*)arguments[call == __NR_execve ? 0 : 1]);
}

static void after_system_call(ThreadId thread, UInt call, UWord* arguments, UInt count,
                              SysRes result) {
    if (!sr_isError(result)) note_dropped_pages(call, arguments);
}

static void in_parent(ThreadId thread) { send_message(message_fork, NULL, 0, NULL, 0); }

static void in_child(ThreadId thread) {
    is_forked = True;
    VG_(clo_trace_children) = False;
    close_channel();
}

static void prepare(void) {
    enum { program_entry = 9 };  // AT_ENTRY
    keep_instructions_apart();
    open_channel(ring_path, full_path, empty_path);
    SEND(message_start, NULL, 0, auxiliary_value(program_entry));
    VG_(atfork)(NULL, in_parent, in_child);
}

static void finish(Int status) {
    send_message(message_end, NULL, 0, NULL, 0);
    flush_channel();
}

static void declare(void) {
    VG_(details_name)("cycleprof");
    VG_(details_version)(NULL);
    VG_(details_description)("the recorder of cycleprof");
    VG_(details_copyright_author)("Under the GNU GPL, as Valgrind is.");
    VG_(details_bug_reports_to)("the cycleprof project");
    VG_(details_avg_translation_sizeB)(500);
    VG_(basic_tool_funcs)(prepare, start_and_instrument, finish);
    VG_(needs_command_line_options)(read_option, print_usage, print_usage);
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    watch_memory();
    watch_threads();
}

VG_DETERMINE_INTERFACE_VERSION(declare)
