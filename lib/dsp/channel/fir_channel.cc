// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/channel/fir_channel.h"

#include "dsp/core/checks.h"

namespace gr::correntropy::dsp {
namespace {

constexpr std::size_t most_taps = 4096;
/// With samples up to largest_sample, the output then fits a float.
constexpr float largest_tap = 1e12F;
/// The filter sums a shorter run in another order, so rounding would depend on the buffers.
constexpr int tile = 4 * max_lanes;

} // namespace

template <class T>
fir_channel<T>::fir_channel(const std::vector<T>& taps) {
    set_taps(taps);
}

template <class T>
void fir_channel<T>::set_taps(const std::vector<T>& taps) {
    check_range<std::size_t>("the number of taps", taps.size(), 1, most_taps);
    buffer<T> weights(int(taps.size()));
    for (int i = 0; i < weights.size(); ++i) {
        check_range("the size of taps", std::abs(taps[i]), 0.0F, largest_tap);
        weights.set(weights.size() - 1 - i, taps[i]);
    }
    sliding_buffer<T> input(weights.size() - 1, longest_part);
    const int kept = std::min(memory(), weights.size() - 1);
    input.at(-kept).copy_from(d_input.at(-kept), kept);
    d_input = std::move(input);
    d_weights = std::move(weights);
}

template <class T>
std::vector<T> fir_channel<T>::taps() const {
    std::vector<T> taps(d_weights.size());
    for (int i = 0; i <= memory(); ++i) {
        taps[i] = d_weights[memory() - i];
    }
    return taps;
}

template <class T>
void fir_channel<T>::process(const T* x, std::size_t count, T* y) {
    for (std::size_t done = 0; done < count; done += longest_part) {
        const int part = int(std::min<std::size_t>(count - done, longest_part));
        const span<T> fresh = d_input.at(0);
        const int erased = d_ops.split(x + done, part, fresh);
        for (int i = 0; erased > 0 && i < part; ++i) {
            fresh.set(i, usable(fresh[i]) ? fresh[i] : T{});
        }
        d_erased += erased;
        convolve(fresh, part, y + done);
        d_input.slide(part);
        d_streaming = true;
    }
}

template <class T>
void fir_channel<T>::peek(int count, T* y) {
    sliding_buffer<T> rest(memory(), count);
    rest.at(-memory()).copy_from(d_input.at(-memory()), memory());
    for (int done = 0; done < count; done += longest_part) {
        convolve(rest.at(done), std::min(count - done, longest_part), y + done);
    }
}

template <class T>
void fir_channel<T>::convolve(view<T> x, int count, T* y) {
    d_output.all().clear(round_up(count, tile));
    d_ops.filter(x - memory(), d_weights.all(), d_weights.size(), d_output.all(),
                 round_up(count, tile));
    d_ops.join(d_output.all(), count, 1, 0, y);
}

template <class T>
bool fir_channel<T>::end_stream() {
    d_input.at(-memory()).clear(memory());
    return std::exchange(d_streaming, false);
}

template <class T>
void fir_channel<T>::reset() {
    end_stream();
    d_erased = 0;
}

template class fir_channel<float>;
template class fir_channel<cfloat>;

} // namespace gr::correntropy::dsp
