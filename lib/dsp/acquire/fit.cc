// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {
namespace {

// Keeps the directions that the input barely excites near where they started.
constexpr float ridge = 3e-3F;

} // namespace

template <class T>
fit_tools<T>::fit_tools(const link_setup<T>& setup)
    : d_setup(setup), d_kurtosis(setup), d_whitener(setup) {
    if constexpr (is_complex<T>) {
        d_carrier = std::make_unique<carrier_search>(setup.symbols, setup.widest_offset);
    }
}

template <class T>
std::optional<window<T>> fit_tools<T>::take(const sample_store<T>& input, symbol_index first,
                                            int count, levelling how) {
    d_whitened = {};
    spent += (how == levelling::moments ? 2 : 6) * count;
    return window<T>::take(d_setup, input, first, count, how);
}

template <class T>
void fit_tools<T>::filter(const window<T>& input, const link_model<T>& model, span<T> out) {
    spent += work(input.count() + pass_overhead) * (2 + d_setup.layout.size() / max_lanes) / 4;
    input.filter(model, out);
}

template <class T>
int fit_tools<T>::free_taps(const window<T>& input, link_model<T>& model, int wanted) {
    const int taps = std::min({wanted, d_setup.layout.num_taps, whitener<T>::most_taps});
    if (taps == 0) {
        return 0;
    }
    model.fitted_symbols = input.count();
    if (std::tuple(taps, model.slide, &input) != d_whitened) {
        d_whitener.prepare(input.rows(), input.row_start(model), input.count(),
                           {taps, -model.slide * d_setup.layout.sps, ridge, 0});
        d_whitened = {taps, model.slide, &input};
        spent += input.count() + taps * taps * taps / 2;
    }
    return taps;
}

template <class T>
void fit_tools<T>::descend(const window<T>& input, view<T> errors, float step,
                           link_model<T>& model) const {
    const buffer<T> gradient = input.correlate(model, errors);
    buffer<T> direction(gradient.size());
    d_whitener.apply(gradient.all(), direction.all());
    d_setup.ops.combine(1, model.taps.all(), step / float(input.count()), direction.all(),
                        model.taps.all(), gradient.size());
}

template class fit_tools<float>;
template class fit_tools<cfloat>;

} // namespace gr::correntropy::dsp
