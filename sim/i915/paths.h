/* The part of /dev and /sys that shows the node. It hides any real GPU's nodes. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

struct fake_path {
    const char *path;
    mode_t type;      /* 0 for a path that does not exist */
    const char *text; /* a link's target; a file's contents, or null for the PCI id */
};

/* Null if the real file system is to answer. */
const struct fake_path *paths_find(const char *path);
/* The next entry of a directory after `previous`, which starts as null. */
const struct fake_path *paths_next_child(const struct fake_path *directory,
                                         const struct fake_path *previous);
/* These return a descriptor or 0, or else a negative errno. */
int paths_open(const struct fake_path *entry, int flags);
int paths_describe(const struct fake_path *entry, struct stat *status);
void paths_describe_node(struct stat *status);
