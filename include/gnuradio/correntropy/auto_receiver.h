// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/correntropy/api.h>
#include <gnuradio/correntropy/packet.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gr::correntropy {

/// A whole receiver that needs no tuning: raw samples in, one soft symbol out for each that was
/// sent. It finds the carrier, the symbol clock, tones and echoes, and runs auto_equalizer's
/// engine.
///
/// The optional second output is each symbol's reliability, and the optional third a vector of its
/// soft bits: log P(1) / P(0), the most significant first. A `locked` tag marks each change of
/// lock. All calls are safe from any thread. The `cmd` port takes a dict with any of `frequency`,
/// `remove_impulses`, `reset` and `status_interval`, and the `status` port publishes the readings.
/// With two streams, each of the three outputs is a pair of ports.
/// Each frame has a `frame` tag, and leaves as a PDU on the `packets` port.
template <class In, class Out>
class CORRENTROPY_API auto_receiver : virtual public block {
public:
    using sptr = std::shared_ptr<auto_receiver>;

    /// What process() and flush() give only if they are asked.
    struct extras {
        bool bits = false;
        bool unequalized = false;
    };

    struct outputs {
        std::vector<Out> symbols;
        std::vector<float> reliability;
        /// bits_per_symbol() for each symbol.
        std::vector<float> bits;
        /// The matched filter's output at each symbol's instant, on the input's scale.
        std::vector<Out> unequalized;
        /// With two streams, this holds the second's.
        std::vector<outputs> second = {};
    };

    /// \param constellation The points, in the order of their labels; the output is on their scale.
    /// \param sample_rate, symbol_rate, frequency Nominal, in any one unit.
    /// \param rolloff Of the root-raised-cosine pulse.
    /// \param remove_impulses If false, nothing is blanked or rebuilt.
    /// \param length_tag The key of a tagged stream's packet lengths; empty for none.
    /// \param frame A frame's symbols, with NaN for each unknown one; empty for none.
    /// \param antennas Inputs, up to 8, on one sample clock and oscillator.
    /// \param streams 1, or 2 for two polarisations.
    static sptr make(const std::vector<gr_complex>& constellation, double sample_rate,
                     double symbol_rate, double frequency = 0, double rolloff = 0.35,
                     bool remove_impulses = true, const std::string& length_tag = "packet_len",
                     const std::vector<gr_complex>& frame = {}, int antennas = 1, int streams = 1);
    /// The same for one of modulation_names().
    static sptr make(const std::string& modulation, double sample_rate, double symbol_rate,
                     double frequency = 0, double rolloff = 0.35, bool remove_impulses = true,
                     const std::string& length_tag = "packet_len",
                     const std::vector<gr_complex>& frame = {}, int antennas = 1, int streams = 1);

    /// Runs without a flowgraph, and returns the symbols that are ready. `x` holds `count` samples
    /// of each antenna in turn.
    virtual outputs process(const In* x, std::size_t count, extras wanted = {}) = 0;
    /// Ends the stream, and returns the rest.
    virtual outputs flush(extras wanted = {}) = 0;
    /// Those that process() and flush() have found since the last call.
    virtual std::vector<packet> packets() = 0;
    /// Forgets the stream and all that was learned. Settings stay.
    virtual void reset() = 0;

    /// The nominal frequency. A signal that is locked stays so while it is within reach of it.
    virtual void set_frequency(double frequency) = 0;
    virtual double frequency() const = 0;
    virtual void set_remove_impulses(bool remove) = 0;
    virtual bool remove_impulses() const = 0;
    /// Output items between `status` messages; 0 turns them off.
    virtual void set_status_interval(std::int64_t items) = 0;
    virtual std::int64_t status_interval() const = 0;

    /// The most symbols by which the output lags the input while locked.
    virtual int latency() const = 0;
    /// The same while it searches.
    virtual int longest_latency() const = 0;

    virtual int bits_per_symbol() const = 0;
    virtual int antennas() const = 0;

    /// The likely reason why there has been no lock; empty once there has been one.
    virtual std::string diagnosis() const = 0;
    virtual bool locked() const = 0;
    /// The output from which it was first locked.
    virtual std::optional<std::int64_t> first_lock() const = 0;
    /// How many outputs were locked.
    virtual std::uint64_t locked_symbols() const = 0;
    /// How often the lock was lost.
    virtual std::uint64_t restarts() const = 0;
    /// How many input samples were NaN, infinite or absurdly large.
    virtual std::uint64_t erased_samples() const = 0;

    // These keep their values between bursts.

    /// Modulation error ratio in dB, with impulses left out.
    virtual double mer() const = 0;
    /// The Es/N0 in dB that gives that MER on this channel.
    virtual double snr() const = 0;
    /// Each input's own Es/N0 in dB, with a jammer counted as noise, and its share of their sum.
    virtual std::vector<double> input_snrs() const = 0;
    virtual std::vector<double> input_shares() const = 0;
    /// Where the carrier is, in the unit of the rates.
    virtual double carrier_frequency() const = 0;
    /// The true symbol rate over the nominal one, less 1.
    virtual double clock_error() const = 0;
    /// The share of the symbols that sparks or bursts of noise hit.
    virtual double impulse_rate() const = 0;
    /// The response from the symbols to the matched filter's output, at two taps a symbol, with the
    /// main path in the middle. Empty until it has been locked.
    virtual std::vector<gr_complex> channel() const = 0;
};

/// IQ.
using auto_receiver_cc = auto_receiver<gr_complex, gr_complex>;
/// A real signal on a carrier.
using auto_receiver_fc = auto_receiver<float, gr_complex>;
/// Real baseband.
using auto_receiver_ff = auto_receiver<float, float>;

/// The constellation names, and "oqpsk", "pi4qpsk", "msk" and "gmsk".
CORRENTROPY_API std::vector<std::string> modulation_names();
/// The points that auto_receiver puts out for one of those, in the order of their labels.
CORRENTROPY_API std::vector<gr_complex> modulation_points(const std::string& name);

} // namespace gr::correntropy
