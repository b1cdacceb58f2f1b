#include "lib/kernel/diagnostic.h"

#include "lib/base/span.h"

struct known_message {
    const char *text; /* found anywhere in the message; the first match wins */
    struct diagnostic_kind kind;
};

#define SERIALIZED "The wgmma instructions run one at a time instead of overlapping"
#define SETMAXNREG "setmaxnreg was ignored, so warps do not trade registers"

static const struct known_message known_messages[] = {
    {"(C7504)",
     {"C7504", SETMAXNREG "; compile the kernel and its callees as one unit, without -rdc.", true}},
    {"(C7505)",
     {"C7505", SETMAXNREG "; build it optimized, without -G, and see the message's reason.", true}},
    {"(C7508)",
     {"C7508", SETMAXNREG "; fix its register count with __launch_bounds__ or __maxnreg__.", true}},
    {"(C7509)",
     {"C7509", SERIALIZED "; remove the cause named, such as a call that is not inlined.", true}},
    {"(C7510)",
     {"C7510", SERIALIZED "; inline the calls in the pipeline, and look for printf or assert.",
      true}},
    {"(C7511)",
     {"C7511", SERIALIZED " for lack of registers; use smaller tiles or raise the limit.", true}},
    {"(C7515)",
     {"C7515", SERIALIZED "; leave the accumulators alone between the fence and the wait.", true}},
    {"(C7520)",
     {"C7520", SERIALIZED "; keep the pipeline and its fences out of divergent branches.", true}},
    {"(C7517)",
     {"C7517", "The compiler added a wait before a wgmma result is used; wait explicitly, as late "
               "as possible."}},
    {"(C7519)",
     {"C7519", "The compiler added a fence before a wgmma reads its registers; place wgmma.fence "
               "after the last write to them."}},
    {"Potential Performance Loss",
     {"performance-loss",
      "The compiler gave up an optimization; remove the cause that the message names.", true}},
    {"uses too much shared data",
     {"shared-memory-overflow", "The kernel's static shared memory is over the limit; shrink its "
                                "__shared__ arrays or use dynamic shared memory."}},
    {"too much global constant data",
     {"constant-memory-overflow",
      "The file's __constant__ data is over 64 KB; move large tables to global memory."}},
    {"uses too much parameter space",
     {"parameter-overflow",
      "The kernel's parameters are over the limit; pass large structures by pointer."}},
    {"uses too much local data",
     {"local-memory-overflow", "The kernel's local memory per thread is over the limit; move large "
                               "arrays to global memory."}},
    {"Registers are spilled to local memory",
     {"register-spill", "Values that did not fit in registers go to slow local memory; keep fewer "
                        "live at once, or relax __launch_bounds__ or -maxrregcount."}},
    {"Local memory used for function",
     {"local-memory-used", "The function keeps arrays or spills in local memory; index small "
                           "arrays with constants so that they stay in registers."}},
    {"cannot be statically determined",
     {"unknown-stack-size", "Recursion or an indirect call hides the stack's size; remove it, or "
                            "set cudaLimitStackSize high enough."}},
    {"Overriding maximum register limit",
     {"register-limit-override", "-maxrregcount caps this kernel's registers; if it spills, give "
                                 "it __launch_bounds__ of its own instead."}},
    {"Overriding global maxrregcount",
     {"launch-bounds-override", "The kernel's launch bounds win over -maxrregcount; change the "
                                "bounds to change its register limit."}},
    {"adjusting per thread register count",
     {"register-limit-adjusted", "The register limit is outside what the architecture allows and "
                                 "was moved; set -maxrregcount within its range."}},
    {"Too big maxrregcount",
     {"register-limit-ignored",
      "-maxrregcount is above the architecture's maximum and was ignored; lower or drop it."}},
    {"is out of range",
     {"launch-bounds-ignored", "The launch bounds ask for more than an SM holds and were ignored; "
                               "lower the threads or the minimum blocks."}},
    {"with max regcount of",
     {"callee-register-limit", "A called function uses more registers than the kernel may; compile "
                               "it with -maxrregcount, or relax the kernel's launch bounds."}},
    {"Register allocation failed",
     {"register-allocation-failed", "An instruction needs more registers than the limit allows; "
                                    "raise -maxrregcount or relax the launch bounds."}},
    {"requires .target",
     {"target-too-old", "The code uses a feature that this architecture lacks; raise -arch, or "
                        "guard the code with __CUDA_ARCH__."}},
    {"not supported on .target",
     {"target-unsupported", "This architecture lacks the feature; compile for one that has it "
                            "(such as sm_90a), or guard the code with __CUDA_ARCH__."}},
    {"Unsupported .version",
     {"ptx-too-new",
      "The PTX is newer than this ptxas or driver; use one toolkit throughout, or upgrade."}},
    {"Unsupported gpu architecture",
     {"unsupported-architecture",
      "This toolkit does not know the architecture; change -arch or the toolkit."}},
    {"Demoting to float",
     {"double-demoted",
      "The target has no double precision, so floats are used; compile for sm_13 or later."}},
    {"Unresolved extern function",
     {"unresolved-function", "A device function is defined in another file; compile with -rdc=true "
                             "or move it to a header."}},
    {"Undefined reference to",
     {"undefined-reference",
      "The device link lacks a definition; add its object, compiled with -rdc=true."}},
    {"Multiple definition of",
     {"multiple-definition",
      "Two objects define this device symbol; make it inline or static, or define it once."}},
    {"Ptx assembly aborted",
     {"assembly-aborted", "ptxas stopped because of the errors before this one; fix those."}},
    {"Cannot tell what pointer points to",
     {"pointer-space-unknown",
      "On sm_1x the compiler assumed global memory, which is wrong for a shared pointer; simplify "
      "the pointer's path or compile for sm_20 or later."}},
    {"ran out of registers",
     {"out-of-registers", "The old compiler exhausted its virtual registers; unroll and inline "
                          "less, or split the kernel."}},
    {"INTERNAL ERROR",
     {"compiler-crash", "The compiler itself failed; fix any error before this one, or else "
                        "simplify the kernel or try another toolkit."}},
};

const struct diagnostic_kind *diagnostic_classify(const char *message)
{
    for (size_t i = 0; message && i < G_N_ELEMENTS(known_messages); i++)
        if (strstr(message, known_messages[i].text))
            return &known_messages[i].kind;
    return NULL;
}

bool diagnostic_read_spills(const char *message, int32_t *stores, int32_t *loads)
{
    struct span rest = span_of(message);
    return span_take(&rest, "Registers are spilled to local memory") &&
           span_take_past(&rest, "', ") && span_take_signed(&rest, stores) &&
           span_take(&rest, " bytes spill stores, ") && span_take_signed(&rest, loads) &&
           span_starts(rest, " bytes spill loads");
}

const char *diagnostic_kind_id(const struct record *diagnostic)
{
    const struct diagnostic_kind *kind = diagnostic_classify(diagnostic->detail->message);
    return kind ? kind->id : "warning";
}
