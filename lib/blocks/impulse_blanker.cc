// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/delaying_block.h"
#include "blocks/guarded.h"
#include "dsp/sparks/blanker.h"

#include <gnuradio/correntropy/impulse_blanker.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class impulse_blanker_impl final : public impulse_blanker<T>, public delaying_block {
public:
    impulse_blanker_impl(std::optional<double> threshold, const std::string& length_tag)
        : block(dsp::is_complex<T> ? "impulse_blanker_cc" : "impulse_blanker_ff",
                io_signature::make(1, 1, sizeof(T)), io_signature::make(1, 1, sizeof(T))),
          delaying_block(1, dsp::blanker<T>::delay, length_tag), d_kernel(threshold) {}

    void process(const T* x, std::size_t count, T* y) override { d_kernel.process(x, count, y); }

    std::size_t flush(T* y) override {
        const dsp::flush_denormals flush;
        return d_kernel->flush(y);
    }

    void set_threshold(std::optional<double> value) override { d_kernel->set_threshold(value); }
    double threshold() const override { return d_kernel->threshold(); }
    void reset() override { d_kernel->reset(); }
    int delay() const override { return dsp::blanker<T>::delay; }
    std::uint64_t blanked_samples() const override { return d_kernel->blanked_samples(); }
    std::uint64_t erased_samples() const override { return d_kernel->erased_samples(); }

private:
    void take(const void* samples, std::size_t count, gr_vector_void_star& outputs) override {
        process(static_cast<const T*>(samples), count, static_cast<T*>(outputs[0]));
    }

    void peek(const void* /*samples*/, std::size_t /*count*/,
              gr_vector_void_star& outputs) override {
        const dsp::flush_denormals flush;
        d_kernel->peek(static_cast<T*>(outputs[0]));
    }

    void end_stream() override { flush(std::vector<T>(delay()).data()); }

    guarded<dsp::blanker<T>> d_kernel;
};

} // namespace

template <class T>
typename impulse_blanker<T>::sptr impulse_blanker<T>::make(std::optional<double> threshold,
                                                           const std::string& length_tag) {
    return gnuradio::make_block_sptr<impulse_blanker_impl<T>>(threshold, length_tag);
}

template class impulse_blanker<float>;
template class impulse_blanker<gr_complex>;

} // namespace gr::correntropy
