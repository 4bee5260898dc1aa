// SPDX-License-Identifier: GPL-3.0-or-later
// The covariance P of one partition's response, for each bin apart: a matrix over the references.
#if defined(CORRENTROPY_BIN_COVARIANCE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_BIN_COVARIANCE_INL_H
#undef CORRENTROPY_BIN_COVARIANCE_INL_H
#else
#define CORRENTROPY_BIN_COVARIANCE_INL_H
#endif

#include "dsp/rules/cancel/spectra-inl.h"
#include "dsp/rules/filter/frame.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Its methods take the references' spectra X, and u, with one row for each reference.
class bin_covariance {
public:
    bin_covariance(int references, int bins)
        : d_references(references), d_bins(bins), d_diagonal(references, bins),
          d_upper(references * (references - 1) / 2, bins), d_residual(bins), d_energy(bins) {}

    void start(float variance) {
        d_diagonal.fill(variance);
        d_upper.fill(0);
    }

    /// u = P conj(X). Also finds residual() and energy().
    HWY_NOINLINE void aim(view<cfloat> x, span<cfloat> u) {
        const span<float> residual = d_residual.all();
        const span<float> energy = d_energy.all();
        const int bins = d_bins;
        for (int r = 0; r < d_references; ++r) {
            const view<float> variance = d_diagonal[r];
            for (int k = 0; k < bins; k += lanes) {
                const complex_vec own = load(x + (r * bins + k));
                complex_vec total = conjugate(own) * load(variance + k);
                for (int s = 0; s < d_references; ++s) {
                    if (s != r) {
                        total = mul_conj_add(entry(r, s, k), load(x + (s * bins + k)), total);
                    }
                }
                store(total, u + (r * bins + k));
                store((own * total).re + (r > 0 ? load(residual + k) : splat(0.0F)), residual + k);
                store(power(own) + (r > 0 ? load(energy + k) : splat(silent_power)), energy + k);
            }
        }
    }

    /// X . u, the power that the response's error is expected to leave.
    view<float> residual() const { return d_residual.all(); }
    /// |X|^2
    view<float> energy() const { return d_energy.all(); }

    /// Adds process noise, which multiplies the variance along X by `growth`, up to
    /// `ceiling`. Follows aim().
    void grow(float growth, float ceiling) {
        for (int k = 0; k < d_bins; k += lanes) {
            const vec along = load(residual() + k) / load(energy() + k);
            const vec added = hn::Min(along * splat(growth - 1), splat(ceiling) - along);
            for (int r = 0; r < d_references; ++r) {
                store(load(d_diagonal[r] + k) + hn::Max(added, splat(0.0F)), d_diagonal[r] + k);
            }
        }
    }

    /// Adds information about one reference's response, as if it had been
    /// measured and found right.
    void credit(int reference, view<float> credits) {
        for (int k = 0; k < d_bins; k += lanes) {
            const vec information = load(credits + k);
            const vec own = load(d_diagonal[reference] + k);
            const vec kept = splat(1.0F) / mul_add(own, information, splat(1.0F));
            if (d_references > 1) {
                credit_others(reference, k, kept * information, kept);
            }
            store(own * kept, d_diagonal[reference] + k);
        }
    }

    /// P -= share u u^H, keeping the diagonal above `least`.
    HWY_NOINLINE void shrink(view<cfloat> u, view<float> share, float least) {
        const int bins = d_bins;
        for (int r = 0; r < d_references; ++r) {
            const auto lost_with = [&](int s, int k) HWY_ATTR {
                return load(u + (r * bins + k)) * load(share + k) *
                       conjugate(load(u + (s * bins + k)));
            };
            const span<float> variance = d_diagonal[r];
            for (int k = 0; k < bins; k += lanes) {
                const vec left = load(variance + k) * splat(diagonal_loading) - lost_with(r, k).re;
                store(hn::Max(left, splat(least)), variance + k);
            }
            for (int s = r + 1; s < d_references; ++s) {
                const span<cfloat> shared = upper(r, s);
                for (int k = 0; k < bins; k += lanes) {
                    store(load(shared + k) - lost_with(s, k), shared + k);
                }
            }
        }
    }

private:
    /// Outweighs rounding, which would make the covariance of like references indefinite.
    static constexpr float diagonal_loading = 1 + 5e-7F;

    static int row_of(int r, int s) { return s * (s - 1) / 2 + r; }
    view<cfloat> upper(int r, int s) const { return d_upper[row_of(r, s)]; }
    span<cfloat> upper(int r, int s) { return d_upper[row_of(r, s)]; }
    HWY_INLINE complex_vec entry(int r, int s, int k) const {
        return r < s ? load(upper(r, s) + k) : conjugate(load(upper(s, r) + k));
    }

    void credit_others(int reference, int k, vec share, vec kept) {
        for (int r = 0; r < d_references; ++r) {
            if (r == reference) {
                continue;
            }
            const complex_vec shared = entry(r, reference, k);
            const complex_vec pull = shared * share;
            store(load(d_diagonal[r] + k) - (pull * conjugate(shared)).re, d_diagonal[r] + k);
            for (int s = r + 1; s < d_references; ++s) {
                if (s != reference) {
                    store(entry(r, s, k) - pull * entry(reference, s, k), upper(r, s) + k);
                }
            }
            store((r < reference ? shared : conjugate(shared)) * kept,
                  upper(std::min(r, reference), std::max(r, reference)) + k);
        }
    }

    int d_references;
    int d_bins;
    rows<float> d_diagonal;
    rows<cfloat> d_upper;
    buffer<float> d_residual;
    buffer<float> d_energy;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
