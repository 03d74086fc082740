// What our Valgrind tool, which is C, sends to cycleprof. The two are always of one build.
//
// The tool fills a ring of chunks in shared memory. It writes each full chunk's number and size to
// one pipe, and reads a byte from another for each chunk that it may fill again. A
// chunk of size 0 says that no more will come until all have been read.
//
// A chunk is a row of whole items, with no padding. Each starts with a 32-bit word:
//
//   word >= 256  A run of the block of code that has the number word / 256, of whose instructions
//                word % 256 were completed. The slots of all its instructions follow.
//   word < 256   A message of that kind. The 32-bit size of the rest follows, and then the numbers
//                that the kind has, of 64 bits each, and then its bytes.
#pragma once

enum StreamSize {
    stream_chunk_size = 512 * 1024,
    stream_chunk_count = 16,
    stream_first_block_word = 256,
    stream_integer_registers = 16,
    stream_vector_registers = 16,
    stream_vector_lanes = 4,
};

/// All but the first are about the thread that runs.
enum StreamMessage {
    message_switch,     ///< Thread. It runs from now on.
    message_start,      ///< The program's entry. It comes first, and again after each `exec`.
    message_code,       ///< The next block; the first has the number 1. See `StreamSlot`.
    message_registers,  ///< PC, the integer registers in DWARF's order, each vector's lanes.
    message_create,     ///< The new thread.
    message_exit,       ///< The word that the kernel will clear, or 0; bytes: the code at the PC.
    message_signal,     ///< Its number. A handler is about to run.
    message_write,      ///< Address; bytes: what the system has put there.
    message_zero,       ///< Address, size.
    message_unmap,      ///< Address, size. Also of memory whose contents cannot be told.
    message_map_file,   ///< Address, size, offset, whether it is executable; bytes: the path.
    message_fork,
    message_exec,  ///< Bytes: the path. It may fail, and the program then goes on.
    message_end,
};

/// In a message, each instruction is its PC, a byte for its length and one for the count of its
/// slots, its own bytes, and for each slot three bytes: the kind, the size and the register.
enum StreamSlot {
    slot_load,     ///< Address, which is 0 if there was no access; and the data.
    slot_store,    ///< Likewise.
    slot_atomic,   ///< Address, the data before, the data after.
    slot_integer,  ///< The register's new contents.
    slot_vector,   ///< Likewise, as far as the size goes.
};
