// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/rule_control.h"
#include "blocks/tags.h"

#include <gnuradio/correntropy/equalizer.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class equalizer_impl final : public rule_controlled<equalizer<T>> {
public:
    equalizer_impl(const dsp::filter_settings<T>& settings, const correntropy::rule& rule,
                   const std::string& training_tag)
        : sync_decimator(dsp::is_complex<T> ? "equalizer_cc" : "equalizer_ff",
                         io_signature::make(1, 1, sizeof(T)), io_signature::make(1, 1, sizeof(T)),
                         settings.sps),
          rule_controlled<equalizer<T>>(settings, rule), d_sps(settings.sps),
          d_trains(!settings.training.empty()),
          d_training_tag(training_tag.empty() ? pmt::PMT_NIL : pmt::intern(training_tag)) {}

    std::size_t process(const T* x, std::size_t count, T* y,
                        const std::vector<std::int64_t>& training_starts) override {
        schedule(training_starts, count);
        const std::size_t symbols = count / d_sps;
        this->run(symbols, this->slice(), [&](auto& kernel, std::size_t done, std::size_t part) {
            kernel.process(x + done * d_sps, nullptr, part * d_sps, y + done, nullptr);
        });
        if (count % d_sps == 0) {
            return symbols;
        }
        // These samples may complete a symbol that an earlier call began.
        const dsp::flush_denormals flush;
        return symbols + this->kernel()->process(x + symbols * d_sps, nullptr, count % d_sps,
                                                 y + symbols, nullptr);
    }

    int work(int symbols, gr_vector_const_void_star& inputs,
             gr_vector_void_star& outputs) override {
        const std::size_t count = symbols * d_sps;
        const std::vector<tag_t> tags = input_tags(*this, count);
        forward_tags(*this, tags, int(d_sps), this->delay());
        process(static_cast<const T*>(inputs[0]), count, static_cast<T*>(outputs[0]),
                d_trains ? tag_positions(*this, tags, d_training_tag)
                         : std::vector<std::int64_t>());
        return symbols;
    }

    std::vector<T> feedback() const override { return this->kernel()->feedback(); }
    void set_feedback(const std::vector<T>& taps) override { this->kernel()->set_feedback(taps); }

private:
    void schedule(const std::vector<std::int64_t>& starts, std::size_t count) {
        if (starts.empty()) {
            return;
        }
        if (!d_trains) {
            dsp::refuse("training_starts needs a training sequence, and this block has none");
        }
        for (const std::int64_t start : starts) {
            dsp::check_range<std::int64_t>("training_starts", start, 0, std::int64_t(count) - 1);
        }
        const auto kernel = this->kernel();
        for (const std::int64_t start : starts) {
            kernel->start_training(start);
        }
    }

    std::size_t d_sps;
    bool d_trains;
    pmt::pmt_t d_training_tag;
};

} // namespace

template <class T>
typename equalizer<T>::sptr
equalizer<T>::make(const std::vector<gr_complex>& constellation, const correntropy::rule& rule,
                   int num_taps, int sps, int update_every, int feedback_taps,
                   const std::vector<T>& training, const std::string& training_tag,
                   bool adapt_after_training) {
    if (training.empty() && !training_tag.empty()) {
        dsp::refuse("training_tag needs a training sequence, but training is empty");
    }
    const dsp::filter_settings<T> settings{dsp::constellation<T>(constellation),
                                           num_taps,
                                           sps,
                                           update_every,
                                           feedback_taps,
                                           training,
                                           adapt_after_training};
    return gnuradio::make_block_sptr<equalizer_impl<T>>(settings.checked(), rule, training_tag);
}

template class equalizer<float>;
template class equalizer<gr_complex>;

} // namespace gr::correntropy
