// SPDX-License-Identifier: GPL-3.0-or-later
// Conversions between PMT values and settings.
#pragma once

#include "dsp/core/checks.h"

#include <pmt/pmt.h>

#include <string>
#include <vector>

namespace gr::correntropy {

inline pmt::pmt_t to_pmt(float value) { return pmt::from_double(value); }
inline pmt::pmt_t to_pmt(dsp::cfloat value) { return pmt::from_complex(value); }
inline pmt::pmt_t to_pmt(const std::vector<float>& values) {
    return pmt::init_f32vector(values.size(), values);
}
inline pmt::pmt_t to_pmt(const std::vector<dsp::cfloat>& values) {
    return pmt::init_c32vector(values.size(), values);
}

inline void put(pmt::pmt_t& dict, const char* key, const pmt::pmt_t& value) {
    dict = pmt::dict_add(dict, pmt::intern(key), value);
}

inline double number_from(const std::string& name, const pmt::pmt_t& value) {
    if (pmt::is_uint64(value)) {
        return double(pmt::to_uint64(value));
    }
    if (!pmt::is_real(value) && !pmt::is_integer(value)) {
        dsp::refuse(name, " must be a real number");
    }
    return pmt::to_double(value);
}

inline bool flag_from(const std::string& name, const pmt::pmt_t& value) {
    if (!pmt::is_bool(value) && !pmt::is_integer(value)) {
        dsp::refuse(name, " must be true or false");
    }
    return pmt::is_bool(value) ? pmt::to_bool(value) : pmt::to_long(value) != 0;
}

/// Takes what pmt.to_pmt makes of lists, tuples and NumPy arrays, and vectors of integers.
template <class T>
std::vector<T> samples_from(const std::string& name, const pmt::pmt_t& value) {
    std::vector<dsp::cfloat> values;
    const auto append = [&values](const auto& elements) {
        for (const auto element : elements) {
            values.emplace_back(element);
        }
    };
    if (pmt::is_f32vector(value)) {
        append(pmt::f32vector_elements(value));
    } else if (pmt::is_f64vector(value)) {
        append(pmt::f64vector_elements(value));
    } else if (pmt::is_c32vector(value)) {
        append(pmt::c32vector_elements(value));
    } else if (pmt::is_c64vector(value)) {
        append(pmt::c64vector_elements(value));
    } else if (pmt::is_s16vector(value)) {
        append(pmt::s16vector_elements(value));
    } else if (pmt::is_s32vector(value)) {
        append(pmt::s32vector_elements(value));
    } else if (pmt::is_s64vector(value)) {
        append(pmt::s64vector_elements(value));
    } else if (pmt::is_vector(value) || pmt::is_tuple(value)) {
        const pmt::pmt_t tuple = pmt::to_tuple(value);
        for (std::size_t i = 0; i < pmt::length(tuple); ++i) {
            const pmt::pmt_t element = pmt::tuple_ref(tuple, i);
            values.emplace_back(pmt::is_complex(element) ? pmt::to_complex(element)
                                                         : number_from("each of " + name, element));
        }
    } else {
        dsp::refuse(name, " must be a vector of numbers");
    }
    std::vector<T> samples;
    for (const dsp::cfloat element : values) {
        if (!dsp::is_complex<T> && element.imag() != 0) {
            dsp::refuse(name, " must be real on a float block");
        }
        samples.push_back(dsp::as_sample<T>(element));
    }
    return samples;
}

} // namespace gr::correntropy
