// SPDX-License-Identifier: GPL-3.0-or-later
// Runs the canceller on a frame: makes each output as its sample arrives, and learns after each
// block. The first partition is convolved directly, and the others need only earlier blocks, so
// there is no latency.
#if defined(CORRENTROPY_CANCELLER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_CANCELLER_INL_H
#undef CORRENTROPY_CANCELLER_INL_H
#else
#define CORRENTROPY_CANCELLER_INL_H
#endif

#include "dsp/rules/cancel/path_learner-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class canceller final : public adapter<T> {
public:
    canceller(frame<T>& data, double tracking)
        : d_frame(data), d_shape(shape_of(data.references, data.forward_taps / data.references)),
          d_paths(d_shape.references, reference_path<T>(d_shape)),
          d_learner(d_shape, d_paths, tracking), d_tail(d_shape.block + tile_length),
          d_estimate(d_shape.block + tile_length), d_output(d_shape.block),
          d_desired(d_shape.block), d_known(d_shape.block) {}

    void adapt(segment run) override { filter(run, /*learning=*/true, /*guarded=*/true); }

    bool filters_at_rest() const override { return true; }
    void rest(segment run, rest_cause cause) override {
        filter(run, cause == rest_cause::gap, cause != rest_cause::no_target);
    }

    void pause(int next) override { catch_up(d_frame.weights.all(), next); }

    void catch_up(span<T> weights, int /*next*/) const override {
        for (int r = 0; d_joined && r < d_shape.references; ++r) {
            for (int tap = 0; tap < d_shape.taps; ++tap) {
                weights.set(d_frame.place_of(r, tap), d_paths[r].taps[tap]);
            }
        }
    }

    void forget() override { d_joined = false; }
    void taps_were_set() override { forget(); }
    kernel_reading<T> reading() const override { return d_learner.reading(); }

private:
    static constexpr int tile_vectors = 4;
    static constexpr int tile_length = tile_vectors * max_lanes;

    /// Takes up the frame's taps and input, and begins a block at `symbol`.
    void join(int symbol) {
        for (int r = 0; r < d_shape.references; ++r) {
            for (int tap = 0; tap < d_shape.taps; ++tap) {
                d_paths[r].taps.set(tap, d_frame.weights[d_frame.place_of(r, tap)]);
            }
            d_paths[r].samples.at(-d_shape.block).clear(d_shape.block);
        }
        for (int age = d_shape.partitions(); age > 0; --age) {
            const int length =
                std::min(d_shape.block, d_shape.taps - 1 - (age - 1) * d_shape.block);
            for (reference_path<T>& path : d_paths) {
                path.samples.at(0).clear(d_shape.block);
            }
            read_references(symbol - (age - 1) * d_shape.block - length, d_shape.block - length,
                            length);
            d_learner.take_block();
            next_block();
        }
        d_learner.start();
        d_learner.predict_tail(d_tail.all());
        d_guard = {};
        d_joined = true;
    }

    void read_references(int symbol, int position, int count) {
        const int references = d_shape.references;
        for (int r = 0; r < references; ++r) {
            const view<T> from = d_frame.window(symbol) + d_frame.place_of(r, 0);
            const span<T> to = d_paths[r].samples.at(position);
            if (references == 1) {
                to.copy_from(from, count);
                return;
            }
            for (int i = 0; i < count; ++i) {
                to.set(i, from[i * references]);
            }
        }
    }

    void filter(segment run, bool learning, bool guarded) {
        if (!d_joined) {
            join(run.begin);
        }
        for (int k = run.begin; k < run.end;) {
            const int first = d_position;
            const int count = std::min(run.end - k, d_shape.block - first);
            read_references(k, first, count);
            (d_desired.all() + first).copy_from(d_frame.desired.at(k), count);
            std::fill_n(d_known.all().re() + first, count, learning ? 1.0F : 0.0F);
            d_known_count += learning ? count : 0;
            d_position += count;

            convolve(first);
            if (guarded) {
                guard(first);
            } else {
                d_guarded_from = d_position;
            }
            d_frame.output.at(k).copy_from((guarded ? d_output : d_estimate).all() + first, count);
            k += count;
            if (d_position == d_shape.block) {
                end_block(learning);
            }
        }
    }

    /// Always the same tile, so that rounding doesn't depend on where the segment starts.
    void convolve(int first) {
        const span<T> estimate = d_estimate.all();
        const int head = std::min(d_shape.taps, d_shape.block);
        for (int i = first; i < d_position; i += tile_vectors * lanes) {
            for (int v = 0; v < tile_vectors; ++v) {
                store(load(d_tail.all() + (i + v * lanes)), estimate + (i + v * lanes));
            }
            for (const reference_path<T>& path : d_paths) {
                correlate_tile<false, tile_vectors, 2 / dimensions<T>>(
                    path.samples.at(i), path.taps.all(), head, estimate + i, -1);
            }
        }
    }

    void guard(int first) {
        for (int i = first - first % group_length; i < d_position; i += group_length) {
            d_guard.apply(d_desired.all() + i, d_estimate.all() + i, d_output.all() + i);
            if (i >= d_guarded_from && i + group_length <= d_position) {
                d_guard.observe(d_desired.all() + i, d_estimate.all() + i, d_output.all() + i);
            }
        }
    }

    void end_block(bool learning) {
        d_learner.take_block();
        // Fewer samples than a group say too little of their own spread.
        if (learning && d_known_count >= group_length) {
            d_learner.learn(d_desired.all(), d_estimate.all(),
                            {d_known.all(), d_shape.block, float(d_known_count)});
        }
        d_guard.expect(d_learner.residual());
        d_learner.predict_tail(d_tail.all());
        next_block();
    }

    void next_block() {
        for (reference_path<T>& path : d_paths) {
            path.samples.slide();
        }
        d_position = 0;
        d_known_count = 0;
        d_guarded_from = 0;
    }

    frame<T>& d_frame;
    canceller_shape d_shape;
    std::vector<reference_path<T>> d_paths;
    path_learner<T> d_learner;
    harm_guard<T> d_guard;
    /// False while the taps are the frame's.
    bool d_joined = false;

    /// How much of the block has arrived.
    int d_position = 0;
    buffer<T> d_tail;
    buffer<T> d_estimate;
    /// The estimate as the guard lets it out.
    buffer<T> d_output;
    buffer<T> d_desired;
    /// 1 for the samples to learn from.
    buffer<float> d_known;
    int d_known_count = 0;
    int d_guarded_from = 0;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
