// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/symbol_detector.h"

#include "dsp/frontend/stagger_loop.h"
#include "dsp/receiver/auto_kernel.h"

namespace gr::correntropy::dsp {
namespace {

template <class T>
class engine_detector final : public symbol_detector {
public:
    engine_detector(const signal_format& format, const equalizer_plan& plan)
        : symbol_detector(format),
          d_points(format.staggered() ? std::vector<cfloat>{-1, 1} : format.points),
          d_given(d_points), d_alphabet(d_given) {
        take_up(plan);
    }

    int symmetry() const override { return d_alphabet.symmetry; }
    float spacing() const override { return d_alphabet.points.spacing(); }
    int delay() const override { return d_engine->delay() / d_outputs.width(); }

    void restart(std::int64_t symbol, const equalizer_plan& plan) override {
        d_outputs.truncate(symbol);
        d_fed = symbol;
        take_up(plan);
    }

    void begin_stream() override {
        d_outputs = symbol_queue(d_outputs.width());
        d_fed = 0;
        end_engine_stream();
    }

    void feed(const cfloat* y, int symbols) override {
        const int count = symbols * d_outputs.width();
        const T* const samples = samples_of(y, symbols, d_real_parts);
        signal& inputs = d_outputs.inputs;
        inputs.resize(inputs.size() + count);
        cfloat* const kept = &inputs[inputs.size() - count];
        for (int k = 0; k < count; ++k) {
            kept[k] = samples[2 * k];
        }
        collect(d_engine->process(samples, 2 * count, room_for(count)));
        d_fed += symbols;
    }

    void drain() override { collect(d_engine->peek(nullptr, 0, room_for(d_engine->delay() + 1))); }

    void set_remove_impulses(bool remove) override { d_engine->set_remove_impulses(remove); }

    signal engine_input(const cfloat* y, int symbols) const override {
        std::vector<T> room;
        const T* const samples = samples_of(y, symbols, room);
        return {samples, samples + 2 * symbols * d_outputs.width()};
    }

    signal engine_symbols(std::int64_t first, int count) const override {
        signal sent(2 * count * d_outputs.width());
        const cfloat* values = &d_outputs.values[d_outputs.index_of(first)];
        for (std::size_t n = 0; n < sent.size(); n += 2) {
            const T point = d_given.nearest(as_sample<T>(*values++));
            sent[n] = (point - d_alphabet.centre) / d_alphabet.scale;
        }
        return sent;
    }

    signal taps() const override {
        const std::vector<T> all = d_engine->taps();
        return {all.begin(), all.end()};
    }

    figures readings() const override {
        return {d_engine->mer(), d_engine->frequency_offset(), d_engine->impulse_rate()};
    }

private:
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
        if (reach != d_reach) {
            const bool removing = !d_engine || d_engine->remove_impulses();
            d_reach = reach;
            d_engine = std::make_unique<auto_kernel<T>>(
                auto_kernel<T>::checked_settings(d_points, 4 * reach + 1, 2, removing, {}, true));
        }
        if (!plan.taps.empty()) {
            std::vector<T> taps(4 * reach + 1);
            std::transform(plan.taps.begin(), plan.taps.end(),
                           taps.begin() + (taps.size() - plan.taps.size()) / 2, as_sample<T>);
            d_engine->reset();
            d_engine->set_taps(taps);
        }
        end_engine_stream();
    }

    void end_engine_stream() {
        d_engine->end_stream();
        d_filler = d_engine->delay();
    }

    typename auto_kernel<T>::destination room_for(int count) {
        d_symbols.resize(count);
        d_reliability.resize(count);
        d_changes.clear();
        return {d_symbols.data(), d_reliability.data(), &d_changes, 0};
    }

    /// Moves the engine's outputs to the queue, without the filler that begins its stream.
    void collect(std::size_t count) {
        const std::size_t skipped = std::min(d_filler, count);
        d_filler -= skipped;
        d_outputs.values.insert(d_outputs.values.end(), d_symbols.data() + skipped,
                                d_symbols.data() + count);
        d_outputs.reliability.insert(d_outputs.reliability.end(), d_reliability.data() + skipped,
                                     d_reliability.data() + count);
        const std::size_t end = d_outputs.values.size();
        for (const auto& change : d_changes) {
            d_outputs.locked.resize(end - (count - std::max(change.item, skipped)), d_locked);
            d_locked = change.locked;
        }
        d_outputs.locked.resize(end, d_locked);
    }

    std::vector<cfloat> d_points;
    constellation<T> d_given;
    alphabet<T> d_alphabet;
    int d_reach = 0;
    std::unique_ptr<auto_kernel<T>> d_engine;
    std::size_t d_filler = 0;
    bool d_locked = false;

    std::vector<T> d_real_parts, d_symbols;
    std::vector<float> d_reliability;
    std::vector<typename auto_kernel<T>::lock_change> d_changes;
};

} // namespace

bool equalizer_plan::resembles(const equalizer_plan& other) const {
    constexpr double least_likeness = 0.95; // squared correlation
    const auto overlap = [](const signal& a, const signal& b) {
        const std::size_t size = std::min(a.size(), b.size());
        std::complex<double> sum;
        for (std::size_t k = 0; k < size; ++k) {
            sum += std::complex<double>(a[(a.size() - size) / 2 + k]) *
                   std::conj(std::complex<double>(b[(b.size() - size) / 2 + k]));
        }
        return std::abs(sum);
    };
    return power(overlap(taps, other.taps)) >
           least_likeness * overlap(taps, taps) * overlap(other.taps, other.taps);
}

std::unique_ptr<symbol_detector> symbol_detector::make(const signal_format& format,
                                                       const equalizer_plan& plan) {
    if (format.has_carrier && !format.staggered()) {
        return std::make_unique<engine_detector<cfloat>>(format, plan);
    }
    return std::make_unique<engine_detector<float>>(format, plan);
}

signal symbol_detector::decisions(std::int64_t first, int count) const {
    signal sent = engine_symbols(first, count);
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

void symbol_detector::deliver(std::int64_t first, std::int64_t last, output_items& out) const {
    const std::size_t from = d_outputs.index_of(first);
    const std::size_t to = d_outputs.index_of(last);
    const auto append = [&](const signal& column, signal& items) {
        if (d_kind != keying::offset) {
            items.insert(items.end(), column.data() + from, column.data() + to);
            return;
        }
        // Two quarter turns a symbol were taken out, so every other symbol has its sign turned.
        auto scale = float(first % 2 == 0 ? M_SQRT1_2 : -M_SQRT1_2);
        for (std::size_t k = from; k < to; k += 2, scale = -scale) {
            items.emplace_back(scale * column[k].real(), scale * column[k + 1].real());
        }
    };
    append(d_outputs.values, out.values);
    if (out.wants_unequalized) {
        append(d_outputs.inputs, out.unequalized);
    }
    const float* const reliability = d_outputs.reliability.data();
    if (d_kind != keying::offset) {
        out.reliability.insert(out.reliability.end(), reliability + from, reliability + to);
        return;
    }
    for (std::size_t k = from; k < to; k += 2) {
        out.reliability.push_back(std::min(reliability[k], reliability[k + 1]));
    }
}

} // namespace gr::correntropy::dsp
