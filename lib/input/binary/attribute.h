/* The lists of attributes in a cubin's .nv.info sections. */
#pragma once
#include "lib/base/span.h"

enum attribute_code {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_REQUIRED_THREADS = 0x10,
    ATTRIBUTE_FRAME_SIZE = 0x11,
    ATTRIBUTE_STACK_SIZE = 0x12,
    ATTRIBUTE_PARAMETER_BYTES = 0x19,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_TOOLKIT = 0x37, /* 126 for CUDA 12.6 */
    ATTRIBUTE_CLUSTER_SIZE = 0x3d,
    ATTRIBUTE_NEEDS_CLUSTER = 0x3e,
    ATTRIBUTE_MAX_CLUSTER_SIZE = 0x3f,
    ATTRIBUTE_BARRIERS = 0x4c,
    ATTRIBUTE_ANNOTATIONS = 0x55,
};

struct attribute {
    unsigned code;
    unsigned value; /* of an attribute without data */
    struct span data;
};

/* Consumes one attribute. False at the end, or if the attribute is cut off: then `list` is left
 * with something in it. */
bool attribute_take(struct span *list, struct attribute *attribute);
