// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/guarded.h"
#include "blocks/tags.h"
#include "dsp/auto/blanker.h"

#include <gnuradio/correntropy/impulse_blanker.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class impulse_blanker_impl final : public impulse_blanker<T> {
public:
    explicit impulse_blanker_impl(std::optional<double> threshold)
        : sync_block(dsp::is_complex<T> ? "impulse_blanker_cc" : "impulse_blanker_ff",
                     io_signature::make(1, 1, sizeof(T)), io_signature::make(1, 1, sizeof(T))),
          d_kernel(threshold) {
        this->set_tag_propagation_policy(block::TPP_DONT);
    }

    void process(const T* x, std::size_t count, T* y) override { d_kernel.process(x, count, y); }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override {
        forward_tags(*this, input_tags(*this, count), 1, delay());
        process(static_cast<const T*>(inputs[0]), count, static_cast<T*>(outputs[0]));
        return count;
    }

    void set_threshold(std::optional<double> value) override { d_kernel->set_threshold(value); }
    double threshold() const override { return d_kernel->threshold(); }
    void reset() override { d_kernel->reset(); }
    int delay() const override { return dsp::blanker<T>::delay; }
    std::uint64_t blanked_samples() const override { return d_kernel->blanked_samples(); }
    std::uint64_t erased_samples() const override { return d_kernel->erased_samples(); }

private:
    guarded<dsp::blanker<T>> d_kernel;
};

} // namespace

template <class T>
typename impulse_blanker<T>::sptr impulse_blanker<T>::make(std::optional<double> threshold) {
    return gnuradio::make_block_sptr<impulse_blanker_impl<T>>(threshold);
}

template class impulse_blanker<float>;
template class impulse_blanker<gr_complex>;

} // namespace gr::correntropy
