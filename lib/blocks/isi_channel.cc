// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/delaying_block.h"
#include "blocks/guarded.h"
#include "dsp/channel/fir_channel.h"

#include <gnuradio/correntropy/isi_channel.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
int main_path(const std::vector<T>& taps) {
    const auto weaker = [](T a, T b) { return std::abs(a) < std::abs(b); };
    return int(std::max_element(taps.begin(), taps.end(), weaker) - taps.begin());
}

template <class T>
class isi_channel_impl final : public isi_channel<T>, public delaying_block {
public:
    isi_channel_impl(const std::vector<T>& taps, const std::string& length_tag)
        : block(dsp::is_complex<T> ? "isi_channel_cc" : "isi_channel_ff",
                io_signature::make(1, 1, sizeof(T)), io_signature::make(1, 1, sizeof(T))),
          delaying_block(1, main_path(taps), length_tag), d_kernel(taps),
          d_main_path(main_path(taps)) {
        // What follows is often a Python block, which is slow on short buffers.
        set_min_output_buffer(0, long{1} << 16);
    }

    void process(const T* x, std::size_t count, T* y) override { d_kernel.process(x, count, y); }

    std::size_t flush(T* y) override {
        const dsp::flush_denormals flush;
        const auto kernel = d_kernel.operator->();
        kernel->peek(d_main_path, y);
        return kernel->end_stream() ? d_main_path : 0;
    }

    std::vector<T> taps() const override { return d_kernel->taps(); }
    void set_taps(const std::vector<T>& taps) override { d_kernel->set_taps(taps); }
    void reset() override { d_kernel->reset(); }
    int delay() const override { return d_main_path; }
    std::uint64_t erased_samples() const override { return d_kernel->erased_samples(); }

private:
    void take(const void* samples, std::size_t count, gr_vector_void_star& outputs) override {
        process(static_cast<const T*>(samples), count, static_cast<T*>(outputs[0]));
    }

    void peek(const void* /*samples*/, std::size_t /*count*/,
              gr_vector_void_star& outputs) override {
        const dsp::flush_denormals flush;
        d_kernel->peek(d_main_path, static_cast<T*>(outputs[0]));
    }

    void end_stream() override { d_kernel->end_stream(); }

    guarded<dsp::fir_channel<T>> d_kernel;
    int d_main_path;
};

} // namespace

template <class T>
typename isi_channel<T>::sptr isi_channel<T>::make(const std::vector<T>& taps,
                                                   const std::string& length_tag) {
    return gnuradio::make_block_sptr<isi_channel_impl<T>>(taps, length_tag);
}

template class isi_channel<float>;
template class isi_channel<gr_complex>;

} // namespace gr::correntropy
