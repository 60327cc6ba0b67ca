#include "allocator/os/cgroup.h"

#include "allocator/os/sysfs.h"
#include "util/hash.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Version 1 writes "no limit" as a number near 2^63. */
#define NO_LIMIT ((size_t)1 << 62)

struct group {
    char directory[PATH_MAX];
    size_t mount_length;
    bool version_1;
};

/* Cuts the process's path out of `groups`, whose lines are "number:controller:path". */
static char *path_in(char *groups, const char *controller)
{
    char key[32];
    size_t length = (size_t)snprintf(key, sizeof key, ":%s:/", controller);
    char *path = strstr(groups, key);
    if (!path)
        return NULL;
    path += length - 1;
    path[strcspn(path, "\n")] = '\0';
    return path;
}

static bool find_group(const char *controller, struct group *group)
{
    char groups[2 * PATH_MAX];
    if (!sysfs_text(groups, sizeof groups, "/proc/self/cgroup"))
        return false;
    const char *path = path_in(groups, controller);
    group->version_1 = path != NULL;
    if (!path)
        path = path_in(groups, "");
    if (!path)
        return false;
    int length = snprintf(group->directory, sizeof group->directory, "/sys/fs/cgroup/%s",
                          group->version_1 ? controller : ".");
    group->mount_length = (size_t)length;
    snprintf(group->directory + length, sizeof group->directory - (size_t)length, "%s", path);
    return true;
}

/* A container mounts its own group as the root, so the walk up finds it under any path. */
static bool move_to_parent(struct group *group)
{
    char *slash = strrchr(group->directory + group->mount_length, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

static size_t file_cache(const struct group *group, const char *resource)
{
    char stat[4096];
    if (!sysfs_text(stat, sizeof stat, "%s/%s.stat", group->directory, resource))
        return 0;
    if (group->version_1)
        return sysfs_field(stat, "total_active_file ") + sysfs_field(stat, "total_inactive_file ");
    return sysfs_field(stat, "active_file ") + sysfs_field(stat, "inactive_file ");
}

static uint64_t name_of(const struct group *group)
{
    uint64_t name = 0;
    for (const char *character = group->directory; *character; character++)
        name = hash_mix(name + (unsigned char)*character);
    return name;
}

static struct cgroup_room least_room(const char *controller, const char *resource)
{
    struct cgroup_room least = {SIZE_MAX, SIZE_MAX, 0};
    struct group group;
    for (bool more = find_group(controller, &group); more; more = move_to_parent(&group)) {
        size_t limit = sysfs_number(NO_LIMIT, "%s/%s.%s", group.directory, resource,
                                    group.version_1 ? "limit_in_bytes" : "max");
        if (limit >= NO_LIMIT)
            continue;
        size_t used = sysfs_number(0, "%s/%s.%s", group.directory, resource,
                                   group.version_1 ? "usage_in_bytes" : "current");
        used -= min_size(used, file_cache(&group, resource));
        size_t available = limit - min_size(limit, used);
        if (available < least.available)
            least = (struct cgroup_room){limit, available, name_of(&group)};
    }
    return least;
}

struct cgroup_room cgroup_memory_room(void)
{
    return least_room("memory", "memory");
}

struct cgroup_room cgroup_hugetlb_room(size_t page_size)
{
    char resource[40];
    if (page_size >= GIB)
        snprintf(resource, sizeof resource, "hugetlb.%zuGB", page_size / GIB);
    else if (page_size >= MIB)
        snprintf(resource, sizeof resource, "hugetlb.%zuMB", page_size / MIB);
    else
        snprintf(resource, sizeof resource, "hugetlb.%zuKB", page_size / KIB);
    return least_room("hugetlb", resource);
}
