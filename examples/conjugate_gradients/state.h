#ifndef STATE_H
#define STATE_H

/* The solver's scalars stay on the device, so that an iteration needs nothing from the host. */
struct state {
  double rz, first_rz; /* the residual times its preconditioned form */
  double alpha, beta;  /* how far x moves along p, and how much of p the next one keeps */
  unsigned long long iterations;
  enum { RUNNING, CONVERGED, INDEFINITE } outcome;
};

#endif
