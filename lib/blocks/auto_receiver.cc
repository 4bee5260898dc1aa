// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/command_port.h"
#include "blocks/guarded.h"
#include "blocks/messages.h"
#include "blocks/packet_messages.h"
#include "blocks/resampling_block.h"
#include "dsp/sync/receiver_kernel.h"

#include <gnuradio/correntropy/auto_receiver.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

// In items.
constexpr int input_buffer = 1 << 17;
constexpr int output_buffer = 1 << 15;

template <class In, class Out>
class auto_receiver_impl final : public auto_receiver<In, Out>, public resampling_block {
    using outputs = typename auto_receiver<In, Out>::outputs;
    using extras = typename auto_receiver<In, Out>::extras;

public:
    auto_receiver_impl(const dsp::radio_settings& settings, const std::string& length_tag)
        : block(std::string("auto_receiver_") + (dsp::is_complex<In> ? 'c' : 'f') +
                    (dsp::is_complex<Out> ? 'c' : 'f'),
                io_signature::make(settings.antennas, settings.antennas, sizeof(In)),
                output_ports(settings)),
          resampling_block(settings.sample_rate / settings.symbol_rate, settings.streams,
                           length_tag),
          d_kernel(settings),
          d_slice(std::size_t(std::min(slice_symbols * settings.sample_rate / settings.symbol_rate,
                                       longest_slice))) {
        // With the usual buffers, waking threads takes a quarter of the time. The scheduler sizes
        // the input's by the stated rate, and makes no other use of it here.
        this->set_relative_rate(1, input_buffer / 2);
        for (int port = 0; port < output_signature()->max_streams(); ++port) {
            this->set_min_output_buffer(port, output_buffer);
        }
        message_port_register_out(d_status_port);
        message_port_register_out(packets_port());
        message_port_register_in(pmt::intern("cmd"));
        set_msg_handler(pmt::intern("cmd"), [this](const pmt::pmt_t& message) {
            apply_command(
                message, *d_logger,
                [this](const std::string& name, const pmt::pmt_t& value) { apply(name, value); });
        });
    }

    outputs process(const In* x, std::size_t count, extras wanted) override {
        dsp::output_items made{wanted.bits, wanted.unequalized};
        const auto most = std::size_t(double(count) / sps() * 1.01);
        made.reserve(most);
        made.bits.reserve(wanted.bits ? most * bits_per_symbol() : 0);
        gr_vector_const_void_star rows(antennas());
        for (std::size_t a = 0; a < rows.size(); ++a) {
            rows[a] = x + a * count;
        }
        take(rows, count, {}, made);
        return kept_outputs(std::move(made));
    }

    outputs flush(extras wanted) override {
        dsp::output_items made{wanted.bits, wanted.unequalized};
        drain(made);
        return kept_outputs(std::move(made));
    }

    std::vector<packet> packets() override {
        const auto hold = d_kernel.operator->();
        return std::exchange(d_packets, {});
    }

    void reset() override {
        const auto kernel = d_kernel.operator->();
        kernel->reset();
        forget_marks();
        d_packets.clear();
        d_processed = 0;
    }

    void set_frequency(double frequency) override {
        const dsp::flush_denormals flush;
        d_kernel->set_frequency(frequency);
    }
    double frequency() const override { return d_kernel->settings().frequency; }
    void set_remove_impulses(bool remove) override { d_kernel->set_remove_impulses(remove); }
    bool remove_impulses() const override { return d_kernel->settings().remove_impulses; }
    void set_status_interval(std::int64_t items) override {
        d_status_interval =
            dsp::check_range<std::int64_t>("status_interval", items, 0, longest_status_interval);
    }
    std::int64_t status_interval() const override { return d_status_interval; }

    int latency() const override { return d_kernel->delay(); }
    int longest_latency() const override { return d_kernel->longest_delay(); }
    int bits_per_symbol() const override { return d_kernel->settings().format.bits_per_symbol(); }
    int antennas() const override { return d_kernel->settings().antennas; }
    std::string diagnosis() const override { return d_kernel->diagnosis(); }
    bool locked() const override { return d_kernel->locked(); }
    std::optional<std::int64_t> first_lock() const override { return d_kernel->first_lock(); }
    std::uint64_t locked_symbols() const override { return d_kernel->locked_symbols(); }
    std::uint64_t restarts() const override { return d_kernel->restarts(); }
    std::uint64_t erased_samples() const override { return d_kernel->erased_samples(); }
    double mer() const override { return d_kernel->mer(); }
    double snr() const override { return d_kernel->snr(); }
    std::vector<double> input_snrs() const override { return d_kernel->input_snrs(); }
    std::vector<double> input_shares() const override { return dsp::shares_of(input_snrs()); }
    double carrier_frequency() const override { return d_kernel->carrier_frequency(); }
    double clock_error() const override { return d_kernel->clock_error(); }
    double impulse_rate() const override { return d_kernel->impulse_rate(); }
    std::vector<gr_complex> channel() const override { return d_kernel->channel(); }

private:
    /// Setters get their turn, and status is due, between slices of the input.
    static constexpr double slice_symbols = 1024;
    static constexpr double longest_slice = 1 << 16; // samples

    static io_signature::sptr output_ports(const dsp::radio_settings& settings) {
        std::vector<int> sizes;
        for (const int size : {int(sizeof(Out)), int(sizeof(float)),
                               int(sizeof(float)) * settings.format.bits_per_symbol()}) {
            sizes.insert(sizes.end(), settings.streams, size);
        }
        return io_signature::makev(settings.streams, int(sizes.size()), sizes);
    }

    static std::vector<Out> as_output(std::vector<gr_complex> values) {
        if constexpr (dsp::is_complex<Out>) {
            return values;
        } else {
            std::vector<float> reals(values.size());
            std::transform(values.begin(), values.end(), reals.begin(), dsp::as_sample<float>);
            return reals;
        }
    }

    /// Keeps their packets for packets().
    outputs kept_outputs(dsp::output_items made) {
        const auto hold = d_kernel.operator->();
        for (packet& found : made.packets) {
            found.place += d_processed;
            d_packets.push_back(std::move(found));
        }
        d_processed += std::int64_t(made.values.size());
        outputs all = as_outputs(made);
        for (dsp::output_items& other : made.second) {
            all.second.push_back(as_outputs(other));
        }
        return all;
    }

    static outputs as_outputs(dsp::output_items& made) {
        return {as_output(std::move(made.values)), std::move(made.reliability),
                std::move(made.bits), as_output(std::move(made.unequalized))};
    }

    void take(const gr_vector_const_void_star& samples, std::size_t count,
              const std::vector<std::size_t>& marks, dsp::output_items& out) override {
        const dsp::flush_denormals flush;
        for (const std::size_t mark : marks) {
            d_kernel->mark(mark);
        }
        for (std::size_t done = 0; done < count; done += d_slice) {
            const std::size_t before = out.values.size();
            std::vector<const In*> rows;
            for (const void* row : samples) {
                rows.push_back(static_cast<const In*>(row) + done);
            }
            d_kernel->process(rows, std::min(d_slice, count - done), out);
            report(out.values.size() - before);
        }
    }

    void drain(dsp::output_items& out) override {
        const dsp::flush_denormals flush;
        const std::size_t before = out.values.size();
        d_kernel->flush(out);
        report(out.values.size() - before);
    }

    /// Publishes the readings if these new outputs pass a multiple of the interval.
    void report(std::size_t items) {
        const auto interval = std::uint64_t(d_status_interval.load());
        const std::uint64_t offset = d_offset += items;
        if (interval == 0 || offset / interval == (offset - items) / interval ||
            pmt::is_null(message_subscribers(d_status_port))) {
            return;
        }
        pmt::pmt_t status = pmt::make_dict();
        put(status, "offset", pmt::from_uint64(offset));
        put(status, "locked", pmt::from_bool(locked()));
        put(status, "mer", pmt::from_double(mer()));
        put(status, "snr", pmt::from_double(snr()));
        const std::vector<double> snrs = input_snrs();
        put(status, "input_snrs", pmt::init_f64vector(snrs.size(), snrs));
        put(status, "input_shares", pmt::init_f64vector(snrs.size(), dsp::shares_of(snrs)));
        put(status, "carrier_frequency", pmt::from_double(carrier_frequency()));
        put(status, "clock_error", pmt::from_double(clock_error()));
        put(status, "impulse_rate", pmt::from_double(impulse_rate()));
        put(status, "channel", to_pmt(channel()));
        put(status, "erased_samples", pmt::from_uint64(erased_samples()));
        put(status, "restarts", pmt::from_uint64(restarts()));
        message_port_pub(d_status_port, status);
    }

    void apply(const std::string& name, const pmt::pmt_t& value) {
        if (name == "frequency") {
            set_frequency(number_from(name, value));
        } else if (name == "remove_impulses") {
            set_remove_impulses(flag_from(name, value));
        } else if (name == "status_interval") {
            set_status_interval(status_interval_from(value));
        } else if (name != "reset") {
            dsp::refuse("this block has no setting named ", name);
        } else if (pmt::is_null(value) || flag_from(name, value)) {
            reset();
        }
    }

    guarded<dsp::receiver_kernel<In>> d_kernel;
    std::size_t d_slice;
    // Under the kernel's lock
    std::vector<packet> d_packets;
    std::int64_t d_processed = 0; // outputs of process() and flush()

    const pmt::pmt_t d_status_port = pmt::intern("status");
    std::atomic<std::int64_t> d_status_interval = 10000;
    std::atomic<std::uint64_t> d_offset = 0;
};

template <class In, class Out>
auto make_receiver(const dsp::signal_format& format, double sample_rate, double symbol_rate,
                   double frequency, double rolloff, bool remove_impulses,
                   const std::string& length_tag, const std::vector<gr_complex>& frame,
                   int antennas, int streams) {
    dsp::radio_settings settings;
    settings.format = {format.points, format.kind, rolloff, dsp::is_complex<Out>};
    settings.sample_rate = sample_rate;
    settings.symbol_rate = symbol_rate;
    settings.frequency = frequency;
    settings.remove_impulses = remove_impulses;
    settings.frame = frame;
    // The ports are made of these two before the kernel can check them.
    settings.antennas =
        dsp::check_range("antennas", antennas, 1, dsp::receiver_kernel<In>::max_antennas);
    settings.streams = dsp::check_range("streams", streams, 1, 2);
    return gnuradio::make_block_sptr<auto_receiver_impl<In, Out>>(settings, length_tag);
}

} // namespace

template <class In, class Out>
auto auto_receiver<In, Out>::make(const std::vector<gr_complex>& constellation, double sample_rate,
                                  double symbol_rate, double frequency, double rolloff,
                                  bool remove_impulses, const std::string& length_tag,
                                  const std::vector<gr_complex>& frame, int antennas, int streams)
    -> sptr {
    return make_receiver<In, Out>({constellation}, sample_rate, symbol_rate, frequency, rolloff,
                                  remove_impulses, length_tag, frame, antennas, streams);
}

template <class In, class Out>
auto auto_receiver<In, Out>::make(const std::string& modulation, double sample_rate,
                                  double symbol_rate, double frequency, double rolloff,
                                  bool remove_impulses, const std::string& length_tag,
                                  const std::vector<gr_complex>& frame, int antennas, int streams)
    -> sptr {
    return make_receiver<In, Out>(dsp::format_named(modulation), sample_rate, symbol_rate,
                                  frequency, rolloff, remove_impulses, length_tag, frame, antennas,
                                  streams);
}

std::vector<std::string> modulation_names() { return dsp::format_names(); }

std::vector<gr_complex> modulation_points(const std::string& name) {
    return dsp::format_named(name).points;
}

template class auto_receiver<gr_complex, gr_complex>;
template class auto_receiver<float, gr_complex>;
template class auto_receiver<float, float>;

} // namespace gr::correntropy
