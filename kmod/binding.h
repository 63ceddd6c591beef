/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What a client has put into its address space. All of this needs client.lock. */
#ifndef CRULLER_BINDING_H
#define CRULLER_BINDING_H

#include <linux/interval_tree.h>
#include <linux/list.h>

struct cruller_client;
struct drm_gem_object;
struct mm_struct;

struct cruller_binding {
	struct interval_tree_node range;	/* GPU addresses; no two overlap */
	bool writable;
	/* One of these two. */
	struct drm_gem_object *buffer;
	struct cruller_mirror *mirror;
	struct sg_table *buffer_pages;

	struct list_head paging_link;	/* the paging job relies on it, so it must stay */
	bool paged_in;			/* the paging job made it, and will remove it */
};

struct cruller_binding *cruller_binding_find(struct cruller_client *client, u64 address, u64 size);
struct cruller_binding *cruller_bind_buffer(struct cruller_client *client, u64 address, u64 size,
					    bool writable, struct drm_gem_object *buffer,
					    u64 offset);
struct cruller_binding *cruller_bind_mirror(struct cruller_client *client, u64 address, u64 size,
					    bool writable, struct mm_struct *mm, u64 source);
void cruller_binding_remove(struct cruller_client *client, struct cruller_binding *binding);
void cruller_binding_remove_all(struct cruller_client *client);

#endif
