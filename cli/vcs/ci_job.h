/* Whether any CI service runs this command, also one that ci.h cannot describe. */
#pragma once
#include <stdbool.h>

/* If so, the home folder may be thrown away when the job ends. */
bool ci_job_is_running(void);
