/* The CPU form of a warp's matrix product. fragment.h includes this. */
#ifndef CCUDA_KERNEL_CPU_PRODUCT_H
#define CCUDA_KERNEL_CPU_PRODUCT_H

typedef struct ccu_cpu_product {
  ccu_fragment_form forms[3]; /* of A, B and C */
  void *registers[3];
} ccu_cpu_product;

enum { CCU_CPU_LARGEST_FRAGMENT = 1024 };

CCU_CPU_HELPER void ccu_cpu_gather(double *matrix, ccu_cpu_product *const *lanes, int operand) {
  const ccu_fragment_form form = lanes[0]->forms[operand];
  for (unsigned i = 0; i < form.rows * form.columns / warpSize; i++)
    for (unsigned lane = 0; lane < warpSize; lane++) {
      const ccu_position at = ccu_fragment_position(form, lane, i);
      matrix[at.row * form.columns + at.column] =
          ccu_element_read(lanes[lane]->registers[operand], i, form.type);
    }
}

CCU_CPU_HELPER void ccu_cpu_combine_product(void *const *members, unsigned present) {
  ccu_cpu_product *const *lanes = (ccu_cpu_product *const *)members;
  if (present != CCU_FULL_MASK) ccu_cpu_fault("a matrix product needs all 32 lanes of a warp");
  double a[CCU_CPU_LARGEST_FRAGMENT], b[CCU_CPU_LARGEST_FRAGMENT];
  ccu_cpu_gather(a, lanes, 0);
  ccu_cpu_gather(b, lanes, 1);
  const ccu_fragment_form form = lanes[0]->forms[2];
  const unsigned depth = lanes[0]->forms[0].columns;
  for (unsigned i = 0; i < form.rows * form.columns / warpSize; i++)
    for (unsigned lane = 0; lane < warpSize; lane++) {
      const ccu_position at = ccu_fragment_position(form, lane, i);
      double sum = ccu_element_read(lanes[lane]->registers[2], i, form.type);
      for (unsigned k = 0; k < depth; k++) {
        const double x = a[at.row * depth + k], y = b[k * form.columns + at.column];
        sum = form.type == CCU_ELEMENT_f64 ? __builtin_fma(x, y, sum) : x * y + sum;
      }
      ccu_element_write(lanes[lane]->registers[2], i, form.type, sum);
    }
}

/* Adds a * b to c. */
#define CCU_CPU_PRODUCT(a, b, c)              \
  ccu_cpu_collective(                         \
      CCU_FULL_MASK, ccu_cpu_combine_product, \
      &(ccu_cpu_product){{ccu_form_of(a), ccu_form_of(b), ccu_form_of(c)}, {&a, &b, &c}})

#endif
