// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/control.h"
#include "blocks/equalizing_block.h"
#include "blocks/packet_messages.h"
#include "dsp/frames/framed_kernel.h"

#include <gnuradio/correntropy/auto_equalizer.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class auto_equalizer_impl final
    : public equalizing_block<controlled<auto_equalizer<T>, dsp::framed_kernel<T>>> {
    using kernel_type = dsp::framed_kernel<T>;
    using destination = typename kernel_type::destination;

public:
    auto_equalizer_impl(const dsp::receiver_settings<T>& settings, const stream_keys& keys,
                        const dsp::signal& points, const dsp::signal& frame)
        : block(dsp::is_complex<T> ? "auto_equalizer_cc" : "auto_equalizer_ff",
                io_signature::make(1, 1, sizeof(T)),
                io_signature::makev(
                    1, 3,
                    {sizeof(T), sizeof(float),
                     int(sizeof(float)) * settings.link.symbols.points.label_bits()})),
          equalizing_block<controlled<auto_equalizer<T>, kernel_type>>(
              settings.link.layout.sps, !settings.training.empty(), keys, settings, points, frame) {
        this->message_port_register_out(packets_port());
    }

    std::size_t process(const T* x, std::size_t count, T* y, float* reliability,
                        const std::vector<std::int64_t>& training_starts, float* bits) override {
        return run_kernel(x, count, training_starts, {y, reliability, nullptr, 0, bits});
    }

    std::size_t flush(T* y, float* reliability, float* bits) override {
        const std::size_t made =
            this->streaming() ? rest(nullptr, 0, {y, reliability, nullptr, 0, bits}) : 0;
        this->end_stream();
        return made;
    }

    std::vector<packet> packets() override { return this->kernel()->take_packets(); }

    void set_remove_impulses(bool remove) override { this->kernel()->set_remove_impulses(remove); }
    bool remove_impulses() const override { return this->kernel()->remove_impulses(); }
    double frequency_offset() const override { return this->kernel()->frequency_offset(); }
    std::vector<T> channel() const override { return this->kernel()->channel(); }
    double impulse_rate() const override { return this->kernel()->impulse_rate(); }
    std::optional<std::int64_t> first_lock() const override { return this->kernel()->first_lock(); }
    std::string diagnosis() const override { return this->kernel()->diagnosis(); }
    int bits_per_symbol() const override { return this->kernel()->bits_per_symbol(); }

private:
    void take(const void* samples, std::size_t symbols, gr_vector_void_star& outputs) override {
        const std::int64_t first = this->kernel()->outputs_made();
        run_kernel(static_cast<const T*>(samples), symbols * this->decimation(), {},
                   ports(outputs));
        tag_changes(first);
    }

    void peek(const void* samples, std::size_t count, gr_vector_void_star& outputs) override {
        rest(static_cast<const T*>(samples), count, ports(outputs));
        const std::int64_t first = this->kernel()->outputs_made();
        tag_changes(first);
    }

    destination ports(gr_vector_void_star& outputs) {
        const auto optional = [&](std::size_t port) {
            return port < outputs.size() ? static_cast<float*>(outputs[port]) : nullptr;
        };
        return {static_cast<T*>(outputs[0]), optional(1), &d_changes, 0, optional(2)};
    }

    /// `first` is the kernel's count of the first output that was just made.
    void tag_changes(std::int64_t first) {
        for (packet& found : packets()) {
            const auto item = std::size_t(std::max<std::int64_t>(found.place - first, 0));
            found.place = this->tag_output(item, frame_key(), frame_readings(found));
            this->message_port_pub(packets_port(), as_pdu(found, dsp::is_complex<T>));
        }
        for (const auto& change : d_changes) {
            this->tag_output(change.item, d_lock_key, pmt::from_bool(change.locked));
        }
        d_changes.clear();
    }

    std::size_t run_kernel(const T* x, std::size_t count, const std::vector<std::int64_t>& starts,
                           destination to) {
        const std::size_t sps = this->decimation();
        return this->equalize(count, starts, 4096,
                              [&](kernel_type& kernel, std::size_t done, std::size_t samples) {
                                  to.next = done;
                                  return kernel.process(x + done * sps, samples, to);
                              });
    }

    std::size_t rest(const T* x, std::size_t count, const destination& to) {
        const dsp::flush_denormals flush;
        return this->kernel()->peek(x, int(count), to);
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

    std::vector<typename kernel_type::lock_change> d_changes;
    const pmt::pmt_t d_lock_key = pmt::intern("locked");
};

} // namespace

template <class T>
typename auto_equalizer<T>::sptr
auto_equalizer<T>::make(const std::vector<gr_complex>& constellation, int num_taps, int sps,
                        bool remove_impulses, const std::vector<T>& training,
                        const std::string& training_tag, bool adapt_after_training,
                        const std::string& length_tag, const std::vector<gr_complex>& frame) {
    return gnuradio::make_block_sptr<auto_equalizer_impl<T>>(
        dsp::auto_kernel<T>::checked_settings(constellation, num_taps, sps, remove_impulses,
                                              training, adapt_after_training),
        stream_keys{training_tag, length_tag}, constellation, frame);
}

template class auto_equalizer<float>;
template class auto_equalizer<gr_complex>;

} // namespace gr::correntropy
