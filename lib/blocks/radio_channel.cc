// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/guarded.h"
#include "blocks/resampling_block.h"
#include "dsp/simulate/channel_kernel.h"

#include <gnuradio/correntropy/radio_channel.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

class radio_channel_impl final : public radio_channel_cc, public resampling_block {
public:
    radio_channel_impl(const radio_link& link, const std::string& length_tag)
        : block("radio_channel_cc", io_signature::make(1, 1, sizeof(gr_complex)),
                io_signature::make(1, 1, sizeof(gr_complex))),
          resampling_block(link.symbol_rate / link.sample_rate, 1, length_tag), d_kernel(link) {}

    std::vector<gr_complex> process(const gr_complex* symbols, std::size_t count) override {
        dsp::output_items made;
        take({symbols}, count, {}, made);
        return std::move(made.values);
    }

    std::vector<gr_complex> flush() override {
        dsp::output_items made;
        drain(made);
        return std::move(made.values);
    }

    void reset() override {
        const auto kernel = d_kernel.operator->();
        kernel->reset();
        forget_marks();
    }

    void set_frequency(double value) override { d_kernel->set(&radio_link::frequency, value); }
    void set_clock_error(double value) override { d_kernel->set(&radio_link::clock_error, value); }
    void set_doppler_spread(double value) override {
        d_kernel->set(&radio_link::doppler_spread, value);
    }
    std::uint64_t erased_samples() const override { return d_kernel->erased_samples(); }

private:
    /// Setters get their turn between slices of this many symbols.
    static constexpr std::size_t slice = 256;

    void take(const gr_vector_const_void_star& symbols, std::size_t count,
              const std::vector<std::size_t>& marks, dsp::output_items& out) override {
        const dsp::flush_denormals flush;
        for (const std::size_t mark : marks) {
            d_kernel->mark(mark);
        }
        for (std::size_t done = 0; done < count; done += slice) {
            d_kernel->process(static_cast<const gr_complex*>(symbols[0]) + done,
                              std::min(slice, count - done), out);
        }
    }

    void drain(dsp::output_items& out) override {
        const dsp::flush_denormals flush;
        d_kernel->flush(out);
    }

    guarded<dsp::channel_kernel> d_kernel;
};

} // namespace

radio_channel_cc::sptr radio_channel_cc::make(const radio_link& link,
                                              const std::string& length_tag) {
    return gnuradio::make_block_sptr<radio_channel_impl>(link, length_tag);
}

} // namespace gr::correntropy
