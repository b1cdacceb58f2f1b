/* The registers and widths of the few instructions that spills are made of, from sm_50 on. NVIDIA
 * does not document the encodings, so the tests hold the sums against ptxas's own report. */
#pragma once
#include "lib/base/span.h"

#define STACK_POINTER_REGISTER 1

/* A load or store in local or shared memory. */
struct access {
    bool is_store;
    bool is_shared;
    uint8_t bytes;
    uint8_t value_register;
    uint8_t address_register;
    uint32_t displacement;
};

/* `arch` is a number such as 90, and `offset` counts bytes in a section of `code`. */

/* The offset of the instruction at or after `offset`. Before sm_70 every fourth word is none. */
uint64_t instruction_first(uint64_t offset, int arch);
uint64_t instruction_next(uint64_t offset, int arch);

/* False for any other instruction. */
bool instruction_read_access(struct span code, uint64_t offset, int arch, struct access *access);
/* The bytes by which the instruction lowers the stack pointer; 0 for any other instruction. */
int32_t instruction_read_frame(struct span code, uint64_t offset, int arch);
/* Whether it copies a convergence barrier to a register, from where it can be saved. */
bool instruction_read_barrier_copy(struct span code, uint64_t offset, int arch, uint8_t *target);
