// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/tuner.h"

#include "dsp/frontend/fourier.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double least_output_sps = 4;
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
      d_chunk(power_of_two(std::min(chunk_symbols * sps, longest_chunk))),
      d_blanked(std::max<std::size_t>(d_chunk.size(), blanker<T>::delay)),
      d_work(d_blanked.size()) {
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
    return (samples + double(d_chunk.size()) + blanker<T>::delay) / d_sps;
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
    blank(in, int(d_chunk.size()));
    return true;
}

template <class T>
void tuner<T>::finish() {
    blank(d_chunk.data(), std::exchange(d_filled, 0));
    end_blanking();
    // Zeros push the filters' last outputs out, one output at most for each round.
    const int round = int(std::min(d_work.size(), std::size_t(1) << d_stages.size()));
    while (!d_stages.empty() && d_output.head() < double(d_converted) / d_sps) {
        std::fill_n(d_work.begin(), round, 0);
        decimate(round);
    }
}

template <class T>
void tuner<T>::blank(const T* in, int count) {
    if (!d_wants_blanking) {
        end_blanking();
        convert(in, count);
        return;
    }
    d_blanker.process(in, count, d_blanked.data());
    const int skipped = std::min(d_filler, count);
    d_filler -= skipped;
    convert(d_blanked.data() + skipped, count - skipped);
}

template <class T>
void tuner<T>::end_blanking() {
    if (d_blanker.flush(d_blanked.data()) > 0) {
        convert(d_blanked.data() + d_filler, blanker<T>::delay - d_filler);
        d_filler = blanker<T>::delay;
    }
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
    std::copy_n(d_work.begin(), count, d_output.extend(count));
}

template class tuner<float>;
template class tuner<cfloat>;

} // namespace gr::correntropy::dsp
