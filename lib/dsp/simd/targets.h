// SPDX-License-Identifier: GPL-3.0-or-later
// Chooses the instruction sets that are compiled. Include it before any Highway header.
#pragma once

// Packs need vectors whose size is known when compiling, and each target costs build time.
#if defined(__aarch64__)
// Every such processor has NEON, so nothing is chosen at run time. Highway's own choice would ask
// for AES too, which a Raspberry Pi 4 lacks.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#ifndef HWY_COMPILE_ONLY_STATIC
#define HWY_COMPILE_ONLY_STATIC
#endif
#include <hwy/detect_targets.h>
#undef HWY_HAVE_RUNTIME_DISPATCH
#define HWY_HAVE_RUNTIME_DISPATCH 0
#else
// The fallback targets are bits 61 and 62, so everything unlisted below them is dropped.
#define HWY_DISABLED_TARGETS (((1LL << 61) - 1) & ~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4))
#endif
