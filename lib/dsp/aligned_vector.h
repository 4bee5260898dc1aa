// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace gr::correntropy::dsp {

/// Allocates on a cache line, which is also the widest vector.
template <class Value>
struct aligned_allocator {
    using value_type = Value;
    static constexpr std::align_val_t line{64};

    Value* allocate(std::size_t count) {
        return static_cast<Value*>(::operator new(count * sizeof(Value), line));
    }
    void deallocate(Value* values, std::size_t /*count*/) { ::operator delete(values, line); }

    bool operator==(const aligned_allocator& /*other*/) const { return true; }
    bool operator!=(const aligned_allocator& /*other*/) const { return false; }
};

template <class Value>
using aligned_vector = std::vector<Value, aligned_allocator<Value>>;

} // namespace gr::correntropy::dsp
