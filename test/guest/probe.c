#include "test/guest/probe.h"

#include <linux/mempolicy.h>
#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "probe: %s failed (errno: %m)\n", what);
    abort();
}

int own_node(void)
{
    unsigned node;
    require(getcpu(NULL, &node) == 0, "getcpu");
    return (int)node;
}

size_t bytes_on_node(const void *data, size_t bytes, int node)
{
    enum { BATCH = 512 };
    size_t found = 0;
    for (size_t offset = 0; offset < bytes;) {
        const void *pages[BATCH];
        int nodes[BATCH];
        size_t count = 0;
        for (; count < BATCH && offset < bytes; offset += SMALL_PAGE)
            pages[count++] = (const char *)data + offset;
        require(syscall(SYS_move_pages, 0, count, pages, NULL, nodes, 0) == 0, "move_pages");
        for (size_t i = 0; i < count; i++)
            found += nodes[i] == node ? SMALL_PAGE : 0;
    }
    return found;
}

void touch_pages(void *data, size_t bytes, char value)
{
    for (size_t offset = 0; offset < bytes; offset += SMALL_PAGE)
        ((volatile char *)data)[offset] = value;
}

void touch_halves(void *data, size_t bytes, char value)
{
    size_t half = bytes / NODES;
#pragma omp parallel num_threads(NODES)
    {
        int thread = omp_get_thread_num();
        require(omp_get_num_threads() == NODES && own_node() == thread, "binding the threads");
        touch_pages((char *)data + (size_t)thread * half, half, value);
    }
}

double percent_local(const void *data, size_t bytes)
{
    size_t half = bytes / NODES;
    size_t local = 0;
    for (int node = 0; node < NODES; node++)
        local += bytes_on_node((const char *)data + (size_t)node * half, half, node);
    return 100.0 * (double)local / (double)bytes;
}

static size_t field_bytes(const char *line, const char *field)
{
    size_t length = strlen(field);
    return strncmp(line, field, length) == 0 ? strtoull(line + length, NULL, 10) * 1024 : 0;
}

struct huge_bytes smaps_huge_bytes(const void *data, size_t bytes)
{
    FILE *smaps = fopen("/proc/self/smaps", "re");
    require(smaps != NULL, "opening smaps");
    struct huge_bytes sum = {0};
    bool overlaps = false;
    for (char line[1024]; fgets(line, sizeof line, smaps);) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-' && start >= (uintptr_t)data + bytes)
            break;
        if (*rest == '-')
            overlaps = strtoull(rest + 1, NULL, 16) > (uintptr_t)data;
        if (!overlaps)
            continue;
        sum.hugetlb += field_bytes(line, "Private_Hugetlb:") + field_bytes(line, "Shared_Hugetlb:");
        sum.thp += field_bytes(line, "AnonHugePages:") + field_bytes(line, "ShmemPmdMapped:");
    }
    fclose(smaps);
    return sum;
}

size_t pinned_bytes(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    require(status != NULL, "opening the process's status");
    char line[256];
    do
        require(fgets(line, sizeof line, status) != NULL, "finding VmPin");
    while (strncmp(line, "VmPin:", strlen("VmPin:")) != 0);
    fclose(status);
    return field_bytes(line, "VmPin:");
}

/* One small page stands for each huge page, which moves as a whole. */
size_t immovable_bytes(const void *data, size_t bytes)
{
    size_t stayed = 0;
    for (size_t offset = 0; offset < bytes; offset += HUGE_PAGE) {
        const void *page = (const char *)data + offset;
        int home = bytes_on_node(page, SMALL_PAGE, 0) ? 0 : 1;
        int away = 1 - home;
        int result;
        require(syscall(SYS_move_pages, 0, 1UL, &page, &away, &result, MPOL_MF_MOVE_ALL) >= 0,
                "move_pages");
        stayed += bytes_on_node(page, SMALL_PAGE, home) ? HUGE_PAGE : 0;
    }
    return stayed;
}

long pool_count(const char *name)
{
    char text[128];
    snprintf(text, sizeof text, "/sys/kernel/mm/hugepages/hugepages-2048kB/%s", name);
    FILE *file = fopen(text, "re");
    require(file && fgets(text, sizeof text, file), "reading the pool's count");
    fclose(file);
    return strtol(text, NULL, 10);
}
