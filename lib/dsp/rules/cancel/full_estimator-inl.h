// SPDX-License-Identifier: GPL-3.0-or-later
// The Kalman filter of a short path. It keeps the taps' whole covariance, so it converges in a few
// blocks however coloured the references are, and however alike.
#if defined(CORRENTROPY_FULL_ESTIMATOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_FULL_ESTIMATOR_INL_H
#undef CORRENTROPY_FULL_ESTIMATOR_INL_H
#else
#define CORRENTROPY_FULL_ESTIMATOR_INL_H
#endif

#include "dsp/rules/cancel/normal_equations.h"
#include "dsp/simd/correlate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class full_estimator final : public path_estimator<T> {
public:
    full_estimator(canceller_shape shape, std::vector<reference_path<T>>& paths)
        : d_shape(shape), d_paths(paths), d_products(shape), d_equations(shape) {}

    void start() override { d_equations.start(); }

    innovation learn(const observation<T>& seen) override {
        const int count = d_shape.references;
        for (int r = 0; r < count; ++r) {
            read_window(d_paths[r], d_products.windows[r].all());
        }
        for (int r = 0; r < count; ++r) {
            find_products(r, seen.errors, d_products.gradients[r]);
            for (int s = 0; s < count; ++s) {
                find_products(r, d_products.windows[s].all(), d_products.lags[r * count + s]);
            }
        }
        const innovation found = d_equations.solve(d_products, seen);

        const wide<T>* step = d_equations.step();
        for (reference_path<T>& path : d_paths) {
            const double unit = double(path.scale) * seen.error_unit;
            for (int tap = d_shape.taps - 1; tap >= 0; --tap) {
                path.taps.set(tap, path.taps[tap] + T(*step++ * unit));
            }
        }
        return found;
    }

private:
    void read_window(const reference_path<T>& path, span<T> window) const {
        const view<T> x = path.samples.at(1 - d_shape.taps);
        for (int i = 0; i < d_shape.taps - 1 + d_shape.block; i += lanes) {
            store((load(x + i) - splat(path.mean)) * splat(path.scale), window + i);
        }
    }

    HWY_NOINLINE void find_products(int reference, view<T> with, buffer<T>& out) const {
        out.clear();
        correlate<true>(d_products.windows[reference].all(), with, d_shape.block, out.all(),
                        d_shape.taps);
    }

    canceller_shape d_shape;
    std::vector<reference_path<T>>& d_paths;
    block_products<T> d_products;
    normal_equations<T> d_equations;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
