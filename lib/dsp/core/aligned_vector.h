// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

namespace gr::correntropy::dsp {

/// Allocates on a cache line, which is also the widest vector.
///
/// Acquisition makes many short-lived buffers, and the C library's own aligned allocation is
/// several times slower than its plain one. So this takes a line more, and notes in the byte before
/// the values how much it skipped.
template <class Value>
struct aligned_allocator {
    using value_type = Value;
    static constexpr std::size_t line = 64;

    Value* allocate(std::size_t count) {
        auto* const bytes =
            static_cast<std::uint8_t*>(::operator new(count * sizeof(Value) + line));
        const std::size_t skipped = line - reinterpret_cast<std::uintptr_t>(bytes) % line;
        bytes[skipped - 1] = std::uint8_t(skipped);
        return reinterpret_cast<Value*>(bytes + skipped);
    }
    void deallocate(Value* values, std::size_t /*count*/) {
        auto* const bytes = reinterpret_cast<std::uint8_t*>(values);
        ::operator delete(bytes - bytes[-1]);
    }

    bool operator==(const aligned_allocator& /*other*/) const { return true; }
    bool operator!=(const aligned_allocator& /*other*/) const { return false; }
};

template <class Value>
using aligned_vector = std::vector<Value, aligned_allocator<Value>>;

} // namespace gr::correntropy::dsp
