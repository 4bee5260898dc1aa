// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/tuner.h"

#include "dsp/frontend/fourier.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double least_output_sps = 4;
// With fewer samples a symbol, no gap is short enough to be filled ahead of the decimator.
constexpr double least_early_sps = 16;
constexpr double chunk_symbols = 128;
constexpr double longest_chunk = 4096; // samples, so that it stays in the cache

std::vector<halfband> stages_for(double sps) {
    std::vector<halfband> stages;
    for (; sps >= 2 * least_output_sps; sps /= 2) {
        stages.emplace_back(baseband::half_band / sps);
    }
    return stages;
}

} // namespace

template <class T>
tuner<T>::tuner(double sps, double centre)
    : d_sps(sps), d_stages(stages_for(sps)),
      d_output(std::ldexp(sps, -int(d_stages.size())), !d_stages.empty()),
      d_early(d_output, sps), d_chunk(power_of_two(std::min(chunk_symbols * sps, longest_chunk))),
      d_work(d_chunk.size() + d_early.latency()) {
    if (!d_stages.empty()) {
        // Real baseband stays real, and so needs a real signal's threshold.
        const bool is_real = !is_complex<T> && centre == 0;
        d_late.emplace(d_output, d_output.sps(), is_real ? std::optional(5.5) : std::nullopt);
    }
    set_centre(centre);
}

template <class T>
void tuner<T>::set_centre(double centre) {
    if (!d_stages.empty() && centre != d_mixer.frequency) {
        d_mixer = d_mixer.at(double(d_converted) / d_sps);
        d_mixer.frequency = centre;
        d_output.retuned(d_mixer);
    }
}

template <class T>
double tuner<T>::latency() const {
    double samples = 0;
    for (auto stage = d_stages.rbegin(); stage != d_stages.rend(); ++stage) {
        samples = 2 * samples + stage->lead();
    }
    samples += double(d_chunk.size()) + d_early.latency();
    return samples / d_sps + (d_late ? d_late->latency() / d_output.sps() : 0);
}

template <class T>
void tuner<T>::inherit(const tuner& earlier) {
    if (d_late && earlier.d_late) {
        d_late->inherit(*earlier.d_late);
    } else {
        d_early.inherit(earlier.d_early);
    }
}

template <class T>
bool tuner<T>::take(const T* in, int count) {
    if (count < int(d_chunk.size())) {
        std::copy_n(in, count, d_chunk.begin() + d_filled);
        d_filled += count;
        if (room() > 0) {
            return false;
        }
        in = d_chunk.data();
    }
    d_filled = 0;
    blank(in, int(d_chunk.size()), d_wants_blanking);
    return true;
}

template <class T>
void tuner<T>::finish() {
    blank(d_chunk.data(), std::exchange(d_filled, 0), d_wants_blanking);
    blank(nullptr, 0, false);
    // Zeros push the filters' last outputs out, one output at most for each round.
    const int round = int(std::min(d_work.size(), std::size_t(1) << d_stages.size()));
    while (!d_stages.empty() && (d_decimated << d_stages.size()) < d_converted) {
        std::fill_n(d_work.begin(), round, 0);
        decimate(round);
    }
    if (d_late) {
        store(nullptr, 0, false);
    }
}

template <class T>
void tuner<T>::blank(const T* in, int count, bool wanted) {
    const auto clean = d_early.process(in, count, wanted && (!d_late || d_sps >= least_early_sps));
    convert(clean.samples, clean.count);
    d_early.revise();
}

template <class T>
void tuner<T>::convert(const T* in, int count) {
    if (count == 0) {
        return;
    }
    cfloat* const samples = d_stages.empty() ? d_output.extend(count) : d_work.data();
    d_erased += stream_ops::admit(in, count, samples);
    if constexpr (is_complex<T>) {
        d_balance.correct(samples, count);
    }
    if (!d_stages.empty()) {
        const double time = double(d_converted) / d_sps;
        stream_ops::mix(samples, count, (-d_mixer).sampled(time, 1 / d_sps), samples);
        decimate(count);
    }
    d_converted += count;
}

template <class T>
void tuner<T>::decimate(int count) {
    for (halfband& stage : d_stages) {
        count = stage.decimate(d_work.data(), count);
    }
    d_decimated += count;
    store(d_work.data(), count, d_wants_blanking);
}

template <class T>
void tuner<T>::store(const cfloat* samples, int count, bool blanking) {
    const auto clean = d_late->process(samples, count, blanking);
    std::copy_n(clean.samples, clean.count, d_output.extend(clean.count));
    d_late->revise();
}

template class tuner<float>;
template class tuner<cfloat>;

} // namespace gr::correntropy::dsp
