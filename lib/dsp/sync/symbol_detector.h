// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/signal_format.h"
#include "dsp/sync/symbol_queue.h"

#include <memory>

namespace gr::correntropy::dsp {

/// How long the equalizer is to be, and the taps to try first. A staggered signal has two of the
/// engine's symbols in each of its own.
struct equalizer_plan {
    static constexpr int shortest_reach = 8;
    static constexpr int longest_reach = 255;

    int reach = shortest_reach; // to each side, in the engine's symbols
    int channel_reach = 0;      // in symbols
    signal taps = {};           // empty if none are known
    int fitted_symbols = 0;

    /// Whether the two have taps that differ by little but gain and phase.
    bool resembles(const equalizer_plan& other) const;
};

/// The equalizer's engine as the front end sees it: two samples a symbol in, and outputs that are
/// counted as the symbols are. The engine is real for real baseband and for staggered signals.
class symbol_detector {
public:
    struct figures {
        double mer = 0;
        double frequency_offset = 0; // cycles a symbol
        double impulse_rate = 0;
    };

    static std::unique_ptr<symbol_detector> make(const signal_format& format,
                                                 const equalizer_plan& plan = {});
    virtual ~symbol_detector() = default;

    /// The rotations that map the constellation onto itself, and its spacing at unit power.
    virtual int symmetry() const = 0;
    virtual float spacing() const = 0;
    /// Symbols by which the outputs lag the input.
    virtual int delay() const = 0;

    /// Drops the input and outputs from `symbol` on.
    virtual void restart(std::int64_t symbol, const equalizer_plan& plan) = 0;
    /// Begins a stream, with the taps that the last one left.
    virtual void begin_stream() = 0;
    virtual void feed(const cfloat* y, int symbols) = 0;
    /// Puts out all that is held. Only a restart may follow.
    virtual void drain() = 0;
    virtual void set_remove_impulses(bool remove) = 0;

    virtual figures readings() const = 0;
    virtual signal taps() const = 0;

    /// What the engine sees of `y`, at two samples for each of its symbols.
    virtual signal engine_input(const cfloat* y, int symbols) const = 0;
    /// What it takes to have been sent, about the mean, with a 0 after each symbol.
    virtual signal engine_symbols(std::int64_t first, int count) const = 0;
    /// The same as it left the transmitter: two samples a symbol, with any stagger or turn.
    signal decisions(std::int64_t first, int count) const;

    /// Appends these symbols as the user gets them.
    void deliver(std::int64_t first, std::int64_t last, output_items& out) const;
    /// Items that one symbol gives the user.
    int items_a_symbol() const { return d_kind == keying::minimum_shift ? 2 : 1; }

    std::int64_t fed() const { return d_fed; }
    const symbol_queue& outputs() const { return d_outputs; }
    void release(std::int64_t symbol) { d_outputs.release(symbol); }

protected:
    explicit symbol_detector(const signal_format& format)
        : d_kind(format.kind), d_turn(format.turn()), d_outputs(format.staggered() ? 2 : 1) {}

    keying d_kind;
    double d_turn;
    symbol_queue d_outputs;
    std::int64_t d_fed = 0;
};

} // namespace gr::correntropy::dsp
