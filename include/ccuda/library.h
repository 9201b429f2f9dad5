/* The libraries that ccuda opens at run time. */
#ifndef CCUDA_LIBRARY_H
#define CCUDA_LIBRARY_H

#include <ccuda/error.h>

CCU_BEGIN_DECLS

typedef enum ccu_library {
  CCU_LIBRARY_DRIVER,
  CCU_LIBRARY_NVRTC,
  CCU_LIBRARY_CUBLAS,
  CCU_LIBRARY_CUBLASLT,
  CCU_LIBRARY_CUSOLVER,
  CCU_LIBRARY_CUSPARSE,
  CCU_LIBRARY_CUFFT,
  CCU_LIBRARY_CURAND,
  CCU_LIBRARY_CUDNN,
  CCU_LIBRARY_NCCL,
  CCU_LIBRARY_NVTX,
  CCU_LIBRARY_OPENBLAS, /* this and those below serve the CPU back end */
  CCU_LIBRARY_LAPACKE,
  CCU_LIBRARY_FFTW,
  CCU_LIBRARY_FFTWF, /* in single precision */
  CCU_LIBRARY_MPI,   /* also starts NCCL under mpirun */
  CCU_LIBRARY_COUNT,
} ccu_library;

typedef struct ccu_library_info {
  const char *name; /* such as "cuBLAS"; set even where the library is missing */
  const char *path; /* valid until the process ends */
  int major, minor; /* zero for NVTX, which does not tell */
} ccu_library_info;

/* Opens the library, which then stays open. Where it is missing, the error lists what was tried. */
CCU_API CCU_MUST_CHECK ccu_status ccu_library_get_info(ccu_library library, ccu_library_info *info);

CCU_END_DECLS

#endif
