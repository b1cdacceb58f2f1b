/* Rules in Make's syntax, as programs write them: a compiler's dependency file, and CMake's
 * Makefiles. A Makefile written by hand can be understood only by running it, which is not done. */
#pragma once
#include "cli/folder/step.h"

/* Adds to the step what the compiler's dependency file lists, apart from absolute paths outside
 * `project`. `folders` are those in which it may have run, ended by NULL. */
void make_read_dependencies(struct steps *steps, struct step *step, const char *path,
                            const char *const *folders, const char *project);

/* Adds the steps of the CMake folder `top`. False if it has no Makefiles. `*configured` is the
 * step that wrote them. */
bool make_read_cmake_folder(struct steps *steps, const char *top, struct step **configured);
