"""The names that arguments accept, known without importing GNU Radio."""

FORMATS = ("cf32", "f32", "cs16", "s16", "cs8", "cu8", "wav", "npy", "sigmf")
# Written by scripts/update-rules.
RULES = (
    "scip",
    "cip",
    "cma",
    "mscd",
    "mccc_vc",
    "mccc",
    "mckrsl",
    "mccc_vc_nlms",
    "mccc_vc_rls",
    "lms",
    "nlms",
    "rls",
)
# End of the rules.
