// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/tuner.h"

#include "dsp/frontend/fourier.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double least_output_sps = 4;
constexpr double real_threshold = 5.5;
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
      d_early(d_output, sps, centre,
              d_stages.size() > 1 ? spark_remover<T>::place::far_ahead
                                  : spark_remover<T>::place::input),
      d_chunk(power_of_two(std::min(chunk_symbols * sps, longest_chunk))) {
    // At 8 to 16 samples a symbol, the slowest spark that matters is short enough for the shape.
    if (d_stages.size() > 1) {
        // Real baseband stays real, and so needs a real signal's threshold.
        const bool is_real = !is_complex<T> && centre == 0;
        d_late.emplace(d_output, 2 * d_output.sps(), 0, spark_remover<cfloat>::place::behind_mixer,
                       is_real ? std::optional(real_threshold) : std::nullopt);
    }
    d_work.resize(d_chunk.size() + d_early.latency() + (d_late ? d_late->latency() : 0));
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
    return samples / d_sps + (d_late ? d_late->latency() / (2 * d_output.sps()) : 0);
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
    if (d_late) {
        const std::size_t ratio = std::size_t(1) << (d_stages.size() - 1);
        while (d_decimated * std::int64_t(ratio) < d_converted) {
            const int round = int(std::min(d_chunk.size(), ratio));
            std::fill_n(d_work.begin(), round, 0);
            decimate(round);
        }
        blank_late(0, false);
    }
    while (!d_stages.empty() && d_output.head() < double(d_converted) / d_sps) {
        d_work[0] = 0;
        halve_and_store(1);
    }
}

template <class T>
void tuner<T>::blank(const T* in, int count, bool wanted) {
    const auto clean = d_early.process(in, count, wanted);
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
    if (!d_late) {
        halve_and_store(count);
        return;
    }
    for (std::size_t n = 0; n + 1 < d_stages.size(); ++n) {
        count = d_stages[n].decimate(d_work.data(), count);
    }
    d_decimated += count;
    blank_late(count, d_wants_blanking);
}

template <class T>
void tuner<T>::blank_late(int count, bool wanted) {
    const auto clean = d_late->process(d_work.data(), count, wanted);
    if (clean.samples != d_work.data()) {
        std::copy_n(clean.samples, clean.count, d_work.begin());
    }
    halve_and_store(clean.count);
    d_late->revise();
}

template <class T>
void tuner<T>::halve_and_store(int count) {
    count = d_stages.back().decimate(d_work.data(), count);
    std::copy_n(d_work.begin(), count, d_output.extend(count));
}

template class tuner<float>;
template class tuner<cfloat>;

} // namespace gr::correntropy::dsp
