// SPDX-License-Identifier: GPL-3.0-or-later
// Chooses the instruction sets that are compiled. Include it before any Highway header.
#pragma once

// Each target costs build time, and packs need vectors whose size is known when compiling.
// The fallback targets are bits 61 and 62, so everything unlisted below them is dropped.
#define HWY_DISABLED_TARGETS (((1LL << 61) - 1) & ~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON))
