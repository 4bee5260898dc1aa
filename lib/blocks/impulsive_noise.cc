// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/fair_mutex.h"
#include "dsp/noise/noise_kernel.h"
#include "dsp/simd/flush_denormals.h"

#include <gnuradio/correntropy/impulsive_noise.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class impulsive_noise_impl final : public impulsive_noise<T> {
public:
    impulsive_noise_impl(const noise_model& model, std::uint64_t seed)
        : sync_block(dsp::is_complex<T> ? "impulsive_noise_cc" : "impulsive_noise_ff",
                     io_signature::make(1, 1, sizeof(T)), io_signature::make(1, 1, sizeof(T))),
          d_kernel(model, seed) {}

    void process(const T* x, std::size_t count, T* y) override {
        constexpr std::size_t slice = 16384;
        const dsp::flush_denormals flush;
        for (std::size_t done = 0; done < count; done += slice) {
            const std::lock_guard hold(d_mutex);
            d_kernel.process(x + done, std::min(slice, count - done), y + done);
        }
    }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override {
        process(static_cast<const T*>(inputs[0]), count, static_cast<T*>(outputs[0]));
        return count;
    }

    noise_model model() const override {
        const std::lock_guard hold(d_mutex);
        return d_kernel.model();
    }
    void set_model(const noise_model& model) override {
        const std::lock_guard hold(d_mutex);
        d_kernel.set_model(model);
    }
    void reset() override {
        const std::lock_guard hold(d_mutex);
        d_kernel.reset();
    }
    std::uint64_t erased_samples() const override {
        const std::lock_guard hold(d_mutex);
        return d_kernel.erased_samples();
    }

private:
    mutable fair_mutex d_mutex;
    dsp::noise_kernel<T> d_kernel;
};

} // namespace

template <class T>
typename impulsive_noise<T>::sptr impulsive_noise<T>::make(const noise_model& model,
                                                           std::uint64_t seed) {
    return gnuradio::make_block_sptr<impulsive_noise_impl<T>>(model, seed);
}

template class impulsive_noise<float>;
template class impulsive_noise<gr_complex>;

} // namespace gr::correntropy
