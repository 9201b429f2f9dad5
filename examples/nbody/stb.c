/* The PNG encoder, from libstb-dev. Linking with -lstb does the same. */
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>
