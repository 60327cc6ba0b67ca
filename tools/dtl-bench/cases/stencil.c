/* Jacobi relaxation on a cylinder, one square strip a rank, with strided halos and signals. */
#include "tools/dtl-bench/cases/cases.h"

#include <stdlib.h>
#include <string.h>

enum { STEPS = 32 };

/* A rank's memory holds a signal from each side, then two grids that take turns. */
enum { FROM_LEFT = 0, FROM_RIGHT = CACHE_LINE, GRIDS = 2 * CACHE_LINE };

/* The first and last rows stay zero. The first and last columns are the halos. */
struct grid {
    double *cells;
    size_t rows, columns; /* without that frame */
};

static size_t cell_count(size_t rows, size_t columns)
{
    return (rows + 2) * (columns + 2);
}

static double *cell(const struct grid *grid, size_t row, size_t column)
{
    return &grid->cells[row * (grid->columns + 2) + column];
}

/* Lays two grids over zeroed cells and fills the first. */
static void start_grids(struct grid grids[2], double *cells, size_t rows, size_t columns,
                        size_t first_column)
{
    grids[0] = (struct grid){cells, rows, columns};
    grids[1] = (struct grid){cells + cell_count(rows, columns), rows, columns};
    for (size_t row = 1; row <= rows; row++)
        for (size_t column = 1; column <= columns; column++)
            *cell(grids, row, column) = (double)((row * 31 + (first_column + column) * 17) % 101);
}

static void relax(const struct grid *to, const struct grid *from)
{
    for (size_t row = 1; row <= from->rows; row++) {
        const double *above = cell(from, row - 1, 0), *here = cell(from, row, 0),
                     *below = cell(from, row + 1, 0);
        double *result = cell(to, row, 0);
        for (size_t i = 1; i <= from->columns; i++)
            result[i] = 0.25 * (above[i] + below[i] + here[i - 1] + here[i + 1]);
    }
}

static void exchange_halos(const struct trial *trial, const struct grid *grid, uint64_t step)
{
    const struct contender *contender = trial->contender;
    struct memory *memory = trial->memory;
    int left = (job.rank + job.ranks - 1) % job.ranks, right = (job.rank + 1) % job.ranks;
    size_t pitch = (grid->columns + 2) * sizeof(double);
    const struct shape column = {grid->rows, sizeof(double), pitch, pitch};
    const char *left_halo = (char *)cell(grid, 1, 0);
    const char *right_halo = (char *)cell(grid, 1, grid->columns + 1);

    contender->put_strided(memory, left, (size_t)(right_halo - memory->local),
                           left_halo + sizeof(double), &column);
    contender->put_strided(memory, right, (size_t)(left_halo - memory->local),
                           right_halo - sizeof(double), &column);
    contender->signal(memory, left, FROM_RIGHT, step + 1);
    contender->signal(memory, right, FROM_LEFT, step + 1);
    contender->await(memory, FROM_LEFT, step + 1);
    contender->await(memory, FROM_RIGHT, step + 1);
}

/* Relaxes the whole cylinder on this rank, with no communication. The caller frees the cells. */
static struct grid solve_alone(size_t side)
{
    size_t columns = side * (size_t)job.ranks;
    struct grid grids[2];
    start_grids(grids, allocate(2 * cell_count(side, columns), sizeof(double)), side, columns, 0);
    for (size_t step = 0; step < STEPS; step++) {
        const struct grid *grid = &grids[step % 2];
        for (size_t row = 1; row <= side; row++) {
            *cell(grid, row, 0) = *cell(grid, row, columns);
            *cell(grid, row, columns + 1) = *cell(grid, row, 1);
        }
        relax(&grids[(step + 1) % 2], grid);
    }
    _Static_assert(STEPS % 2 == 0, "the result must end in the first grid");
    return grids[0];
}

static double time_one_run(const struct trial *trial, const struct grid *expected)
{
    size_t side = trial->size, first_column = side * (size_t)job.rank;
    struct grid grids[2];
    memset(trial->memory->local, 0, GRIDS + 2 * cell_count(side, side) * sizeof(double));
    start_grids(grids, (double *)(trial->memory->local + GRIDS), side, side, first_column);
    job_barrier();

    double start = now_ns();
    for (uint64_t step = 0; step < STEPS; step++) {
        exchange_halos(trial, &grids[step % 2], step);
        relax(&grids[(step + 1) % 2], &grids[step % 2]);
    }
    trial->contender->barrier();
    double cost = now_ns() - start;

    for (size_t row = 1; row <= side; row++)
        for (size_t i = 1; i <= side; i++)
            verify(trial, *cell(grids, row, i) == *cell(expected, row, first_column + i));
    return cost;
}

static double sample_stencil(const struct trial *trial)
{
    struct grid expected = solve_alone(trial->size);
    double total = 0;
    for (long i = 0; i < trial->repeats; i++)
        total += time_one_run(trial, &expected);
    free(expected.cells);
    return total / (double)trial->repeats;
}

const struct bench_case stencil_case = {
    .name = "stencil",
    .summary = "32 steps of a stencil on SIZE x SIZE cells a rank",
    .sizes = (const size_t[]){32, 256, 0},
    .needs_memory = true,
    .sample = sample_stencil,
};
