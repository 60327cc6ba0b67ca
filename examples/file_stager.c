/*
 * A consumer asks for a file by name, and the producer reads it straight into message buffers. A
 * send does not wait for its receiver, so the producer reads ahead while the consumer writes, as
 * far as DTL's credits allow.
 *
 * As two programs in one launch, with any number of consumers:
 *     mpiexec -n 1 file_stager serve SOURCE : -n 1 file_stager fetch DESTINATION NAME...
 * As one, where rank 0 serves and the other ranks share out the names:
 *     mpiexec -n 2 file_stager copy SOURCE DESTINATION NAME...
 *
 * Only regular files directly in SOURCE are served, and no symbolic link is followed. A copy gets
 * its name when it is complete, so a failure leaves what was there before.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for O_TMPFILE */
#endif

#include <dtl/mpi.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 20, EXIT_USAGE = 2 };

/* The answer to a REQUEST is any number of CHUNKs, then END: empty, or the words of an error. */
enum tag { REQUEST, GOODBYE, CHUNK, END };

struct role {
    const char *source;      /* of the producer */
    const char *destination; /* of a consumer, which fetches every `step`th name from `first` */
    char **names;
    int name_count, first, step;
};

static void require(dtl_status status)
{
    if (status != DTL_OK) /* DTL has said why */
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void send_text(int rank, enum tag tag, const char *text)
{
    require(dtl_send_copy(rank, (int)tag, text, strlen(text), DTL_FOREVER));
}

/* The producer. Its steps give NULL, or what went wrong. */

static const char *send_chunks(int consumer, int file)
{
    for (;;) {
        void *buffer;
        require(dtl_get_buffer(CHUNK_BYTES, DTL_FOREVER, &buffer));
        ssize_t bytes = TEMP_FAILURE_RETRY(read(file, buffer, CHUNK_BYTES));
        if (bytes <= 0) {
            const char *problem = bytes < 0 ? strerror(errno) : NULL;
            require(dtl_return_buffer(buffer));
            return problem;
        }
        require(dtl_send(consumer, CHUNK, buffer, (size_t)bytes, DTL_FOREVER));
    }
}

static const char *send_file(int directory, const dtl_message *request)
{
    char name[NAME_MAX + 1] = "";
    if (request->bytes > NAME_MAX)
        return strerror(ENAMETOOLONG);
    memcpy(name, request->data, request->bytes);
    if (strchr(name, '/'))
        return "only files directly in the source directory are served";

    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return errno == ELOOP ? "symbolic links are not served" : strerror(errno);
    struct stat facts;
    const char *problem = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode)
                              ? send_chunks(request->rank, file)
                              : "only regular files are served";
    close(file);
    return problem;
}

static void serve(int directory)
{
    for (int consumers = dtl_size() - 1; consumers > 0;) {
        dtl_message request;
        require(dtl_recv(DTL_ANY_RANK, DTL_ANY_TAG, DTL_FOREVER, &request));
        if (request.tag == GOODBYE) {
            consumers--;
        } else {
            const char *problem = send_file(directory, &request);
            send_text(request.rank, END, problem ? problem : "");
        }
        require(dtl_return_buffer(request.data));
    }
}

/* A consumer. */

struct draft {
    int directory;
    int file;
    int error; /* the first errno; nothing more is written after it */
    bool is_named;
    char name[64];
};

static bool draft_check(struct draft *draft, bool succeeded)
{
    if (!succeeded && draft->error == 0)
        draft->error = errno;
    return succeeded;
}

/* A file with no name vanishes even if the job is killed, but not every file system has them. */
static struct draft draft_open(int directory)
{
    struct draft draft = {.directory = directory};
    snprintf(draft.name, sizeof draft.name, ".file_stager-%d-%d", dtl_rank(), (int)getpid());
    draft.file = openat(directory, ".", O_TMPFILE | O_WRONLY, 0666);
    if (draft.file < 0) {
        draft.file = openat(directory, draft.name, O_CREAT | O_EXCL | O_WRONLY, 0666);
        draft.is_named = draft_check(&draft, draft.file >= 0);
    }
    return draft;
}

static void draft_write(struct draft *draft, const char *data, size_t bytes)
{
    for (size_t done = 0; done < bytes && draft->error == 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(draft->file, data + done, bytes - done));
        if (draft_check(draft, written >= 0))
            done += (size_t)written;
    }
}

/* Gives the file its name, or discards it if `name` is NULL or anything has failed. */
static void draft_close(struct draft *draft, const char *name)
{
    int directory = draft->directory;
    if (name && draft->error == 0 && !draft->is_named) {
        /* A link cannot replace a file, so the draft takes its own name first. */
        char path[64];
        snprintf(path, sizeof path, "/proc/self/fd/%d", draft->file);
        int linked = linkat(AT_FDCWD, path, directory, draft->name, AT_SYMLINK_FOLLOW);
        draft->is_named = draft_check(draft, linked == 0);
    }
    if (draft->file >= 0)
        draft_check(draft, close(draft->file) == 0);
    if (name && draft->error == 0)
        draft_check(draft, renameat(directory, draft->name, directory, name) == 0);
    if (draft->is_named && (!name || draft->error != 0))
        unlinkat(directory, draft->name, 0);
}

static bool fetch_file(int producer, int directory, const char *name)
{
    send_text(producer, REQUEST, name);
    struct draft draft = draft_open(directory);
    size_t bytes = 0;
    dtl_message answer;
    for (;;) {
        require(dtl_recv(producer, DTL_ANY_TAG, DTL_FOREVER, &answer));
        if (answer.tag == END)
            break;
        draft_write(&draft, answer.data, answer.bytes);
        bytes += answer.bytes;
        require(dtl_return_buffer(answer.data));
    }

    bool was_served = answer.bytes == 0;
    draft_close(&draft, was_served ? name : NULL);
    if (!was_served)
        fprintf(stderr, "file_stager: cannot read %s: %.*s\n", name, (int)answer.bytes,
                (const char *)answer.data);
    else if (draft.error != 0)
        fprintf(stderr, "file_stager: cannot write %s: %s\n", name, strerror(draft.error));
    else
        printf("%s: %zu bytes\n", name, bytes);
    require(dtl_return_buffer(answer.data));
    return was_served && draft.error == 0;
}

static bool fetch(int producer, int directory, const struct role *role)
{
    bool has_all = true;
    for (int i = role->first; i < role->name_count; i += role->step)
        has_all &= fetch_file(producer, directory, role->names[i]);
    send_text(producer, GOODBYE, "");
    return has_all;
}

/* Start-up. */

/* Has neither a source nor a destination if the arguments are wrong. */
static struct role choose_role(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "serve") == 0)
        return (struct role){.source = argv[2]};
    if (argc > 3 && strcmp(argv[1], "fetch") == 0)
        return (struct role){NULL, argv[2], argv + 3, argc - 3, 0, 1};
    if (argc <= 4 || strcmp(argv[1], "copy") != 0)
        return (struct role){0};
    if (dtl_rank() == 0)
        return (struct role){.source = argv[2]};
    return (struct role){NULL, argv[3], argv + 4, argc - 4, dtl_rank() - 1, dtl_size() - 1};
}

static int sum_over_ranks(int value)
{
    int sum = 0;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static int run(const struct role *role)
{
    int producers = sum_over_ranks(role->source != NULL);
    int consumers = sum_over_ranks(role->destination != NULL);
    const char *path = role->source ? role->source : role->destination;
    if (!path || producers != 1 || consumers == 0 || consumers != dtl_size() - 1) {
        if (dtl_rank() == 0)
            fputs("usage: mpiexec -n 2 file_stager copy SOURCE DESTINATION NAME...\n"
                  "       mpiexec -n 1 file_stager serve SOURCE : "
                  "-n 1 file_stager fetch DESTINATION NAME...\n",
                  stderr);
        return EXIT_USAGE;
    }

    int producer = sum_over_ranks(role->source ? dtl_rank() : 0);
    int directory = open(path, O_RDONLY | O_DIRECTORY);
    if (directory < 0)
        fprintf(stderr, "file_stager: cannot open %s: %s\n", path, strerror(errno));
    bool succeeded = sum_over_ranks(directory < 0) == 0;
    if (succeeded && role->source)
        serve(directory);
    else if (succeeded)
        succeeded = fetch(producer, directory, role);
    if (directory >= 0)
        close(directory);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (dtl_init())
        return EXIT_FAILURE;
    struct role role = choose_role(argc, argv);
    int result = run(&role);
    return dtl_finalize() ? EXIT_FAILURE : result;
}
