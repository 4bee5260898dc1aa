// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/symbol_detector.h"

#include "dsp/frontend/stagger_loop.h"
#include "dsp/receiver/auto_kernel.h"
#include "dsp/sync/blemish_repair.h"
#include "dsp/sync/splicer.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double hit_memory = 4096; // symbols

template <class T>
class engine_detector final : public symbol_detector {
public:
    engine_detector(const signal_format& format, const equalizer_plan& plan)
        : symbol_detector(format), d_format(format),
          d_points(format.staggered() ? std::vector<cfloat>{-1, 1} : format.points),
          d_given(d_points), d_alphabet(d_given), d_demapper(d_alphabet),
          d_repair(format, d_alphabet) {
        take_up(plan);
    }

    int symmetry() const override { return d_alphabet.symmetry; }
    float spacing() const override { return d_alphabet.points.spacing(); }
    int delay() const override { return d_engine->delay() / d_outputs.width(); }

    void restart(std::int64_t symbol, const equalizer_plan& plan) override {
        d_outputs.truncate(symbol);
        d_fed = symbol;
        take_up(plan);
        take_up_second(d_format, plan);
    }

    void begin_stream() override {
        d_outputs = symbol_queue(d_outputs.width());
        d_fed = 0;
        d_second.reset();
        if (d_beams > 1) {
            take_up({}); // since the beams will be others
        }
        end_engine_stream();
    }

    void feed(const cfloat* y, int symbols) override {
        const int count = symbols * d_outputs.width();
        const std::size_t before = d_outputs.values.size();
        const T* const samples = samples_of(y, symbols * d_beams, d_real_parts);
        signal& inputs = d_outputs.inputs;
        inputs.resize(inputs.size() + count);
        cfloat* const kept = &inputs[inputs.size() - count];
        for (int k = 0; k < count; ++k) {
            kept[k] = samples[2 * k * d_beams];
        }
        const auto [heard, left] = d_splicer.cut(y, d_fed, symbols, d_blemishes,
                                                 is_complex<T> ? d_engine->frequency_offset() : 0);
        const T* const spliced = heard == y ? samples : samples_of(heard, left, d_real_parts);
        collect(
            d_engine->process(spliced, 2 * left * d_outputs.width() * d_beams, room_for(count)));
        d_fed += symbols;
        const double share = std::exp(-symbols / hit_memory);
        d_recent_symbols = share * (d_recent_symbols + symbols);
        d_hit_symbols *= share;
        if (d_second) {
            d_second->feed(y, symbols);
            join_locks(before);
        }
    }

    bool preview(const cfloat* y, int symbols) override {
        return d_engine->preview(samples_of(y, symbols, d_real_parts), symbols * d_outputs.width());
    }

    void drain() override {
        const std::size_t before = d_outputs.values.size();
        collect(d_engine->peek(nullptr, 0, room_for(d_engine->delay() + 1)));
        if (d_second) {
            d_second->drain();
            join_locks(before);
        }
    }

    void set_remove_impulses(bool remove) override {
        d_engine->set_remove_impulses(remove);
        if (d_second) {
            d_second->set_remove_impulses(remove);
        }
    }
    bool remove_impulses() const override { return d_engine->remove_impulses(); }

    bool clean() const override {
        return !sequences_pay(d_alphabet, float(std::pow(10, -d_engine->mer() / 10)), 0, false);
    }

    signal engine_input(const cfloat* y, int symbols) const override {
        std::vector<T> room;
        const T* const samples = samples_of(y, symbols, room);
        return {samples, samples + 2 * symbols * d_outputs.width()};
    }

    signal nearest(const symbol_queue& symbols, std::int64_t first, int count) const override {
        signal sent(2 * count * d_outputs.width());
        const float* variances = &symbols.variance[symbols.index_of(first)];
        const cfloat* values = &symbols.values[symbols.index_of(first)];
        for (std::size_t n = 0; n < sent.size(); n += 2) {
            const T point = d_given.nearest(as_sample<T>(*values++));
            const bool erased = *variances++ >= no_limit;
            sent[n] = erased ? T{} : (point - d_alphabet.centre) / d_alphabet.scale;
        }
        return sent;
    }

    const receiver_readings& engine_readings() const override { return d_engine->readings(); }
    std::string diagnosis() const override { return d_engine->diagnosis(); }

    figures readings() const override {
        return {d_engine->mer(), d_engine->frequency_offset(),
                d_engine->impulse_rate() + d_hit_symbols / std::max(d_recent_symbols, 1.0),
                d_engine->readings().sequences};
    }

private:
    void demap(const cfloat* values, const float* variance, std::size_t count,
               std::vector<float>& bits) override {
        const T* symbols = nullptr;
        if constexpr (is_complex<T>) {
            symbols = values;
        } else {
            d_symbols.resize(count);
            std::transform(values, values + count, d_symbols.begin(), as_sample<T>);
            symbols = d_symbols.data();
        }
        const std::size_t before = bits.size();
        bits.resize(before + count * d_demapper.width());
        d_demapper.run(symbols, variance, count, d_engine->bits_model(), &bits[before]);
    }

    const T* samples_of(const cfloat* y, int symbols, std::vector<T>& room) const {
        // A staggered sample is one real symbol, seen through its two parts.
        if (is_complex<T> || d_outputs.width() == 2) {
            return reinterpret_cast<const T*>(y);
        }
        room.resize(2 * symbols);
        std::transform(y, y + 2 * symbols, room.begin(), as_sample<T>);
        return room.data();
    }

    void take_up(const equalizer_plan& plan) {
        const int reach = std::max(plan.reach, equalizer_plan::shortest_reach);
        d_beams = int(plan.beams.size());
        receiver_settings<T> settings{{d_alphabet, {4 * reach * d_beams + 1, 2 * d_beams}},
                                      {},
                                      true,
                                      !d_engine || d_engine->remove_impulses()};
        settings.link.widest_offset = plan.carrier_doubt;
        settings.link.centred = plan.centred;
        settings.link.frugal_after = plan.frugal_after;
        settings.seek_sequences = plan.seek_sequences;
        d_engine = std::make_unique<auto_kernel<T>>(std::move(settings));
        end_engine_stream();
        if (!plan.taps.empty()) {
            std::vector<T> taps(4 * reach * d_beams + 1);
            std::transform(plan.taps.begin(), plan.taps.end(),
                           taps.begin() + (taps.size() - plan.taps.size()) / 2, as_sample<T>);
            const symbol_index first = (plan.first - d_fed) * d_outputs.width();
            d_engine->expect({taps, as_sample<T>(plan.bias), first,
                              first + plan.fitted_symbols * d_outputs.width(), plan.readings,
                              channel_of(plan)});
        }
    }

    static std::optional<channel_model<T>> channel_of(const equalizer_plan& plan) {
        if (!plan.channel) {
            return std::nullopt;
        }
        channel_model<T> own(plan.channel->rows, 0);
        for (int slot = 0; slot < own.response.size(); ++slot) {
            own.response.set(slot, as_sample<T>(plan.channel->response[slot]));
        }
        std::transform(plan.channel->noise.begin(), plan.channel->noise.end(), own.noise.begin(),
                       as_sample<T>);
        return own;
    }

    void end_engine_stream() {
        if (d_engine->streaming()) {
            d_engine->end_stream();
        }
        d_blemishes.clear();
        d_splicer = {};
        d_filler = d_engine->delay();
        d_locked = d_engine->locked();
    }

    typename auto_kernel<T>::destination room_for(int count) {
        d_symbols.resize(count);
        d_reliability.resize(count);
        d_variance.resize(count);
        d_changes.clear();
        return {d_symbols.data(), d_reliability.data(), &d_changes, 0, nullptr, d_variance.data()};
    }

    /// Moves the engine's outputs to the queue, without the filler that begins its stream.
    void collect(std::size_t count) {
        const std::size_t skipped = std::min(d_filler, count);
        d_filler -= skipped;
        const auto append = [&](const auto& made, auto& column) {
            append_to(column, made.data() + skipped, count - skipped);
        };
        append(d_symbols, d_outputs.values);
        append(d_reliability, d_outputs.reliability);
        append(d_variance, d_outputs.variance);
        const std::size_t end = d_outputs.values.size();
        for (const auto& change : d_changes) {
            d_outputs.locked.resize(end - (count - std::max(change.item, skipped)), d_locked);
            d_locked = change.locked;
        }
        d_outputs.locked.resize(end, d_locked);
        d_splicer.restore(d_outputs);
        if (!d_blemishes.empty()) {
            d_repair.run(d_blemishes, d_engine->taps(), end - (count - skipped), d_outputs);
        }
    }

    signal_format d_format;
    std::vector<cfloat> d_points;
    constellation<T> d_given;
    alphabet<T> d_alphabet;
    demapper<T> d_demapper;
    blemish_repair<T> d_repair;
    splicer d_splicer;
    std::unique_ptr<auto_kernel<T>> d_engine;
    int d_beams = 1;
    std::size_t d_filler = 0;
    bool d_locked = false;

    std::vector<T> d_real_parts, d_symbols;
    std::vector<float> d_reliability, d_variance;
    std::vector<typename auto_kernel<T>::lock_change> d_changes;
};

} // namespace

symbol_detector::symbol_detector(const signal_format& format)
    : d_kind(format.kind), d_turn(format.turn()), d_outputs(format.staggered() ? 2 : 1) {
    if (d_kind == keying::offset) {
        const std::vector<cfloat>& points = format.points;
        d_bit_axes = {(points[2] - points[0]) / float(M_SQRT2),
                      (points[1] - points[0]) / float(M_SQRT2)};
    }
}

std::unique_ptr<symbol_detector> symbol_detector::make(const signal_format& format,
                                                       const equalizer_plan& plan) {
    if (format.has_carrier && !format.staggered()) {
        return std::make_unique<engine_detector<cfloat>>(format, plan);
    }
    return std::make_unique<engine_detector<float>>(format, plan);
}

void symbol_detector::take_up_second(const signal_format& format, const equalizer_plan& plan) {
    d_second.reset();
    d_twins = {};
    if (plan.second) {
        d_second = make(format);
        d_second->set_remove_impulses(remove_impulses());
        d_second->d_outputs = symbol_queue(d_outputs.width(), d_fed);
        d_second->restart(d_fed, *plan.second);
    }
}

void symbol_detector::join_locks(std::size_t index) {
    const symbol_queue& other = d_second->outputs();
    const bool same = d_twins.same(d_outputs, other);
    const std::int64_t first = d_outputs.first() + std::int64_t(index);
    if (same) {
        d_second->unlock_from(first);
    }
    for (std::int64_t k = first; k < d_outputs.end(); ++k) {
        d_outputs.locked[d_outputs.index_of(k)] &= other.locked[other.index_of(k)];
    }
}

void symbol_detector::unlock_from(std::int64_t symbol) {
    d_outputs.unlock_from(symbol);
    if (d_second) {
        d_second->unlock_from(std::max(symbol, d_second->outputs().first()));
    }
}

void symbol_detector::release(std::int64_t symbol) {
    d_outputs.release(symbol);
    if (d_second) {
        d_second->release(std::max(symbol, d_second->outputs().first()));
    }
}

signal symbol_detector::decisions(const symbol_queue& symbols, std::int64_t first,
                                  int count) const {
    signal sent = nearest(symbols, first, count);
    if (d_outputs.width() == 2) {
        for (int n = 0; n < 2 * count; ++n) {
            sent[n] = sent[2 * n] * quarter_turns(2 * first + n);
        }
        sent.resize(2 * count);
    } else if (d_turn != 0) {
        stream_ops::mix(sent.data(), 2 * count, {d_turn * double(first % 8), d_turn / 2},
                        sent.data());
    }
    return sent;
}

void symbol_detector::deliver(const symbol_queue& symbols, std::int64_t first, std::int64_t last,
                              output_items& out) {
    if (d_second && &symbols == &d_outputs) {
        out.catch_up_second();
        d_second->deliver(d_second->outputs(), first, last, out.second.front());
    }
    const std::size_t from = symbols.index_of(first);
    const std::size_t count = symbols.index_of(last) - from;
    output_items rails{out.wants_bits, out.wants_unequalized};
    output_items& to = d_kind == keying::offset ? rails : out;
    const auto append = [&](const auto& column, auto& items) {
        append_to(items, column.data() + from, count);
    };
    append(symbols.values, to.values);
    append(symbols.reliability, to.reliability);
    if (out.wants_unequalized) {
        append(symbols.inputs, to.unequalized);
    }
    if (out.wants_bits) {
        demap(&symbols.values[from], &symbols.variance[from], count, to.bits);
    }
    if (d_kind == keying::offset) {
        pair_rails(first, count, rails, out);
    }
}

/// Makes a QPSK symbol of each two real ones.
void symbol_detector::pair_rails(std::int64_t first, std::size_t count, const output_items& rails,
                                 output_items& out) const {
    // Two quarter turns a symbol were taken out, so every other symbol has its sign turned.
    float sign = first % 2 == 0 ? 1 : -1;
    for (std::size_t k = 0; k < count; k += 2, sign = -sign) {
        const auto paired = [&](const auto& column) {
            return sign * cfloat(std::real(column[k]), std::real(column[k + 1]));
        };
        out.values.push_back(float(M_SQRT1_2) * paired(rails.values));
        out.reliability.push_back(std::min(rails.reliability[k], rails.reliability[k + 1]));
        if (out.wants_unequalized) {
            out.unequalized.push_back(paired(rails.unequalized));
        }
        for (int bit = 0; bit < 2 && out.wants_bits; ++bit) {
            out.bits.push_back((paired(rails.bits) * std::conj(d_bit_axes[bit])).real());
        }
    }
}

} // namespace gr::correntropy::dsp
