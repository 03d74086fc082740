/* Reading, writing and seeking, where picolibc 1.8 lacks a function, gets one wrong, or would fill
   a profile by moving one byte at a time. */
#include <stdio-bufio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "linux.h"

/* Null unless `file` has a buffer that now goes in this direction. */
static struct __file_bufio* buffer_of(FILE* file, int direction) {
    struct __file_bufio* buffered = (struct __file_bufio*)file;
    return (file->flags & __SBUF) && buffered->dir == direction ? buffered : NULL;
}

static size_t least(size_t one, size_t other) { return one < other ? one : other; }

/* The byte that getc takes fills the buffer, and the rest is copied from there. */
REPLACEABLE size_t fread(void* into, size_t size, size_t count, FILE* file) {
    char* bytes = into;
    size_t done = 0;
    for (int byte = 0; done < size * count && (byte = getc(file)) != EOF;) {
        bytes[done++] = (char)byte;
        struct __file_bufio* buffered = buffer_of(file, __SRD);
        if (buffered == NULL) continue;
        const size_t more = least(size * count - done, (size_t)(buffered->len - buffered->off));
        memcpy(bytes + done, buffered->buf + buffered->off, more);
        buffered->off += (int)more;
        done += more;
    }
    return done == 0 ? 0 : done / size;
}

REPLACEABLE size_t fwrite(const void* from, size_t size, size_t count, FILE* file) {
    const char* bytes = from;
    size_t done = 0;
    while (done < size * count && putc(bytes[done], file) != EOF) {
        ++done;
        struct __file_bufio* buffered = buffer_of(file, __SWR);
        if (buffered == NULL || (buffered->bflags & __BLBF)) continue;
        const size_t more =
            least(size * count - done, (size_t)(buffered->size - buffered->len - 1));
        memcpy(buffered->buf + buffered->len, bytes + done, more);
        buffered->len += (int)more;
        done += more;
    }
    if (done < size * count) file->flags |= __SERR;
    return done == 0 ? 0 : done / size;
}

/* picolibc's drops a last line that has no newline. */
REPLACEABLE char* fgets(char* line, int size, FILE* file) {
    int length = 0;
    for (int byte = 0; length < size - 1 && byte != '\n' && (byte = getc(file)) != EOF;)
        line[length++] = (char)byte;
    if (length == 0 && size != 1) return NULL;
    line[length] = '\0';
    return line;
}

REPLACEABLE ssize_t getdelim(char** line, size_t* room, int delimiter, FILE* file) {
    size_t length = 0;
    if (*line == NULL) *room = 0;
    for (int byte = EOF; byte != (unsigned char)delimiter && (byte = getc(file)) != EOF;) {
        if (length + 2 > *room) {
            char* larger = realloc(*line, 2 * length + 120);
            if (larger == NULL) return -1;
            *line = larger;
            *room = 2 * length + 120;
        }
        (*line)[length++] = (char)byte;
        (*line)[length] = '\0';
    }
    return length == 0 ? -1 : (ssize_t)length;
}

REPLACEABLE ssize_t getline(char** line, size_t* room, FILE* file) {
    return getdelim(line, room, '\n', file);
}

/* picolibc's forget the character that ungetc or scanf has put back. */
static off_t seek(FILE* file, off_t offset, int whence) {
    if (!(file->flags & __SEXT) || ((struct __file_ext*)file)->seek == NULL)
        return fail_with(ESPIPE);
    return ((struct __file_ext*)file)->seek(file, offset, whence);
}

REPLACEABLE off_t ftello(FILE* file) {
    const off_t position = seek(file, 0, SEEK_CUR);
    return position > 0 && file->unget != 0 ? position - 1 : position;
}

REPLACEABLE int fseeko(FILE* file, off_t offset, int whence) {
    if (seek(file, whence == SEEK_CUR && file->unget != 0 ? offset - 1 : offset, whence) < 0)
        return -1;
    file->unget = 0;
    file->flags &= ~__SEOF;
    return 0;
}

REPLACEABLE long ftell(FILE* file) { return ftello(file); }
REPLACEABLE int fseek(FILE* file, long offset, int whence) { return fseeko(file, offset, whence); }
REPLACEABLE int fgetpos(FILE* file, fpos_t* at) { return (*at = ftello(file)) < 0 ? -1 : 0; }
REPLACEABLE int fsetpos(FILE* file, fpos_t* at) { return fseeko(file, *at, SEEK_SET); }
