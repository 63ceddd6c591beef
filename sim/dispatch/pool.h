/* Host threads that help with large launches: one fewer than the process has cores. */
#pragma once

struct eu_worker;

struct pool_job {
    /* Runs on each thread that joins, with its own worker and a number from 1 up. */
    void (*help)(struct pool_job *job, struct eu_worker *worker, unsigned number);
    unsigned most_helpers;
};

/* Invites the threads, unless they are on another job. None is sure to come. */
void pool_offer(struct pool_job *job);
/* Ends the invitation, if there was one, and waits for the threads that came. */
void pool_withdraw(struct pool_job *job);
unsigned pool_size(void);
