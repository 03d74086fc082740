/* The standard streams, and the list of open ones that exit flushes: picolibc has neither. */
#include <stdbool.h>
#include <stdio-bufio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "linux.h"

enum { buffer_size = 4096, standard_count = 3 };

struct Stream {
    struct __file_bufio buffered;
    struct Stream* next;
};

static int close_stream(FILE* file);
static int set_buffering(FILE* file, char* buffer, int mode, size_t size);

/* picolibc would send the start of its buffer again after a short write. */
static ssize_t write_all(int file, const void* bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(file, (const char*)bytes + done, size - done);
        if (count <= 0) return -1;
        done += (size_t)count;
    }
    return (ssize_t)size;
}

#define STREAM(number, buffer, used, access, buffering, following)                             \
    {                                                                                          \
        .buffered = {.xfile =                                                                  \
                         FDEV_SETUP_EXT(__bufio_put, __bufio_get, __bufio_flush, close_stream, \
                                        __bufio_seek, set_buffering, (access) | __SBUF),       \
                     .fd = (number),                                                           \
                     .bflags = (buffering),                                                    \
                     .buf = (buffer),                                                          \
                     .size = (used),                                                           \
                     .read = read,                                                             \
                     .write = write_all,                                                       \
                     .lseek = lseek,                                                           \
                     .close = close},                                                          \
        .next = (following)                                                                    \
    }

/* Output goes by lines wherever it leads, so that it shows during a long simulation. */
static char standard_buffers[standard_count][buffer_size];
static struct Stream standard_streams[standard_count] = {
    STREAM(STDIN_FILENO, standard_buffers[0], buffer_size, __SRD, 0, &standard_streams[1]),
    STREAM(STDOUT_FILENO, standard_buffers[1], buffer_size, __SWR, __BLBF, &standard_streams[2]),
    STREAM(STDERR_FILENO, standard_buffers[2], 1, __SWR, 0, NULL)};
static struct Stream* open_streams = standard_streams;

REPLACEABLE FILE* const stdin = (FILE*)&standard_streams[0];
REPLACEABLE FILE* const stdout = (FILE*)&standard_streams[1];
REPLACEABLE FILE* const stderr = (FILE*)&standard_streams[2];

REPLACEABLE FILE* fdopen(int number, const char* mode) {
    if (mode[0] != 'r' && mode[0] != 'w' && mode[0] != 'a') {
        errno = EINVAL;
        return NULL;
    }
    struct Stream* stream = malloc(sizeof *stream + buffer_size);
    if (stream == NULL) return NULL;
    int access = mode[0] == 'r' ? __SRD : __SWR;
    if (strchr(mode, '+') != NULL) access = __SRD | __SWR;
    *stream =
        (struct Stream)STREAM(number, (char*)(stream + 1), buffer_size, access, 0, open_streams);
    open_streams = stream;
    const off_t position = lseek(number, 0, mode[0] == 'a' ? SEEK_END : SEEK_CUR);
    if (position > 0) stream->buffered.pos = position;
    return (FILE*)stream;
}

static int close_stream(FILE* file) {
    struct Stream* stream = (struct Stream*)file;
    const bool is_flushed = __bufio_flush(file) == 0;
    const bool is_closed = close(stream->buffered.fd) == 0;
    if (file == stdin || file == stdout || file == stderr) {
        file->flags &= ~(__SRD | __SWR);
    } else {
        struct Stream** link = &open_streams;
        while (*link != stream) link = &(*link)->next;
        *link = stream->next;
        free(stream);
    }
    return is_flushed && is_closed ? 0 : EOF;
}

/* C lets a library keep its own buffer. */
static int set_buffering(FILE* file, char* buffer, int mode, size_t size) {
    (void)buffer;
    (void)size;
    struct __file_bufio* buffered = (struct __file_bufio*)file;
    if (mode != _IONBF && mode != _IOLBF && mode != _IOFBF) return fail_with(EINVAL);
    if (buffered->dir == __SWR) __bufio_flush(file);
    buffered->size = mode == _IONBF ? 1 : buffer_size;
    buffered->bflags = mode == _IOLBF ? __BLBF : 0;
    return 0;
}

REPLACEABLE int fflush(FILE* file) {
    if (file != NULL) return file->flush == NULL ? 0 : file->flush(file);
    int result = 0;
    for (struct Stream* stream = open_streams; stream != NULL; stream = stream->next)
        if (stream->buffered.dir == __SWR && __bufio_flush((FILE*)stream) != 0) result = EOF;
    return result;
}

/* After the program's own destructors, whose priorities start at 101. */
__attribute__((destructor(1))) static void flush_at_exit(void) { fflush(NULL); }
