/* Where a kernel on the GPU says why it is about to trap. The record is in the host's memory, which
 * can still be read once the trap has lost the device. */
#ifndef CCUDA_ABI_FAULT_H
#define CCUDA_ABI_FAULT_H

/* A module's variable that holds the record's address, or 0. */
#define CCU_FAULT_VARIABLE "ccu_fault_report"

enum { CCU_FAULT_NONE, CCU_FAULT_WRITTEN };

typedef struct ccu_fault_record {
  unsigned state;
  unsigned block[3], thread[3];
  char text[484]; /* ends in a zero byte */
} ccu_fault_record;

#endif
