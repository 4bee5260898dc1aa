// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/baseband.h"
#include "dsp/frontend/signal_format.h"
#include "dsp/sync/equalizer_plan.h"
#include "dsp/sync/symbol_queue.h"
#include "dsp/sync/twin_test.h"

#include <array>
#include <memory>

namespace gr::correntropy::dsp {

/// The equalizer's engine as the front end sees it: two samples a symbol from each beam in, and
/// outputs that are counted as the symbols are. The engine is real for real baseband and for
/// staggered signals.
class symbol_detector {
public:
    struct figures {
        double mer = 0;
        double frequency_offset = 0; // cycles a symbol
        double impulse_rate = 0;
        bool sequences = false;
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
    /// Before any are fed: looks for a way to detect sequences in these samples, which are to come.
    virtual bool preview(const cfloat* y, int symbols) = 0;
    virtual void feed(const cfloat* y, int symbols) = 0;
    /// What is still to be fed holds this, whose time is given in symbols. They come in order, and
    /// any that is not later than the last is known already.
    void expect_blemish(const blemish& left) {
        if (d_blemishes.empty() || left.time > d_blemishes.back().time + 0.01) {
            d_blemishes.push_back(left);
            ++d_hit_symbols;
        }
    }
    /// Puts out all that is held. Only a restart may follow.
    virtual void drain() = 0;
    virtual void set_remove_impulses(bool remove) = 0;
    virtual bool remove_impulses() const = 0;

    virtual figures readings() const = 0;
    /// Whether errors are so rare that detecting sequences would gain nothing.
    virtual bool clean() const = 0;
    virtual const receiver_readings& engine_readings() const = 0;
    /// The likely reason why the engine has not locked.
    virtual std::string diagnosis() const = 0;

    /// What the engine sees of `y`, at two samples for each of its symbols.
    virtual signal engine_input(const cfloat* y, int symbols) const = 0;
    /// What it takes to have been sent, about the mean, with a 0 after each symbol. An erased
    /// symbol is 0 too.
    signal engine_symbols(std::int64_t first, int count) const {
        return nearest(d_outputs, first, count);
    }
    /// The same as it left the transmitter: two samples a symbol, with any stagger or turn.
    signal decisions(const symbol_queue& symbols, std::int64_t first, int count) const;
    signal decisions(std::int64_t first, int count) const {
        return decisions(d_outputs, first, count);
    }

    /// Appends these symbols, which are its own or like them, as the user gets them.
    void deliver(const symbol_queue& symbols, std::int64_t first, std::int64_t last,
                 output_items& out);
    /// Items that one symbol gives the user.
    int items_a_symbol() const { return d_kind == keying::minimum_shift ? 2 : 1; }
    /// The same for so many of the engine's outputs.
    std::size_t items_in(std::size_t outputs) const {
        return outputs / (d_kind == keying::offset ? 2 : 1);
    }

    std::int64_t fed() const { return d_fed; }
    const symbol_queue& outputs() const { return d_outputs; }
    void unlock_from(std::int64_t symbol);
    void release(std::int64_t symbol);

protected:
    explicit symbol_detector(const signal_format& format);

    /// Starts a second stream's detector at the next symbol to be fed, or drops it.
    void take_up_second(const signal_format& format, const equalizer_plan& plan);
    /// The outputs from this index on are locked only if the second stream's are, and differ.
    void join_locks(std::size_t index);

    virtual signal nearest(const symbol_queue& symbols, std::int64_t first, int count) const = 0;
    /// Appends the soft bits of `count` of the engine's outputs.
    virtual void demap(const cfloat* values, const float* variance, std::size_t count,
                       std::vector<float>& bits) = 0;

    keying d_kind;
    double d_turn;
    symbol_queue d_outputs;
    std::int64_t d_fed = 0;
    std::deque<blemish> d_blemishes; // timed in symbols
    // Of those that were fed lately
    double d_recent_symbols = 0;
    double d_hit_symbols = 0;
    std::unique_ptr<symbol_detector> d_second;

private:
    void pair_rails(std::int64_t first, std::size_t count, const output_items& rails,
                    output_items& out) const;

    twin_test d_twins;
    std::array<cfloat, 2> d_bit_axes{}; // of OQPSK: the direction in which each bit is 1
};

} // namespace gr::correntropy::dsp
