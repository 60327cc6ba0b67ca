#include "test/support/usage.h"

#include "test/support/job.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_BYTES = 4352, BLOCK_BYTES = 512 };

static const char dtl_file_prefix[] = "/memfd:dtl";

static FILE *open_text(const char *path)
{
    FILE *file = fopen(path, "re");
    CHECK(file);
    return file;
}

static size_t field_value(const char *line, const char *field)
{
    return strncmp(line, field, strlen(field)) == 0 ? strtoull(line + strlen(field), NULL, 10) : 0;
}

static size_t read_field(const char *path, const char *field)
{
    FILE *file = open_text(path);
    size_t value = 0;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, file);)
        value += field_value(line, field);
    fclose(file);
    return value;
}

static size_t mappings_naming(const char *text)
{
    FILE *file = open_text("/proc/self/maps");
    size_t count = 0;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, file);)
        count += strstr(line, text) != NULL;
    fclose(file);
    return count;
}

struct descriptors {
    size_t count;
    size_t of_dtl;
    size_t dtl_bytes;
};

static struct descriptors list_descriptors(void)
{
    struct descriptors found = {0};
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        char target[LINE_BYTES] = "";
        struct stat file;
        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) < 0)
            continue;
        found.count++;
        if (!strstr(target, dtl_file_prefix) || fstatat(dirfd(directory), entry->d_name, &file, 0))
            continue;
        found.of_dtl++;
        found.dtl_bytes += (size_t)file.st_blocks * BLOCK_BYTES;
    }
    closedir(directory);
    return found;
}

struct usage usage_now(void)
{
    struct descriptors descriptors = list_descriptors();
    return (struct usage){
        .memory_bytes = read_field("/proc/self/status", "RssAnon:") * KIB + descriptors.dtl_bytes,
        .descriptors = descriptors.count,
        .mappings = mappings_naming(""),
        .threads = read_field("/proc/self/status", "Threads:"),
    };
}

static void check_growth(const char *what, size_t before, size_t after, size_t slack)
{
    if (after > before + slack)
        check_failed(__FILE__, __LINE__, "%s grew from %zu to %zu", what, before, after);
}

void check_usage_flat(struct usage before, size_t slack_bytes)
{
    struct usage after = usage_now();
#ifndef __SANITIZE_ADDRESS__ /* which keeps freed memory, and finds leaks itself */
    check_growth("memory", before.memory_bytes, after.memory_bytes, slack_bytes);
    check_growth("mappings", before.mappings, after.mappings, 32);
#else
    (void)slack_bytes;
#endif
    check_growth("descriptors", before.descriptors, after.descriptors, 4);
    check_growth("threads", before.threads, after.threads, 0);
}

size_t dtl_files_in_use(void)
{
    return list_descriptors().of_dtl + mappings_naming(dtl_file_prefix);
}

size_t smaps_total(const void *data, size_t bytes, const char *field)
{
    FILE *file = open_text("/proc/self/smaps");
    size_t total = 0;
    bool overlaps = false;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, file);) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            overlaps =
                start < (uintptr_t)data + bytes && strtoull(rest + 1, NULL, 16) > (uintptr_t)data;
        else if (overlaps)
            total += field_value(line, field) * KIB;
    }
    fclose(file);
    return total;
}

void skip_unless_memory(size_t bytes)
{
    if (job_max(read_field("/proc/meminfo", "MemAvailable:") * KIB < bytes))
        test_skip("this machine has too little free memory");
}
