// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/guarded.h"
#include "dsp/noise/noise_kernel.h"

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

    void process(const T* x, std::size_t count, T* y) override { d_kernel.process(x, count, y); }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override {
        process(static_cast<const T*>(inputs[0]), count, static_cast<T*>(outputs[0]));
        return count;
    }

    noise_model model() const override { return d_kernel->model(); }
    void set_model(const noise_model& model) override { d_kernel->set_model(model); }
    void reset() override { d_kernel->reset(); }
    std::uint64_t erased_samples() const override { return d_kernel->erased_samples(); }

private:
    guarded<dsp::noise_kernel<T>> d_kernel;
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
