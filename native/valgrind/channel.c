#include "channel.h"

UChar* channel_cursor;
UChar* channel_limit;

static UChar* chunks;
static UInt chunk_number;
static UInt chunks_lent;
static Int full_pipe = -1;
static Int empty_pipe = -1;
static ThreadId speaker = VG_INVALID_THREADID;

static Int open_or_exit(const HChar* path, Int access) {
    const Int descriptor = path == NULL ? -1 : VG_(fd_open)(path, access, 0);
    if (descriptor >= 0) return VG_(safe_fd)(descriptor);
    VG_(umsg)("The recorder cannot reach cycleprof through /proc.\n");
    VG_(exit)(1);
}

static UChar* chunk_start(void) { return chunks + (SizeT)chunk_number * stream_chunk_size; }

static void start_chunk(void) {
    channel_cursor = chunk_start();
    channel_limit = channel_cursor + stream_chunk_size - longest_item;
}

void open_channel(const HChar* ring, const HChar* full, const HChar* empty) {
    const Int memory = open_or_exit(ring, VKI_O_RDWR);
    const SysRes mapped = VG_(am_shared_mmap_file_float_valgrind)(
        (SizeT)stream_chunk_count * stream_chunk_size, VKI_PROT_READ | VKI_PROT_WRITE, memory, 0);
    tl_assert(!sr_isError(mapped));
    VG_(close)(memory);
    chunks = (UChar*)sr_Res(mapped);
    full_pipe = open_or_exit(full, VKI_O_WRONLY);
    empty_pipe = open_or_exit(empty, VKI_O_RDONLY);
    start_chunk();
}

void close_channel(void) {
    static UChar nowhere[stream_chunk_size];
    if (full_pipe < 0) return;
    VG_(close)(full_pipe);
    VG_(close)(empty_pipe);
    full_pipe = empty_pipe = -1;
    chunks = nowhere;
    chunk_number = chunks_lent = 0;
    start_chunk();
}

static void wait_until_lent(UInt most) {
    while (chunks_lent > most) {
        UChar returned[stream_chunk_count];
        const Int count = VG_(read)(empty_pipe, returned, sizeof returned);
        if (count > 0) {
            chunks_lent -= count;
        } else if (count != -VKI_EINTR) {
            close_channel();
        }
    }
}

void send_chunk(void) {
    const UInt note[] = {chunk_number, channel_cursor - chunk_start()};
    if (full_pipe >= 0 && VG_(write)(full_pipe, note, sizeof note) == sizeof note) {
        ++chunks_lent;
        chunk_number = (chunk_number + 1) % stream_chunk_count;
        wait_until_lent(stream_chunk_count - 1);
    } else {
        close_channel();
    }
    start_chunk();
}

void flush_channel(void) {
    if (channel_cursor != chunk_start()) send_chunk();
    send_chunk();
}

void drain_channel(void) {
    flush_channel();
    wait_until_lent(0);
}

static void put(const void* bytes, SizeT size) {
    VG_(memcpy)(channel_cursor, bytes, size);
    channel_cursor += size;
}

void send_message(enum StreamMessage kind, const ULong* numbers, UInt count, const void* bytes,
                  UInt size) {
    const UInt head[] = {kind, count * sizeof(ULong) + size};
    tl_assert(sizeof head + head[1] <= longest_item);
    if (channel_cursor > channel_limit) send_chunk();
    put(head, sizeof head);
    put(numbers, count * sizeof(ULong));
    put(bytes, size);
}

void speak_for(ThreadId thread) {
    if (thread == speaker || thread == VG_INVALID_THREADID) return;
    speaker = thread;
    SEND(message_switch, NULL, 0, thread);
}
