/* Stands in for any of a toolkit's libraries, under whatever name a test copies it to. */
#define TELLS_VERSION(name)           \
  int name(int property, int *value); \
  int name(int property, int *value) { return *value = property, 0; }

TELLS_VERSION(cublasGetProperty)
TELLS_VERSION(cufftGetProperty)
TELLS_VERSION(cusolverGetProperty)
TELLS_VERSION(cusparseGetProperty)
TELLS_VERSION(curandGetProperty)
