// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace gr::correntropy::dsp {

/// While it lives, this thread treats denormals as zero, so fading signals run at full speed.
class flush_denormals {
public:
    flush_denormals() : d_saved(mode()) { set_mode(d_saved | flush_bits); }
    ~flush_denormals() { set_mode(d_saved); }
    flush_denormals(const flush_denormals&) = delete;
    flush_denormals& operator=(const flush_denormals&) = delete;

private:
#if defined(__SSE2__)
    static constexpr std::uint64_t flush_bits = 0x8040; // flush-to-zero, denormals-are-zero
    static std::uint64_t mode() { return _mm_getcsr(); }
    static void set_mode(std::uint64_t bits) { _mm_setcsr(unsigned(bits)); }
#elif defined(__aarch64__)
    static constexpr std::uint64_t flush_bits = 1U << 24U; // FPCR.FZ
    static std::uint64_t mode() {
        std::uint64_t bits = 0;
        asm volatile("mrs %0, fpcr" : "=r"(bits));
        return bits;
    }
    static void set_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
    static constexpr std::uint64_t flush_bits = 0;
    static std::uint64_t mode() { return 0; }
    static void set_mode(std::uint64_t /*bits*/) {}
#endif
    std::uint64_t d_saved;
};

} // namespace gr::correntropy::dsp
