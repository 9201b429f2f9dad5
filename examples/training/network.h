/* The last unit of each layer is always 1, so the weights that leave it are the biases. Widths are
 * multiples of 8, as tensor cores like them; the spare inputs and outputs stay 0. */
enum { BATCH = 128, INPUTS = 8, HIDDEN = 32, OUTPUTS = 8, CLASSES = 3, LAYERS = 3 };

/* Gradients are this much too large while they are in f16, where small ones would vanish. */
#define LOSS_SCALE 256.0f
