/* The projects of projects/, as a user's own: in a workspace, outside the checkout. */
#ifndef PROJECT_H
#define PROJECT_H

#include "support/workspace.h"

/* Installs ccuda, moves it to `moved`, and uses it from there. */
void install_and_move(void);

/* Copies a project and the first program's files to `my project`, and goes there. */
void enter_project(const char *name);

/* `build` makes `program`, which gives the first program's result. */
void assert_builds(const char *build, const char *program);
/* So it does from a kernel that includes a header, and it follows each change to that header. */
void assert_follows_headers(const char *build, const char *program);

#endif
