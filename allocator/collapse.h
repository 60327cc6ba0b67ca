/* Turning touched small pages into transparent huge pages. */
#ifndef ALLOCATOR_COLLAPSE_H
#define ALLOCATOR_COLLAPSE_H

/*
 * For every barrier: collapses memory that was touched after it was settled, and large heap
 * blocks. Costs a few nanoseconds when there is none, and a small share of the time between calls
 * while some stays untouched.
 */
void collapse_pending(void);

#endif
