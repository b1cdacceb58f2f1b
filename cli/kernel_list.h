/* The table of kernels that `parse` prints. */
#pragma once
#include "cli/command.h"

struct kernel_list *kernel_list_new(void);
void kernel_list_free(struct kernel_list *list);
typedef struct kernel_list kernel_list_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kernel_list_t, kernel_list_free)

/* Takes the rows of the parse operation. */
struct row_sink kernel_list_sink(struct kernel_list *list);
/* `by_time` puts the kernels that take the most GPU time first. */
void kernel_list_print(struct kernel_list *list, bool by_time);
