// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/fair_mutex.h"
#include "dsp/simd/flush_denormals.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace gr::correntropy {

/// Holds the lock for as long as it lives, so `access->verb()` is one locked call.
template <class Target>
class locked_access {
public:
    locked_access(fair_mutex& mutex, Target& target) : d_hold(mutex), d_target(target) {}
    Target* operator->() const { return &d_target; }
    Target& operator*() const { return d_target; }

private:
    std::lock_guard<fair_mutex> d_hold;
    Target& d_target;
};

/// A one-in, one-out kernel that any thread may call.
template <class Kernel>
class guarded {
public:
    template <class... Arguments>
    explicit guarded(Arguments&&... arguments) : d_kernel(std::forward<Arguments>(arguments)...) {}

    locked_access<Kernel> operator->() { return {d_mutex, d_kernel}; }
    locked_access<const Kernel> operator->() const { return {d_mutex, d_kernel}; }

    /// Lets setters in between slices.
    template <class T>
    void process(const T* x, std::size_t count, T* y) {
        constexpr std::size_t slice = 16384;
        const dsp::flush_denormals flush;
        for (std::size_t done = 0; done < count; done += slice) {
            (*this)->process(x + done, std::min(slice, count - done), y + done);
        }
    }

private:
    mutable fair_mutex d_mutex;
    Kernel d_kernel;
};

} // namespace gr::correntropy
