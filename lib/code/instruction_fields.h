/* What one machine instruction does, from sm_70 on. */
#pragma once
#include "lib/base/span.h"

#define INSTRUCTION_BYTES 16
#define NO_INDEX UINT32_MAX

enum instruction_kind {
    KIND_UNKNOWN, /* an opcode that is not in the table */
    KIND_NOP,     /* mostly padding after the last instruction */
    KIND_MOVE,    /* moves, selections, predicate logic and special registers */
    KIND_INTEGER,
    KIND_INTEGER_MULTIPLY,
    KIND_UNIFORM, /* arithmetic and moves that run once for the warp */
    KIND_FP16,
    KIND_FP32,
    KIND_FP64,             /* arithmetic and comparisons */
    KIND_FP64_CONVERSION,  /* to or from FP64, or its rounding */
    KIND_CONVERSION,       /* any other */
    KIND_SPECIAL_FUNCTION, /* MUFU: reciprocal, root, logarithm, sine and so on */
    KIND_TENSOR,           /* matrix multiplication */
    KIND_TENSOR_SUPPORT,   /* fences, and moves of matrices between registers or tensor memory */
    KIND_GLOBAL_LOAD,
    KIND_GLOBAL_STORE,
    KIND_GLOBAL_ATOMIC, /* reductions too */
    KIND_GENERIC_LOAD,  /* through a pointer whose memory the compiler does not know */
    KIND_GENERIC_STORE,
    KIND_GENERIC_ATOMIC,
    KIND_SHARED_LOAD, /* of matrices too */
    KIND_SHARED_STORE,
    KIND_SHARED_ATOMIC,
    KIND_LOCAL_LOAD,
    KIND_LOCAL_STORE,
    KIND_CONSTANT_LOAD,
    KIND_ASYNC_COPY, /* cp.async and the tensor memory accelerator */
    KIND_TEXTURE,    /* surfaces too */
    KIND_WARP,       /* shuffles, votes and reductions within a warp */
    KIND_BARRIER,    /* BAR, as of __syncthreads() */
    KIND_FENCE,      /* MEMBAR, as of __threadfence() */
    KIND_WAIT,       /* any other synchronization, and control of caches */
    KIND_BRANCH,     /* from here on, kinds change the flow of control */
    KIND_CALL,
    KIND_RETURN,
    KIND_EXIT,
    KIND_TRAP,
    KIND_COUNT,
};

#define KIND_BIT(kind) (UINT64_C(1) << (kind))

enum instruction_trait {
    TRAIT_GUARDED = 1 << 0,         /* runs only under a predicate */
    TRAIT_MULTIPLY_ADD = 1 << 1,    /* FFMA, DFMA and HFMA2 */
    TRAIT_COMPARE_SWAP = 1 << 2,    /* an atomic that is a CAS */
    TRAIT_RESULT_UNUSED = 1 << 3,   /* an atomic that is a reduction */
    TRAIT_READ_ONLY = 1 << 4,       /* a global load through the read-only cache */
    TRAIT_64_BIT = 1 << 5,          /* IMAD.WIDE, the upper half of a sum, or a native 64-bit one */
    TRAIT_RECIPROCAL = 1 << 6,      /* MUFU.RCP and RCP64H, with which every division starts */
    TRAIT_ROOT = 1 << 7,            /* MUFU.RSQ, RSQ64H and SQRT */
    TRAIT_CHECKS_DIVISION = 1 << 8, /* FCHK, of an exact FP32 division */
    TRAIT_FLUSHES_TO_ZERO = 1 << 9, /* FP32 arithmetic with .FTZ */
    TRAIT_INDIRECT = 1 << 10,       /* a branch or call through a register or table */
    /* Seldom or never runs: the slow path of a division, root, sine or cosine, the way to a failed
     * assert or a trap, and padding. */
    TRAIT_COLD = 1 << 11,
    TRAIT_LISTED_AS_CALL = 1 << 12, /* a far branch, which the compiler encodes as a CALL */
    TRAIT_DIVERGENT = 1 << 13,      /* a branch that is taken only if the warp has diverged */
    TRAIT_CONVERGENT = 1 << 14,     /* one that is taken unless it has */
};

struct instruction {
    uint16_t opcode; /* the low twelve bits */
    uint16_t traits; /* enum instruction_trait */
    uint8_t kind;    /* enum instruction_kind */
    uint8_t bytes;   /* that each thread moves to or from memory; 0 if none or unknown */
    uint8_t depth;   /* of loops around it in its own routine */
    uint32_t loop;   /* the innermost, as an index into its routine's; or NO_INDEX */
    /* Of a branch, an index into its routine's instructions. Of a call, the number of a routine.
     * NO_INDEX for anything else, or if the target is not known. */
    uint32_t target;
};
