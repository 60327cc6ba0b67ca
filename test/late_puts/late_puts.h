/*
 * An MPI whose puts are as late as the standard allows. A program that is linked with this holds
 * each put of plain bytes until its window and target are flushed, then delivers the newest first.
 */
#ifndef TEST_LATE_PUTS_LATE_PUTS_H
#define TEST_LATE_PUTS_LATE_PUTS_H

/* How many puts have been held so far, which shows that DTL's calls come here. */
long late_puts_held(void);

#endif
