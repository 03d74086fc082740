#include "threads.h"

#include "channel.h"
#include "instrument.h"

// Valgrind runs one thread at a time, for 100,000 blocks. cycleprof lays the turns side by side as
// far as they do not depend on each other. So turns are shorter here, and shortest for a thread
// that synchronises: one that took a lock many times in one turn would seem to hold it throughout.
enum { shortest_turn = 128, longest_turn = 2048 };

static struct Thread {
    Bool has_new_registers;
    Addr cleared_at_exit;
    Addr cleared_at_childs_exit;
    UInt turn;  ///< In blocks.
}* threads;
static UInt living;
static ThreadId last_to_run = VG_INVALID_THREADID;

static void read_state(ThreadId thread, void* into, Int offset, SizeT size) {
    VG_(get_shadow_regs_area)(thread, into, 0, offset, size);
}

static void send_registers(ThreadId thread) {
    ULong integers[stream_integer_registers];
    ULong all[1 + stream_integer_registers + stream_vector_registers * stream_vector_lanes];
    ULong* const vectors = all + 1 + stream_integer_registers;
    all[0] = VG_(get_IP)(thread);
    read_state(thread, integers, GUEST(guest_RAX), sizeof integers);
    for (UInt at = 0; at < stream_integer_registers; ++at)
        all[1 + dwarf_numbers[at]] = integers[at];
    read_state(thread, vectors, GUEST(guest_YMM0), (Addr)(all + COUNT_OF(all)) - (Addr)vectors);
    speak_for(thread);
    send_message(message_registers, all, COUNT_OF(all), NULL, 0);
}

static void shorten_turn(ThreadId thread) {
    if (thread != last_to_run || has_run_an_atomic) {
        UInt* const turn = &threads[last_to_run].turn;
        *turn = has_run_an_atomic ? shortest_turn : VG_MIN(*turn * 2, longest_turn);
        has_run_an_atomic = False;
    }
    UInt left = 0;
    read_state(thread, &left, GUEST(host_EvC_COUNTER), sizeof left);
    // Turns of one length could keep step with a loop, and always end within its lock.
    static UInt seed;
    const UInt most = threads[thread].turn + VG_(random)(&seed) / 65536 % shortest_turn;
    left = VG_MIN(left, most);
    VG_(set_shadow_regs_area)(thread, 0, GUEST(host_EvC_COUNTER), sizeof left, (const UChar*)&left);
}

static void on_run(ThreadId thread, ULong blocks_run) {
    speak_for(thread);
    if (threads[thread].has_new_registers) send_registers(thread);
    threads[thread].has_new_registers = False;
    if (living > 1) shorten_turn(thread);
    last_to_run = thread;
}

static void on_create(ThreadId parent, ThreadId child) {
    if (threads == NULL) threads = VG_(calloc)("threads", VG_N_THREADS, sizeof *threads);
    ++living;
    threads[child] = (struct Thread){.has_new_registers = True,
                                     .cleared_at_exit = threads[parent].cleared_at_childs_exit,
                                     .turn = shortest_turn};
    if (parent == VG_INVALID_THREADID) return;
    speak_for(parent);
    SEND(message_create, NULL, 0, child);
}

static void on_exit(ThreadId thread) {
    --living;
    send_registers(thread);
    const Addr pc = VG_(get_IP)(thread);
    UInt size = VG_MAX_INSTR_SZB;
    while (size > 0 && !VG_(am_is_valid_for_client)(pc, size, VKI_PROT_READ)) --size;
    SEND(message_exit, (const void*)pc, size, threads[thread].cleared_at_exit);
}

static void on_signal(ThreadId thread, Int number, Bool has_own_stack) {
    send_registers(thread);
    SEND(message_signal, NULL, 0, number);
    threads[thread].has_new_registers = True;
}

static void on_new_register(CorePart part, ThreadId thread, PtrdiffT offset, SizeT size) {
    threads[thread].has_new_registers = True;
}

void note_system_call(ThreadId thread, UInt call, const UWord* arguments) {
    struct Thread* const it = &threads[thread];
    it->has_new_registers = True;
    if (call == __NR_set_tid_address) it->cleared_at_exit = arguments[0];
    if (call == __NR_clone)
        it->cleared_at_childs_exit = arguments[0] & VKI_CLONE_CHILD_CLEARTID ? arguments[3] : 0;
}

void watch_threads(void) {
    VG_(track_start_client_code)(on_run);
    VG_(track_pre_thread_ll_create)(on_create);
    VG_(track_pre_thread_ll_exit)(on_exit);
    VG_(track_pre_deliver_signal)(on_signal);
    VG_(track_post_reg_write)(on_new_register);
}
