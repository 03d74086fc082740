#include "memory.h"

#include <pub_tool_aspacehl.h>

#include "channel.h"

static Bool* is_doubted;  ///< By thread.

static Bool is_readable(Addr start, SizeT size) {
    return VG_(am_is_valid_for_client)(start, size, VKI_PROT_READ);
}

static void send_contents(Addr start, SizeT size) {
    for (SizeT done = 0; done < size;) {
        const SizeT piece = VG_MIN(size - done, longest_item / 2);
        if (is_readable(start + done, piece))
            SEND(message_write, (const void*)(start + done), piece, start + done);
        done += piece;
    }
}

/// Of whole pages that cycleprof takes to hold zeros.
static void send_pages_in_use(Addr start, SizeT size) {
    for (Addr page = start; page < start + size; page += VKI_PAGE_SIZE) {
        if (!is_readable(page, VKI_PAGE_SIZE)) continue;
        const ULong* word = (const ULong*)page;
        while ((Addr)word != page + VKI_PAGE_SIZE && *word == 0) ++word;
        if ((Addr)word != page + VKI_PAGE_SIZE) send_contents(page, VKI_PAGE_SIZE);
    }
}

/// Of pages that hold what they did when they were mapped.
static void send_mapping(Addr start, SizeT size) {
    speak_for(VG_(get_running_tid)());
    for (const Addr end = start + size; start < end;) {
        const NSegment* const segment = VG_(am_find_nsegment)(start);
        if (segment == NULL) return;
        const SizeT part = VG_MIN(end, segment->end + 1) - start;
        const HChar* const path = VG_(am_get_filename)(segment);
        if (segment->kind == SkAnonC || (path != NULL && VG_(strcmp)(path, "/dev/zero") == 0)) {
            SEND(message_zero, NULL, 0, start, part);
        } else if (segment->kind == SkFileC && path != NULL) {
            SEND(message_map_file, path, VG_(strlen)(path), start, part,
                 segment->offset + (start - segment->start), segment->hasX);
        } else {
            SEND(message_unmap, NULL, 0, start, part);
        }
        start += part;
    }
}

static void on_map(Addr start, SizeT size, Bool reads, Bool writes, Bool runs, ULong symbols) {
    send_mapping(start, size);
}

static void on_unmap(Addr start, SizeT size) {
    speak_for(VG_(get_running_tid)());
    SEND(message_unmap, NULL, 0, start, size);
}

static void on_move(Addr from, Addr to, SizeT size) {
    send_mapping(to, size);
    send_pages_in_use(to, size);
}

static void on_break(Addr start, SizeT size, ThreadId thread) {
    speak_for(thread);
    SEND(message_zero, NULL, 0, start, size);
}

static void on_write(CorePart part, ThreadId thread, Addr start, SizeT size) {
    if (part == Vg_CoreSysCall && is_doubted[thread]) return;
    speak_for(thread);
    send_contents(start, size);
}

void doubt_writes(ThreadId thread, Bool doubts) {
    if (is_doubted == NULL) is_doubted = VG_(calloc)("doubted", VG_N_THREADS, sizeof(Bool));
    is_doubted[thread] = doubts;
}

void note_dropped_pages(UInt call, const UWord* arguments) {
    enum { drop_now = 4 };  // MADV_DONTNEED
    if (call == __NR_madvise && arguments[2] == drop_now)
        send_mapping(arguments[0], VG_PGROUNDUP(arguments[1]));
}

void send_image(ThreadId thread) {
    // The stack grows with no word to a tool.
    const SizeT room = VG_(thread_get_stack_size)(thread);
    SEND(message_zero, NULL, 0, VG_(thread_get_stack_max)(thread) + 1 - room, room);

    Int count = 0;
    Addr* const starts = VG_(get_segment_starts)(SkFileC | SkAnonC, &count);
    for (Int at = 0; at < count; ++at) {
        const NSegment segment = *VG_(am_find_nsegment)(starts[at]);
        const SizeT size = segment.end + 1 - segment.start;
        send_mapping(segment.start, size);
        if (segment.kind == SkAnonC && VG_(get_SP)(thread) - segment.start < size) {
            send_pages_in_use(segment.start, size);
        } else if (segment.kind == SkFileC && segment.hasW) {
            // The loader has cleared the end of the last page.
            send_contents(segment.end + 1 - VKI_PAGE_SIZE, VKI_PAGE_SIZE);
        }
    }
    VG_(free)(starts);
}

void watch_memory(void) {
    VG_(track_new_mem_mmap)(on_map);
    VG_(track_die_mem_munmap)(on_unmap);
    VG_(track_copy_mem_remap)(on_move);
    VG_(track_new_mem_brk)(on_break);
    VG_(track_post_mem_write)(on_write);
}
