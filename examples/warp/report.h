#ifndef REPORT_H
#define REPORT_H

/* What one lane learns about its warp. */
struct report {
  int of_lane_5, total, running_total;
  unsigned odd_lanes, equal_lanes;
};

#endif
