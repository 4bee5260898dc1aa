// SPDX-License-Identifier: GPL-3.0-or-later
// Python arguments to C++ values, with errors that name the argument.
#pragma once

#include <gnuradio/gr_complex.h>
#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>
#include <type_traits>
#include <vector>

namespace gr::correntropy::bindings {

namespace py = pybind11;

/// For calls that take the block's lock, which a streaming thread may hold.
using without_gil = py::call_guard<py::gil_scoped_release>;

template <class T>
using array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
inline constexpr const char* suffix = std::is_same_v<T, float> ? "_ff" : "_cc";

[[noreturn]] inline void wrong_type(const char* name, const char* allowed, py::handle got) {
    throw py::type_error(std::string(name) + " must be " + allowed + ", got " +
                         Py_TYPE(got.ptr())->tp_name);
}

/// Casts one argument; `allowed` reads like "an integer".
template <class Value>
Value argument(const char* name, const char* allowed, py::handle value) {
    try {
        if (!value.is_none()) {
            return value.cast<Value>();
        }
    } catch (const py::cast_error&) {
        if (std::is_integral_v<Value> && py::isinstance<py::int_>(value)) {
            throw py::value_error(std::string(name) + " is out of range, got " +
                                  std::string(py::str(value)));
        }
    }
    wrong_type(name, allowed, value);
}

inline int integer(const char* name, py::handle value) {
    return argument<int>(name, "an integer", value);
}

inline double number(const char* name, py::handle value) {
    return argument<double>(name, "a number", value);
}

inline bool flag(const char* name, py::handle value) {
    return argument<bool>(name, "True or False", value);
}

inline std::string text(const char* name, py::handle value) {
    return argument<std::string>(name, "a string", value);
}

/// A one-dimensional array of T, copied only if its type or layout differs.
template <class T>
array<T> samples(const char* name, py::handle value) {
    const py::array given = py::array::ensure(value);
    const char kind = given ? given.dtype().kind() : 'O';
    if (kind != 'f' && kind != 'c' && kind != 'i' && kind != 'u') {
        wrong_type(name, "an array of numbers", value);
    }
    if (kind == 'c' && std::is_same_v<T, float>) {
        throw py::type_error(std::string(name) +
                             " must be real on a float block; use the _cc block");
    }
    if (given.ndim() != 1) {
        throw py::value_error(std::string(name) + " must be one-dimensional, got " +
                              std::to_string(given.ndim()) + " dimensions");
    }
    return array<T>(given);
}

template <class T>
std::vector<T> sample_vector(const char* name, py::handle value) {
    const array<T> all = samples<T>(name, value);
    return {all.data(), all.data() + all.size()};
}

template <class T>
array<T> to_array(const std::vector<T>& values) {
    return array<T>(py::ssize_t(values.size()), values.data());
}

/// An array that takes over the values.
template <class T>
array<T> adopted(std::vector<T> values) {
    auto* const kept = new std::vector<T>(std::move(values));
    const py::capsule owner(kept, [](void* held) { delete static_cast<std::vector<T>*>(held); });
    return array<T>(py::ssize_t(kept->size()), kept->data(), owner);
}

/// `run()`, called without the GIL.
template <class Run>
auto unlocked(Run run) {
    const py::gil_scoped_release release;
    return run();
}

/// Reads them without the GIL, since a streaming thread may hold the block's lock.
template <class Block>
auto taps_of(const Block& block) {
    decltype(block.taps()) taps;
    {
        const py::gil_scoped_release release;
        taps = block.taps();
    }
    return to_array(taps);
}

/// An array of at most `room` items. `run(y)` is called without the GIL, and returns how many it
/// wrote.
template <class T, class Run>
array<T> filled(py::ssize_t room, Run run) {
    array<T> output(room);
    T* const y = output.mutable_data();
    py::ssize_t made = 0;
    {
        const py::gil_scoped_release release;
        made = py::ssize_t(run(y));
    }
    if (made < room) {
        output.resize({made});
    }
    return output;
}

/// process() of a block that gives one output for each input.
template <class Block, class T>
array<T> process_one_to_one(Block& block, py::handle x) {
    const array<T> input = samples<T>("x", x);
    return filled<T>(input.size(), [&](T* y) {
        block.process(input.data(), input.size(), y);
        return input.size();
    });
}

/// process() of an equalizer. `run(x, count, y, starts)` is called without the GIL, and returns
/// how many of the `room` symbols it made; `prepare(room)` is called before it, with the GIL.
template <class T, class Prepare, class Run>
array<T> process_decimating(py::ssize_t sps, py::handle x, py::handle training_starts,
                            Prepare prepare, Run run) {
    const array<T> input = samples<T>("x", x);
    const auto starts = argument<std::vector<std::int64_t>>("training_starts", "a list of integers",
                                                            training_starts);
    const py::ssize_t room = (input.size() + sps - 1) / sps;
    prepare(room);
    return filled<T>(room,
                     [&](T* y) { return run(input.data(), std::size_t(input.size()), y, starts); });
}

/// The points of a name, a digital.constellation or an array.
std::vector<gr_complex> points_of(py::handle constellation);
/// The same in the order of their labels.
std::vector<gr_complex> labelled_points_of(py::handle constellation);

} // namespace gr::correntropy::bindings
