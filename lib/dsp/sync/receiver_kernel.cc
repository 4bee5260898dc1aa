// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/receiver_kernel.h"

#include "dsp/core/checks.h"

namespace gr::correntropy::dsp {
namespace {

template <class T>
void check_frequency(const radio_settings& given, double frequency) {
    const double nyquist = given.sample_rate / 2;
    if (!given.format.has_carrier) {
        if (frequency != 0) {
            refuse("frequency must be 0 for real baseband, got ", frequency,
                   "; auto_receiver_fc takes a real signal on a carrier");
        }
    } else if (is_complex<T>) {
        check_range("frequency", frequency, -nyquist, nyquist);
    } else {
        // Any nearer to 0 or to the Nyquist frequency, the signal overlaps its mirror image.
        const bool minimum_shift = given.format.kind == keying::minimum_shift;
        const double half_band = given.symbol_rate / (minimum_shift ? 4 : 2);
        check_range("for real samples, the size of frequency", std::abs(frequency), half_band,
                    nyquist - half_band);
    }
}

template <class T>
radio_settings checked(radio_settings given) {
    signal_format& format = given.format;
    check_positive("sample_rate", given.sample_rate);
    check_positive("symbol_rate", given.symbol_rate);
    check_range("rolloff", format.rolloff, 0.05, 1.0);
    if (!format.has_carrier && format.kind != keying::plain) {
        refuse("constellation must be real for real baseband");
    }
    const bool minimum_shift = format.kind == keying::minimum_shift;
    const double band = minimum_shift ? 1 : 1 + format.rolloff;
    const double least = (!is_complex<T> && format.has_carrier ? 2 : 1) * band;
    check_range("sample_rate / symbol_rate", given.sample_rate / given.symbol_rate,
                least * (1 - 1e-9), receiver_kernel<T>::max_sps);
    check_frequency<T>(given, given.frequency);
    check_range("antennas", given.antennas, 1, receiver_kernel<T>::max_antennas);
    check_range("streams", given.streams, 1, std::min(given.antennas, 2));
    if (given.streams > 1 && (format.staggered() || !given.frame.empty())) {
        refuse("streams must be 1 with a frame, and for OQPSK, MSK and GMSK");
    }
    if (minimum_shift) {
        format.rolloff = 0.9; // the nearest to the pulses of MSK and of GMSK
    }
    return given;
}

template <class T>
std::vector<baseband*> add_tuners(std::deque<tuner<T>>& tuners, int count, double sps,
                                  double frequency) {
    std::vector<baseband*> outputs(count);
    for (baseband*& output : outputs) {
        output = &tuners.emplace_back(sps, frequency).output();
    }
    return outputs;
}

} // namespace

template <class T>
receiver_kernel<T>::stream::stream(receiver_kernel& owner, double frequency)
    : array(add_tuners(fronts, owner.d_settings.antennas, owner.sps(), frequency), frequency),
      back(array, owner.d_settings.streams, owner.d_settings.format,
           owner.d_layout ? &*owner.d_layout : nullptr, *owner.d_detector, frequency,
           owner.d_readings, owner.d_locked) {}

template <class T>
std::uint64_t receiver_kernel<T>::erased_samples() const {
    std::uint64_t total = d_erased;
    for (const tuner<T>& front : d_stream->fronts) {
        total += front.erased_samples();
    }
    return total;
}

template <class T>
std::vector<double> receiver_kernel<T>::input_snrs() const {
    std::vector<double> snrs = d_settings.antennas > 1 ? d_readings.input_snrs : std::vector{snr()};
    snrs.resize(d_settings.antennas);
    return snrs;
}

template <class T>
void receiver_kernel<T>::prepare(output_items& out) const {
    out.second.resize(d_settings.streams - 1);
    out.catch_up_second();
}

template <class T>
receiver_kernel<T>::receiver_kernel(radio_settings settings)
    : d_settings(checked<T>(std::move(settings))) {
    if (!d_settings.frame.empty()) {
        d_layout.emplace(d_settings.frame, d_settings.format);
    }
    reset();
}

template <class T>
void receiver_kernel<T>::reset() {
    d_stream.reset();
    d_detector = symbol_detector::make(d_settings.format);
    d_readings = {{}, d_settings.frequency / unit()};
    d_marks.clear();
    d_items = 0;
    d_locked = false;
    d_first_lock.reset();
    d_locked_items = d_losses = d_erased = 0;
    begin_stream();
}

template <class T>
void receiver_kernel<T>::begin_stream() {
    d_erased = d_stream ? erased_samples() : 0;
    const auto earlier =
        std::exchange(d_stream, std::make_unique<stream>(*this, d_settings.frequency / unit()));
    for (std::size_t a = 0; earlier && a < earlier->fronts.size(); ++a) {
        d_stream->fronts[a].inherit(earlier->fronts[a]);
    }
    d_retune = false;
    set_remove_impulses(d_settings.remove_impulses);
}

template <class T>
void receiver_kernel<T>::process(const std::vector<const T*>& in, std::size_t count,
                                 output_items& out) {
    if (d_retune && count > 0) {
        flush(out);
    }
    const std::size_t first_item = out.values.size();
    const std::size_t first_event = out.events.size();
    auto& [fronts, array, back, samples] = *d_stream;
    prepare(out);
    for (; !d_marks.empty() && d_marks.front() < d_samples + std::int64_t(count);
         d_marks.pop_front()) {
        back.mark(double(d_marks.front() - d_samples + samples) / sps());
    }
    for (std::size_t done = 0; done < count;) {
        const int part = int(std::min<std::size_t>(count - done, fronts[0].room()));
        bool complete = false;
        for (std::size_t a = 0; a < fronts.size(); ++a) {
            complete = fronts[a].take(in[a] + done, part);
        }
        if (complete) {
            back.advance(out);
            for (tuner<T>& front : fronts) {
                front.set_centre(back.centre());
                front.set_blanking(d_settings.remove_impulses && !array.wants_sparks_left());
            }
        }
        done += part;
    }
    samples += std::int64_t(count);
    d_samples += std::int64_t(count);
    count_outputs(out, first_item, first_event);
}

template <class T>
void receiver_kernel<T>::flush(output_items& out) {
    const std::size_t first_item = out.values.size();
    const std::size_t first_event = out.events.size();
    prepare(out);
    if (d_stream->samples > 0) {
        for (tuner<T>& front : d_stream->fronts) {
            front.finish();
        }
        d_stream->back.finish(out);
    }
    count_outputs(out, first_item, first_event);
    begin_stream();
}

template <class T>
void receiver_kernel<T>::count_outputs(output_items& out, std::size_t first_item,
                                       std::size_t first_event) {
    std::size_t counted = first_item;
    const auto count_until = [&](std::size_t item) {
        d_locked_items += d_locked ? item - counted : 0;
        d_items += std::int64_t(item - counted);
        counted = item;
    };
    auto next_packet = out.packets.end();
    for (std::size_t k = first_event; k < out.events.size(); ++k) {
        next_packet -= int(out.events[k].what == output_items::change::frame);
    }
    for (std::size_t k = first_event; k < out.events.size(); ++k) {
        const auto [item, what] = out.events[k];
        if (what == output_items::change::frame) {
            next_packet->place = std::int64_t(item);
            next_packet->offset = next_packet->offset * unit() - d_settings.frequency;
            ++next_packet;
        } else if (what != output_items::change::mark) {
            count_until(item);
            d_locked = what == output_items::change::locked;
            d_first_lock = d_locked ? d_first_lock.value_or(d_items) : d_first_lock;
            d_losses += int(!d_locked);
        }
    }
    count_until(out.values.size());
    out.catch_up_second();
}

template <class T>
void receiver_kernel<T>::mark(std::size_t sample) {
    d_marks.push_back(d_samples + std::int64_t(sample));
}

template <class T>
void receiver_kernel<T>::set_frequency(double frequency) {
    check_frequency<T>(d_settings, frequency);
    d_settings.frequency = frequency;
    d_retune = d_retune || d_stream->samples == 0 || !d_stream->back.follow_to(frequency / unit());
}

template <class T>
void receiver_kernel<T>::set_remove_impulses(bool remove) {
    d_settings.remove_impulses = remove;
    for (tuner<T>& front : d_stream->fronts) {
        front.set_blanking(remove);
    }
    d_detector->set_remove_impulses(remove);
}

template <class T>
int receiver_kernel<T>::delay() const {
    const double symbols = d_stream->fronts[0].latency() + d_stream->back.delay();
    return int(std::ceil(symbols)) * d_detector->items_a_symbol();
}

template <class T>
int receiver_kernel<T>::longest_delay() const {
    const double symbols = d_stream->fronts[0].latency() + d_stream->back.longest_delay();
    return int(std::ceil(symbols)) * d_detector->items_a_symbol();
}

template class receiver_kernel<float>;
template class receiver_kernel<cfloat>;

} // namespace gr::correntropy::dsp
