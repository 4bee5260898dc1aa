// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/rule_control.h"
#include "blocks/training_marks.h"

#include <gnuradio/correntropy/equalizer.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class equalizer_impl final : public rule_controlled<equalizer<T>> {
public:
    equalizer_impl(const dsp::filter_settings<T>& settings, const correntropy::rule& rule,
                   training_marks marks)
        : sync_decimator(dsp::is_complex<T> ? "equalizer_cc" : "equalizer_ff",
                         io_signature::make(1, 1, sizeof(T)), io_signature::make(1, 1, sizeof(T)),
                         settings.sps),
          rule_controlled<equalizer<T>>(settings, rule), d_sps(settings.sps),
          d_marks(std::move(marks)) {}

    std::size_t process(const T* x, std::size_t count, T* y,
                        const std::vector<std::int64_t>& training_starts) override {
        for (const std::int64_t start : d_marks.checked(training_starts, count)) {
            this->kernel()->start_training(start);
        }
        return this->decimate(
            count, d_sps, this->slice(), [&](auto& kernel, std::size_t done, std::size_t samples) {
                return kernel.process(x + done * d_sps, nullptr, samples, y + done, nullptr);
            });
    }

    int work(int symbols, gr_vector_const_void_star& inputs,
             gr_vector_void_star& outputs) override {
        const std::size_t count = symbols * d_sps;
        const std::vector<tag_t> tags = input_tags(*this, count);
        forward_tags(*this, tags, int(d_sps), this->delay());
        process(static_cast<const T*>(inputs[0]), count, static_cast<T*>(outputs[0]),
                d_marks.among(*this, tags));
        return symbols;
    }

    std::vector<T> feedback() const override { return this->kernel()->feedback(); }
    void set_feedback(const std::vector<T>& taps) override { this->kernel()->set_feedback(taps); }

private:
    std::size_t d_sps;
    training_marks d_marks;
};

} // namespace

template <class T>
typename equalizer<T>::sptr
equalizer<T>::make(const std::vector<gr_complex>& constellation, const correntropy::rule& rule,
                   int num_taps, int sps, int update_every, int feedback_taps,
                   const std::vector<T>& training, const std::string& training_tag,
                   bool adapt_after_training) {
    const dsp::filter_settings<T> settings{dsp::constellation<T>(constellation),
                                           num_taps,
                                           sps,
                                           update_every,
                                           feedback_taps,
                                           training,
                                           adapt_after_training};
    return gnuradio::make_block_sptr<equalizer_impl<T>>(
        settings.checked(), rule, training_marks(!training.empty(), training_tag));
}

template class equalizer<float>;
template class equalizer<gr_complex>;

} // namespace gr::correntropy
