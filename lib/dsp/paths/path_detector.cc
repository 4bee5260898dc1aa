// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/path_detector.h"

#include "dsp/detect/sequence_search.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int longest_row = 2 * path_window::margin + 2;
constexpr int beam_width = 8;
// The last symbols of a range are judged with this many after them, beyond a row's length.
constexpr int run_out = 8;
// A row ends where the rest of it would add this share to the noise.
constexpr float row_cut_off = 0.01F;
// A value with more noise is shrunk, so that a fade gives no huge outputs.
constexpr float most_variance = 4;
constexpr float least_precision = 1e-6F;
// So many fit in a double.
constexpr int ratios_a_logarithm = 8;

template <class T>
class detector_of final : public path_detector {
public:
    detector_of(const symbol_set& set, const link_samples& samples)
        : d_set(set), d_samples(samples), d_points(set.symbols.points.points()),
          d_search(d_points, longest_row, beam_width), d_row(longest_row) {}

    float detect(const path_array& fit, symbol_range range, symbol_beliefs& beliefs) override {
        factor(fit, range, beliefs, false);
        for (int age = 0; age < d_band.length; ++age) {
            d_row.set(age, as_sample<T>(mean_before(beliefs, range.first, age + 1)));
        }
        d_search.start(d_row.all().first(d_band.length));
        const symbol_index end = std::min(range.end + d_band.length, d_newest + 1);
        double evidence = 0;
        for (symbol_index k = range.first; k < end;) {
            double product = 1;
            for (const symbol_index stop = std::min(k + ratios_a_logarithm, end); k < stop; ++k) {
                const float ratio = push(k, range.first, beliefs);
                product *= range.holds(k) ? ratio + 1e-9F : 1;
            }
            evidence += std::log(product);
        }
        d_found.resize(symbol_range{range.first, end}.within(range).size());
        d_search.take(int(d_found.size()), d_found.data());
        for (int n = 0; n < int(d_found.size()); ++n) {
            adopt(d_found[n], range.first + n, beliefs);
            note_input(fit.lead(), fit.links().front(), range.first + n, beliefs[range.first + n]);
        }
        return float(evidence);
    }

    float evidence_of_known(const path_array& fit, symbol_range range,
                            const symbol_beliefs& beliefs) override {
        factor(fit, range, beliefs, true);
        float evidence = 0;
        for (symbol_index k = range.first; k < std::min(range.end, d_newest + 1); ++k) {
            if (beliefs[k].from == belief::basis::known) {
                const auto [value, variance] = own_evidence(k, beliefs);
                evidence += d_set.evidence_of(beliefs[k].mean, value, variance);
            }
        }
        return evidence;
    }

private:
    /// Makes the rows for `range` and a little more. If `doubting`, its known symbols are not used.
    void factor(const path_array& fit, symbol_range range, const symbol_beliefs& beliefs,
                bool doubting) {
        const int rows = d_samples.rows();
        const auto symbol_of = [rows](int lag) { return int(std::floor(double(lag) / rows)); };
        int earliest = path_window::margin;
        int latest = -earliest;
        for (const path_window& window : fit.windows()) {
            for (const path_pulse& pulse : window.pulses()) {
                earliest = std::min(earliest, symbol_of(pulse.first_lag));
                latest = std::max(latest, symbol_of(pulse.end_lag() - 1));
            }
        }
        const int length = latest - earliest + 1;
        d_newest =
            std::min(fit.lead().range().end - 1 - earliest, range.end + 2 * length + run_out);
        d_band.clear(length, int(std::max<symbol_index>(d_newest + 1 - range.first, 0)));
        for (const path_window& window : fit.windows()) {
            add(window, earliest);
        }
        d_known.resize(d_band.count);
        for (int q = 0; q < d_band.count; ++q) {
            const belief& symbol = beliefs[d_newest - q];
            const bool used =
                symbol.from == belief::basis::known && !(doubting && range.holds(d_newest - q));
            d_known[q] = used ? symbol.mean - d_set.centre : erased_sample<cfloat>;
        }
        d_ops.eliminate(d_known.data(), d_band);
    }

    /// Adds a beam to the band, whose rows begin with the lag of `earliest` symbols.
    void add(const path_window& window, int earliest) {
        const int rows = d_samples.rows();
        const int paths = int(window.pulses().size());
        d_pulses.make_room(paths * d_band.length * rows);
        const int newest = int(d_newest + earliest - window.range().first) * rows;
        band_samples samples{newest, rows,           window.samples(), window.precisions(),
                             {},     d_pulses.all(), d_set.centre};
        for (int p = 0; p < paths; ++p) {
            samples.gains.push_back(window.gain_of(p));
            for (int lag = 0; lag < d_band.length * rows; ++lag) {
                d_pulses.set(lag * paths + p, window.pulses()[p].at(earliest * rows + lag));
            }
        }
        d_ops.add(samples, d_band);
    }

    cfloat mean_before(const symbol_beliefs& beliefs, symbol_index k, int age) const {
        return k - age >= beliefs.held().first ? beliefs[k - age].mean - d_set.centre : 0;
    }

    /// What the symbols from `age` before k on add to its row's sum, and the share of its precision
    /// that their doubt leaves.
    std::pair<cfloat, float> earlier(symbol_index k, int age, const symbol_beliefs& beliefs) const {
        const view<cfloat> row = d_band.row(int(d_newest - k));
        const auto end = int(std::min<symbol_index>(d_band.length, k - beliefs.held().first + 1));
        const belief* const own = &beliefs[k];
        cfloat sum = 0;
        float doubt = 0;
        for (int d = age; d < end; ++d) {
            sum += row[d] * (own[-d].mean - d_set.centre);
            doubt += power(row[d]) * own[-d].variance;
        }
        return {sum, doubt > 0 ? 1 / (1 + doubt / std::max(row[0].real(), least_precision)) : 1};
    }

    /// A symbol's value and variance, given what is thought of those before it.
    std::pair<cfloat, float> own_evidence(symbol_index k, const symbol_beliefs& beliefs) const {
        const auto [sum, share] = earlier(k, 1, beliefs);
        const int q = int(d_newest - k);
        const float variance = 1 / std::max(d_band.row(q)[0].real(), least_precision);
        return {(d_band.sums[q] - sum) * variance + d_set.centre, variance / share};
    }

    float push(symbol_index k, symbol_index first, const symbol_beliefs& beliefs) {
        const int q = int(d_newest - k);
        if (usable(d_known[q])) {
            // It has been taken out of the other rows, so its own says nothing more.
            const T known = as_sample<T>(d_known[q]);
            d_row.set(0, 1);
            d_search.set_row(d_row.all().first(1));
            d_search.push(known, &known);
            return 1;
        }
        const view<cfloat> row = d_band.row(q);
        const float share =
            k - first < d_band.length ? earlier(k, int(k - first) + 1, beliefs).second : 1;
        const float lead = std::sqrt(share * std::max(row[0].real(), least_precision) + 1);
        const float scale = share / lead;
        int length = d_band.length;
        for (float rest = 0;
             length > 1 && (rest += power(row[length - 1] * scale)) < row_cut_off;) {
            --length;
        }
        d_array_ops.scale(scale, {row.re(), int(row.im() - row.re()), length}, d_row.all(), length);
        d_row.set(0, lead);
        d_search.set_row(d_row.all().first(length));
        return d_search.push(as_sample<T>(d_band.sums[q]) * scale);
    }

    void adopt(const found_symbol<T>& found, symbol_index k, symbol_beliefs& beliefs) const {
        belief& symbol = beliefs[k];
        if (symbol.from == belief::basis::known) {
            std::tie(symbol.value, symbol.value_variance) = own_evidence(k, beliefs);
        } else {
            symbol = {found.mean + d_set.centre, found.variance, belief::basis::detected,
                      found.value + d_set.centre, found.noise};
        }
        if (!(usable(symbol.value) && usable(symbol.mean) && symbol.value_variance > 0 &&
              symbol.value_variance < no_limit)) {
            const bool known = symbol.from == belief::basis::known;
            symbol = {known ? symbol.mean : d_set.centre, known ? 0.0F : 1.0F, symbol.from,
                      d_set.centre, 1 / least_precision};
        }
        symbol.misfit =
            (power(symbol.value - symbol.mean) + symbol.variance) / symbol.value_variance;
        if (symbol.value_variance > most_variance) {
            const float shrink = std::sqrt(most_variance / symbol.value_variance);
            symbol.value = (symbol.value - d_set.centre) * shrink + d_set.centre;
            symbol.value_variance *= shrink;
        }
    }

    void note_input(const path_window& window, const path_profile& link, symbol_index k,
                    belief& symbol) const {
        const int n = int(k - window.range().first) * d_samples.rows();
        symbol.input = window.samples()[n] / link.gain;
        symbol.hit = window.hit(n);
    }

    const band_ops<T>& d_ops = band_ops<T>::current();
    const array_ops<T>& d_array_ops = array_ops<T>::current();
    const symbol_set& d_set;
    const link_samples& d_samples;
    constellation<T> d_points;
    sequence_search<T> d_search;
    band_matrix d_band;
    symbol_index d_newest = 0; // the symbol of its first row
    growing<cfloat> d_pulses;
    signal d_known;
    buffer<T> d_row;
    std::vector<found_symbol<T>> d_found;
};

} // namespace

std::unique_ptr<path_detector> path_detector::make(const symbol_set& set,
                                                   const link_samples& samples) {
    if (set.real) {
        return std::make_unique<detector_of<float>>(set, samples);
    }
    return std::make_unique<detector_of<cfloat>>(set, samples);
}

} // namespace gr::correntropy::dsp
