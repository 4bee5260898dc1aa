// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/control.h"
#include "blocks/training_marks.h"
#include "dsp/auto/auto_kernel.h"

#include <gnuradio/correntropy/auto_equalizer.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class auto_equalizer_impl final : public controlled<auto_equalizer<T>, dsp::auto_kernel<T>> {
    using kernel_type = dsp::auto_kernel<T>;
    using lock_changes = std::vector<typename kernel_type::lock_change>;

public:
    auto_equalizer_impl(dsp::receiver_settings<T> settings, training_marks marks)
        : sync_decimator(dsp::is_complex<T> ? "auto_equalizer_cc" : "auto_equalizer_ff",
                         io_signature::make(1, 1, sizeof(T)),
                         io_signature::makev(1, 2, {sizeof(T), sizeof(float)}),
                         settings.layout.sps),
          controlled<auto_equalizer<T>, kernel_type>(std::move(settings)),
          d_marks(std::move(marks)) {}

    std::size_t process(const T* x, std::size_t count, T* y, float* reliability,
                        const std::vector<std::int64_t>& training_starts) override {
        return equalize(x, count, y, reliability, d_marks.checked(training_starts, count), nullptr);
    }

    int work(int symbols, gr_vector_const_void_star& inputs,
             gr_vector_void_star& outputs) override {
        const std::size_t count = std::size_t(symbols) * this->decimation();
        const std::vector<tag_t> tags = input_tags(*this, count);
        forward_tags(*this, tags, int(this->decimation()), this->delay());
        lock_changes changes;
        equalize(static_cast<const T*>(inputs[0]), count, static_cast<T*>(outputs[0]),
                 outputs.size() > 1 ? static_cast<float*>(outputs[1]) : nullptr,
                 d_marks.checked(d_marks.among(*this, tags), count), &changes);
        for (const auto& change : changes) {
            for (unsigned port = 0; port < outputs.size(); ++port) {
                this->add_item_tag(port, this->nitems_written(port) + change.item, d_lock_key,
                                   pmt::from_bool(change.locked), this->alias_pmt());
            }
        }
        return symbols;
    }

    void set_remove_impulses(bool remove) override { this->kernel()->set_remove_impulses(remove); }
    bool remove_impulses() const override { return this->kernel()->remove_impulses(); }
    double frequency_offset() const override { return this->kernel()->frequency_offset(); }
    double impulse_rate() const override { return this->kernel()->impulse_rate(); }
    std::optional<std::int64_t> first_lock() const override { return this->kernel()->first_lock(); }

private:
    std::size_t equalize(const T* x, std::size_t count, T* y, float* reliability,
                         const std::vector<std::int64_t>& starts, lock_changes* changes) {
        for (const std::int64_t start : starts) {
            this->kernel()->expect_training(start);
        }
        const std::size_t sps = this->decimation();
        const auto step = [&](kernel_type& kernel, std::size_t done, std::size_t samples) {
            return kernel.process(x + done * sps, samples, {y, reliability, changes, done});
        };
        return this->decimate(count, sps, 4096, step);
    }

    bool apply_setting(const std::string& name, const pmt::pmt_t& value) override {
        if (name != "remove_impulses") {
            return false;
        }
        set_remove_impulses(flag_from(name, value));
        return true;
    }

    void add_readings(const kernel_type& kernel, pmt::pmt_t& status) const override {
        put(status, "frequency_offset", pmt::from_double(kernel.frequency_offset()));
        put(status, "impulse_rate", pmt::from_double(kernel.impulse_rate()));
    }

    training_marks d_marks;
    const pmt::pmt_t d_lock_key = pmt::intern("locked");
};

} // namespace

template <class T>
typename auto_equalizer<T>::sptr
auto_equalizer<T>::make(const std::vector<gr_complex>& constellation, int num_taps, int sps,
                        bool remove_impulses, const std::vector<T>& training,
                        const std::string& training_tag, bool adapt_after_training) {
    return gnuradio::make_block_sptr<auto_equalizer_impl<T>>(
        dsp::auto_kernel<T>::checked_settings(constellation, num_taps, sps, remove_impulses,
                                              training, adapt_after_training),
        training_marks(!training.empty(), training_tag));
}

template class auto_equalizer<float>;
template class auto_equalizer<gr_complex>;

} // namespace gr::correntropy
