// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/filter/quality_meter.h"

#include "dsp/core/median.h"

#include <vector>

namespace gr::correntropy::dsp {
namespace {

constexpr int fewest_symbols = 64;
constexpr double highest_ratio = 1e15;

/// The mean of the squared errors that Gaussian noise of their median could explain.
template <class T>
double quiet_power(std::vector<float> powers) {
    const float typical = median_in_place(powers.data(), int(powers.size()));
    const float limit = typical / gaussian_median_power<T> * (is_complex<T> ? 8 : 12);
    double total = 0;
    int count = 0;
    for (const float value : powers) {
        if (value <= limit) {
            total += value;
            ++count;
        }
    }
    return total / count;
}

/// quiet_power() about the median.
template <class T>
double quiet_variance(const buffer<T>& values, int count) {
    buffer<T> scratch(count);
    scratch.all().copy_from(values.all(), count);
    const T centre = median_in_place(scratch.all(), count);
    std::vector<float> powers(count);
    for (int i = 0; i < count; ++i) {
        powers[i] = power(values[i] - centre);
    }
    return quiet_power<T>(std::move(powers));
}

template <class T>
double variance(const std::vector<T>& values) {
    wide<T> total = 0;
    double squares = 0;
    for (const T value : values) {
        total += value;
        squares += power(value);
    }
    const auto count = double(values.size());
    return squares / count - power(total / count);
}

double decibels(double signal, double error) {
    if (signal == error) {
        return 0;
    }
    return 10 * std::log10(std::clamp(signal / error, 1 / highest_ratio, highest_ratio));
}

} // namespace

template <class T>
void quality_meter<T>::add(view<T> output, view<T> desired, int count) {
    for (int done = 0; done < count;) {
        const int part = std::min(count - done, capacity - d_next);
        (d_output.all() + d_next).copy_from(output + done, part);
        if (d_points == nullptr) {
            (d_desired.all() + d_next).copy_from(desired + done, part);
        }
        done += part;
        d_count = std::max(d_count, d_next + part);
        d_next = (d_next + part) % capacity;
    }
}

template <class T>
quality quality_meter<T>::measure() const {
    if (d_count < fewest_symbols) {
        return {};
    }
    return d_points != nullptr ? against_points() : against_desired();
}

template <class T>
quality quality_meter<T>::against_points() const {
    std::vector<T> decisions(d_count);
    std::vector<float> errors(d_count);
    for (int i = 0; i < d_count; ++i) {
        decisions[i] = d_points->nearest(d_output[i]);
        errors[i] = power(decisions[i] - d_output[i]);
    }
    const double error = quiet_power<T>(std::move(errors));
    // Outputs spread evenly between the points would have twice this error.
    const bool eye_open = error < dimensions<T> * power(double(d_points->spacing())) / 25;
    const bool collapsed = variance(decisions) < variance(d_points->points()) / 2;
    return {decibels(d_points->power(), error), eye_open && !collapsed};
}

template <class T>
quality quality_meter<T>::against_desired() const {
    buffer<T> errors(d_count);
    for (int i = 0; i < d_count; ++i) {
        errors.set(i, d_desired[i] - d_output[i]);
    }
    const double before = quiet_variance(d_desired, d_count);
    const double after = quiet_variance(errors, d_count);
    return {decibels(before, after), after < before / 2};
}

template class quality_meter<float>;
template class quality_meter<cfloat>;

} // namespace gr::correntropy::dsp
