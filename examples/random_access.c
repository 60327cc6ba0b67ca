/*
 * RandomAccess by the rules of the HPC Challenge: XOR four pseudo-random numbers for each word into
 * a table spread over all ranks, with no rank looking more than 1,024 updates ahead.
 *
 * usage: random_access [LOG2_WORDS]     the whole table has 2^LOG2_WORDS words; the default is 24
 */
#include <dtl/mpi.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LOOK_AHEAD = 1024, UPDATES_PER_WORD = 4, DEFAULT_LOG2_WORDS = 24, MAX_LOG2_WORDS = 48 };

struct table {
    dtl_array *array;
    uint64_t words;          /* on all ranks together; a power of two */
    uint64_t words_per_rank; /* the last ranks may hold fewer */
    uint64_t first, count;   /* the words that this rank holds */
};

static void require(dtl_status status)
{
    if (status != DTL_OK)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE); /* DTL has printed the cause */
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The generator multiplies by x, modulo x^64 + x^2 + x + 1 over GF(2). */
static uint64_t next_random(uint64_t value)
{
    return (value << 1) ^ (value >> 63 ? 7 : 0);
}

static uint64_t multiply(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    for (int bit = 63; bit >= 0; bit--)
        product = next_random(product) ^ ((b >> bit) & 1 ? a : 0);
    return product;
}

/* The generator's value after `steps` steps, which is x^steps. */
static uint64_t random_after(uint64_t steps)
{
    uint64_t value = 1;
    for (uint64_t power = 2; steps; steps >>= 1, power = multiply(power, power))
        if (steps & 1)
            value = multiply(value, power);
    return value;
}

static struct table create_table(int log2_words)
{
    uint64_t ranks = (uint64_t)dtl_size();
    struct table table = {.words = UINT64_C(1) << log2_words};
    table.words_per_rank = (table.words + ranks - 1) / ranks;
    table.first = smaller((uint64_t)dtl_rank() * table.words_per_rank, table.words);
    table.count = smaller(table.words_per_rank, table.words - table.first);

    require(dtl_alloc_local(table.count * sizeof(uint64_t), NULL, &table.array));
    uint64_t *word = dtl_data(table.array);
#pragma omp parallel for schedule(static)
    for (uint64_t i = 0; i < table.count; i++)
        word[i] = table.first + i; /* each page lands on the NUMA node of its thread */
    require(dtl_commit(table.array));
    return table;
}

/* Issues this rank's stretch of the one global stream of updates. */
static void update(const struct table *table)
{
    dtl_gptr at[LOOK_AHEAD];
    uint64_t operands[LOOK_AHEAD];
    uint64_t value = random_after(UPDATES_PER_WORD * table->first);

    for (uint64_t left = UPDATES_PER_WORD * table->count; left > 0;) {
        size_t count = smaller(left, LOOK_AHEAD);
        for (size_t i = 0; i < count; i++) {
            value = next_random(value);
            uint64_t index = value & (table->words - 1);
            at[i] = dtl_at(table->array, (int)(index / table->words_per_rank),
                           index % table->words_per_rank * sizeof(uint64_t));
            operands[i] = value;
        }
        require(dtl_atomic_batch(at, DTL_UINT64, DTL_XOR, operands, NULL, count));
        left -= count;
    }
}

/*
 * A second pass of the same updates must restore every word. This one uses plain stores, so that
 * a fault in the first cannot cancel itself. The rules forgive 1% of the words; we forgive none.
 */
static uint64_t count_errors(const struct table *table)
{
    uint64_t *word = dtl_data(table->array);
    uint64_t value = 1;
    for (uint64_t step = 0; step < UPDATES_PER_WORD * table->words; step++) {
        value = next_random(value);
        uint64_t i = (value & (table->words - 1)) - table->first;
        if (i < table->count)
            word[i] ^= value;
    }

    uint64_t errors = 0;
    for (uint64_t i = 0; i < table->count; i++)
        errors += word[i] != table->first + i;
    return errors;
}

static uint64_t sum_over_ranks(uint64_t value)
{
    uint64_t sum;
    MPI_Allreduce(&value, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static int parse_log2_words(int argc, char **argv)
{
    if (argc == 1)
        return DEFAULT_LOG2_WORDS;
    char *end;
    long value = strtol(argv[1], &end, 10);
    if (argc > 2 || *end || value < 1 || value > MAX_LOG2_WORDS) {
        fprintf(stderr, "usage: %s [LOG2_WORDS]    from 1 to %d\n", argv[0], MAX_LOG2_WORDS);
        exit(2);
    }
    return (int)value;
}

int main(int argc, char **argv)
{
    int log2_words = parse_log2_words(argc, argv);
    if (dtl_init() != DTL_OK)
        return EXIT_FAILURE;
    struct table table = create_table(log2_words);

    require(dtl_barrier());
    double start = MPI_Wtime();
    update(&table);
    require(dtl_barrier());
    double seconds = MPI_Wtime() - start;

    dtl_array_info info;
    require(dtl_query_array(table.array, &info));
    double huge_bytes = (double)sum_over_ranks(smaller(info.huge_bytes, info.bytes));
    uint64_t errors = sum_over_ranks(count_errors(&table));

    if (dtl_rank() == 0) {
        double bytes = (double)(table.words * sizeof(uint64_t));
        uint64_t updates = UPDATES_PER_WORD * table.words;
        printf("ranks:      %d\n", dtl_size());
        printf("table:      2^%d words, %.1f MiB\n", log2_words, bytes / (1 << 20));
        printf("huge pages: %.0f%% of the table\n", 100 * huge_bytes / bytes);
        printf("updates:    %" PRIu64 " in %.3f s\n", updates, seconds);
        printf("rate:       %.4f GUP/s\n", (double)updates / seconds / 1e9);
        printf("errors:     %" PRIu64 "\n", errors);
    }
    require(dtl_free(table.array));
    return dtl_finalize() == DTL_OK && errors == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
