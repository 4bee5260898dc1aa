// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/equalizing_block.h"
#include "blocks/rule_control.h"

#include <gnuradio/correntropy/equalizer.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class equalizer_impl final : public equalizing_block<rule_controlled<equalizer<T>>> {
public:
    equalizer_impl(const dsp::filter_settings<T>& settings, const correntropy::rule& rule,
                   const stream_keys& keys)
        : block(dsp::is_complex<T> ? "equalizer_cc" : "equalizer_ff",
                io_signature::make(1, 1, sizeof(T)), io_signature::make(1, 1, sizeof(T))),
          equalizing_block<rule_controlled<equalizer<T>>>(settings.sps, !settings.training.empty(),
                                                          keys, settings, rule) {}

    std::size_t process(const T* x, std::size_t count, T* y,
                        const std::vector<std::int64_t>& training_starts) override {
        const std::size_t sps = this->decimation();
        return this->equalize(count, training_starts, this->slice(),
                              [&](auto& kernel, std::size_t done, std::size_t samples) {
                                  return kernel.process(x + done * sps, nullptr, samples, y + done,
                                                        nullptr);
                              });
    }

    std::size_t flush(T* y) override {
        const std::size_t made = this->streaming() ? rest(nullptr, 0, y) : 0;
        this->end_stream();
        return made;
    }

    std::vector<T> feedback() const override { return this->kernel()->feedback(); }
    void set_feedback(const std::vector<T>& taps) override { this->kernel()->set_feedback(taps); }

private:
    void take(const void* samples, std::size_t symbols, gr_vector_void_star& outputs) override {
        process(static_cast<const T*>(samples), symbols * this->decimation(),
                static_cast<T*>(outputs[0]), {});
    }

    void peek(const void* samples, std::size_t count, gr_vector_void_star& outputs) override {
        rest(static_cast<const T*>(samples), count, static_cast<T*>(outputs[0]));
    }

    std::size_t rest(const T* x, std::size_t count, T* y) {
        const dsp::flush_denormals flush;
        return this->kernel()->peek(x, int(count), y);
    }
};

} // namespace

template <class T>
typename equalizer<T>::sptr
equalizer<T>::make(const std::vector<gr_complex>& constellation, const correntropy::rule& rule,
                   int num_taps, int sps, int update_every, int feedback_taps,
                   const std::vector<T>& training, const std::string& training_tag,
                   bool adapt_after_training, const std::string& length_tag) {
    const dsp::filter_settings<T> settings{dsp::constellation<T>(constellation),
                                           num_taps,
                                           sps,
                                           update_every,
                                           feedback_taps,
                                           training,
                                           adapt_after_training};
    return gnuradio::make_block_sptr<equalizer_impl<T>>(settings.checked(), rule,
                                                        stream_keys{training_tag, length_tag});
}

template class equalizer<float>;
template class equalizer<gr_complex>;

} // namespace gr::correntropy
