/*
 * The per-user cache of compiled code, in $XDG_CACHE_HOME/cruller. CRULLER_CACHE=0 turns it off.
 *
 * An entry is a file named by its key, with a versioned and checksummed header, written aside and
 * renamed into place. Readers therefore see a whole entry or none, and whatever goes wrong (a
 * damaged file, a full disk, a read-only home) is a miss. Entries are spread over buckets, and a
 * store trims its own bucket, least recently used first, which bounds the cache with no lock.
 * Folders that another user owns or may write to are not used. Every function is thread-safe.
 */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define DISK_CACHE_MAGIC 0x0148434143555243ull /* "CRUCACH" and the format's version */
#define DISK_CACHE_BUCKETS 64
#define DISK_CACHE_BUCKET_BYTES (16 << 20)
#define DISK_CACHE_BUCKET_ENTRIES 256
#define DISK_CACHE_LARGEST_ENTRY (DISK_CACHE_BUCKET_BYTES / 4 * 3)
#define DISK_CACHE_NAME_SIZE 64
#define DISK_CACHE_TOUCH_SECONDS 600

/* Start from zero and add everything that affects the entry, its producer's identity included. */
typedef XXH128_hash_t disk_cache_key;

struct disk_cache_header {
    uint64_t magic;
    disk_cache_key key;
    uint64_t checksum;
};

static inline void disk_cache_key_add(disk_cache_key *key, const void *bytes, size_t size)
{
    XXH128_hash_t both[2] = {*key, XXH3_128bits(bytes, size)};
    *key = XXH3_128bits(both, sizeof both);
}

/* Adds the identity of a program file, which changes when it is rebuilt or upgraded. */
static inline void disk_cache_key_add_file(disk_cache_key *key, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return;
    int64_t identity[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    disk_cache_key_add(key, identity, sizeof identity);
}

static inline bool disk_cache_enabled(void)
{
    const char *setting = secure_getenv("CRULLER_CACHE");
    return !setting || strcmp(setting, "0") != 0;
}

/* Opens the folder `name` in `parent`, and closes `parent`. */
static inline int disk_cache_descend(int parent, const char *name, bool create)
{
    if (parent < 0)
        return -1;
    if (create)
        mkdirat(parent, name, 0700);
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    close(parent);
    return folder;
}

static inline int disk_cache_open_bucket(disk_cache_key key, bool create)
{
    const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    int folder = -1;
    if (!disk_cache_enabled())
        return -1;
    if (base && base[0] == '/') {
        if (create)
            mkdir(base, 0700);
        folder = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
    } else if (home && home[0] == '/') {
        folder = disk_cache_descend(open(home, O_PATH | O_DIRECTORY | O_CLOEXEC), ".cache", create);
    }
    folder = disk_cache_descend(folder, "cruller", create);

    struct stat status;
    if (folder >= 0 && (fstat(folder, &status) < 0 || status.st_uid != geteuid() ||
                        (status.st_mode & (S_IWGRP | S_IWOTH)))) {
        close(folder);
        return -1;
    }
    char bucket[8];
    snprintf(bucket, sizeof bucket, "%02x", (unsigned)(key.low64 % DISK_CACHE_BUCKETS));
    return disk_cache_descend(folder, bucket, create);
}

static inline void disk_cache_name(disk_cache_key key, char name[DISK_CACHE_NAME_SIZE])
{
    snprintf(name, DISK_CACHE_NAME_SIZE, "%016" PRIx64 "%016" PRIx64, key.high64, key.low64);
}

static inline void *disk_cache_read(int file, disk_cache_key key, size_t *size)
{
    struct disk_cache_header header;
    struct stat status;
    if (fstat(file, &status) < 0 || status.st_size < (off_t)sizeof header ||
        status.st_size > DISK_CACHE_LARGEST_ENTRY)
        return NULL;
    size_t length = (size_t)status.st_size - sizeof header;
    void *bytes = malloc(length + 1);
    struct iovec parts[] = {{&header, sizeof header}, {bytes, length}};
    if (!bytes || readv(file, parts, 2) != status.st_size || header.magic != DISK_CACHE_MAGIC ||
        !XXH128_isEqual(header.key, key) || header.checksum != XXH3_64bits(bytes, length)) {
        free(bytes);
        return NULL;
    }
    if (time(NULL) - status.st_mtime > DISK_CACHE_TOUCH_SECONDS)
        futimens(file, NULL);
    *size = length;
    return bytes;
}

/* The entry's bytes, which the caller frees, or NULL. */
static inline void *disk_cache_load(disk_cache_key key, size_t *size)
{
    int bucket = disk_cache_open_bucket(key, false);
    if (bucket < 0)
        return NULL;
    char name[DISK_CACHE_NAME_SIZE];
    disk_cache_name(key, name);
    int file = openat(bucket, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(bucket);
    if (file < 0)
        return NULL;
    void *bytes = disk_cache_read(file, key, size);
    close(file);
    return bytes;
}

struct disk_cache_file {
    time_t used;
    uint64_t size;
    char name[DISK_CACHE_NAME_SIZE];
};

static inline int disk_cache_newer_first(const void *left, const void *right)
{
    time_t a = ((const struct disk_cache_file *)left)->used;
    time_t b = ((const struct disk_cache_file *)right)->used;
    return (a < b) - (a > b);
}

/*
 * Makes room for `incoming` bytes. Looking at every file is dear, so a trim leaves a quarter of the
 * bucket free, and small entries fill that with no more than a count.
 */
static inline void disk_cache_trim(DIR *bucket, size_t incoming)
{
    size_t capacity = 0, count = 0;
    while (readdir(bucket))
        capacity++;
    bool crowded = capacity >= DISK_CACHE_BUCKET_ENTRIES;
    if (!crowded && incoming <= DISK_CACHE_BUCKET_BYTES / 4 / DISK_CACHE_BUCKET_ENTRIES)
        return;
    struct disk_cache_file *files = (struct disk_cache_file *)calloc(capacity + 1, sizeof *files);
    if (!files)
        return;
    rewinddir(bucket);
    for (struct dirent *entry; count < capacity && (entry = readdir(bucket));) {
        struct stat status;
        if (fstatat(dirfd(bucket), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISREG(status.st_mode))
            continue;
        files[count].used = status.st_mtime;
        files[count].size = (uint64_t)status.st_size;
        memcpy(files[count++].name, entry->d_name,
               strnlen(entry->d_name, DISK_CACHE_NAME_SIZE - 1));
    }
    qsort(files, count, sizeof *files, disk_cache_newer_first);
    uint64_t bytes = incoming;
    for (size_t i = 0; i < count; i++) {
        bytes += files[i].size;
        if (bytes > DISK_CACHE_LARGEST_ENTRY || (crowded && i >= DISK_CACHE_BUCKET_ENTRIES / 4 * 3))
            unlinkat(dirfd(bucket), files[i].name, 0);
    }
    free(files);
}

static inline void disk_cache_store(disk_cache_key key, const void *bytes, size_t size)
{
    struct disk_cache_header header = {DISK_CACHE_MAGIC, key, XXH3_64bits(bytes, size)};
    size_t total = sizeof header + size;
    /* Writing past the file size limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (total > DISK_CACHE_LARGEST_ENTRY || getrlimit(RLIMIT_FSIZE, &limit) < 0 ||
        total > limit.rlim_cur)
        return;
    int folder = disk_cache_open_bucket(key, true);
    if (folder < 0)
        return;
    DIR *bucket = fdopendir(folder);
    if (!bucket) {
        close(folder);
        return;
    }
    disk_cache_trim(bucket, total);

    /* A draft that a killed writer leaves behind is evicted like any entry. */
    char name[DISK_CACHE_NAME_SIZE], draft[DISK_CACHE_NAME_SIZE + 16];
    disk_cache_name(key, name);
    snprintf(draft, sizeof draft, "%s.%d", name, (int)gettid());
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file >= 0) {
        struct iovec parts[] = {{&header, sizeof header}, {(void *)bytes, size}};
        bool whole = writev(file, parts, 2) == (ssize_t)total;
        if (close(file) < 0 || !whole || renameat(folder, draft, folder, name) < 0)
            unlinkat(folder, draft, 0);
    }
    closedir(bucket);
}
