#define SOFTENING 0.25f /* bodies pull as if they were never closer than this */

enum { BLOCK = 128, PIXELS = 640 };
