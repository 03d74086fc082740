/* POSIX's calls on files, between picolibc's constants and structures and Linux's. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "linux.h"

enum { working_folder = -100, remove_folder = 0x200 };

struct LinuxStat {
    uint64_t device, inode;
    uint32_t mode, links, user, group;
    uint64_t special_device, unused;
    int64_t size;
    int32_t block_size;
    int64_t blocks;
    struct timespec accessed, modified, changed;
    uint64_t reserved;
};

static long checked(long result) {
    if (result >= 0) return result;
    switch (-result) {
        case 36: return fail_with(ENAMETOOLONG);
        case 38: return fail_with(ENOSYS);
        case 39: return fail_with(ENOTEMPTY);
        case 40: return fail_with(ELOOP);
        case 122: return fail_with(EDQUOT);
        /* The two number their errors alike up to ERANGE. */
        default: return fail_with(-result <= ERANGE ? (int)-result : EIO);
    }
}

static int call_on_path(enum SystemCall call, const char* path, long second, long third) {
    return (int)checked(call_linux(call, working_folder, (long)path, second, third));
}

REPLACEABLE int open(const char* path, int flags, ...) {
    long wanted = flags & O_ACCMODE;
    if (flags & O_CREAT) wanted |= 0x40;
    if (flags & O_EXCL) wanted |= 0x80;
    if (flags & O_TRUNC) wanted |= 0x200;
    if (flags & O_APPEND) wanted |= 0x400;
    if (flags & O_DIRECTORY) wanted |= 0x10000;
    va_list rest;
    va_start(rest, flags);
    const int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return call_on_path(linux_openat, path, wanted, mode);
}

REPLACEABLE int creat(const char* path, mode_t mode) {
    return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

REPLACEABLE int close(int file) { return (int)checked(call_linux(linux_close, file, 0, 0, 0)); }

REPLACEABLE ssize_t read(int file, void* into, size_t size) {
    return checked(call_linux(linux_read, file, (long)into, (long)size, 0));
}

REPLACEABLE ssize_t write(int file, const void* bytes, size_t size) {
    return checked(call_linux(linux_write, file, (long)bytes, (long)size, 0));
}

REPLACEABLE off_t lseek(int file, off_t offset, int whence) {
    return checked(call_linux(linux_lseek, file, offset, whence, 0));
}

REPLACEABLE int ftruncate(int file, off_t size) {
    return (int)checked(call_linux(linux_ftruncate, file, size, 0, 0));
}

/* A profile should not depend on where the output goes. */
REPLACEABLE int isatty(int file) {
    errno = file < 0 ? EBADF : ENOTTY;
    return 0;
}

static int convert_status(long result, const struct LinuxStat* from, struct stat* to) {
    if (result < 0) return -1;
    *to = (struct stat){.st_dev = (dev_t)from->device,
                        .st_ino = (ino_t)from->inode,
                        .st_mode = from->mode,
                        .st_nlink = (nlink_t)from->links,
                        .st_uid = (uid_t)from->user,
                        .st_gid = (gid_t)from->group,
                        .st_size = from->size,
                        .st_atim = from->accessed,
                        .st_mtim = from->modified,
                        .st_ctim = from->changed,
                        .st_blksize = from->block_size,
                        .st_blocks = from->blocks};
    return 0;
}

REPLACEABLE int fstat(int file, struct stat* status) {
    struct LinuxStat found;
    return convert_status(checked(call_linux(linux_fstat, file, (long)&found, 0, 0)), &found,
                          status);
}

REPLACEABLE int stat(const char* path, struct stat* status) {
    struct LinuxStat found;
    return convert_status(call_on_path(linux_fstatat, path, (long)&found, 0), &found, status);
}

REPLACEABLE int access(const char* path, int mode) {
    return call_on_path(linux_faccessat, path, mode, 0);
}

REPLACEABLE int unlink(const char* path) { return call_on_path(linux_unlinkat, path, 0, 0); }

/* gem5 has only the older call, and QEMU only the newer. */
REPLACEABLE int rename(const char* from, const char* to) {
    const int result = call_on_path(linux_renameat, from, working_folder, (long)to);
    if (result == 0 || errno != ENOSYS) return result;
    return call_on_path(linux_renameat2, from, working_folder, (long)to);
}

REPLACEABLE int mkdir(const char* path, mode_t mode) {
    return call_on_path(linux_mkdirat, path, mode, 0);
}

REPLACEABLE int rmdir(const char* path) {
    return call_on_path(linux_unlinkat, path, remove_folder, 0);
}

REPLACEABLE int chdir(const char* path) {
    return (int)checked(call_linux(linux_chdir, (long)path, 0, 0, 0));
}

REPLACEABLE char* getcwd(char* into, size_t size) {
    return checked(call_linux(linux_getcwd, (long)into, (long)size, 0, 0)) < 0 ? NULL : into;
}
