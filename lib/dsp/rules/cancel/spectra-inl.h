// SPDX-License-Identifier: GPL-3.0-or-later
// Planar spectra of two blocks, and the transforms to and from them.
#if defined(CORRENTROPY_SPECTRA_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_SPECTRA_INL_H
#undef CORRENTROPY_SPECTRA_INL_H
#else
#define CORRENTROPY_SPECTRA_INL_H
#endif

#include "dsp/core/fft.h"
#include "dsp/simd/broadcast-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Equally long arrays in one buffer.
template <class T>
class rows {
public:
    rows(int count, int length) : d_length(length), d_values(count * length) {}

    /// Runs on into the rows after it.
    view<T> operator[](int row) const { return d_values.all() + row * d_length; }
    span<T> operator[](int row) { return d_values.all() + row * d_length; }
    void fill(float value) {
        d_values.clear();
        if (d_values.size() > 0) {
            std::fill_n(d_values.all().re(), d_values.size(), value);
        }
    }

private:
    int d_length;
    buffer<T> d_values;
};

/// Inverse transforms are scaled to undo forward ones.
///
/// Real samples go in pairs through a complex transform Z of half the length N, which takes a third
/// less time than FFTW's own real one. With C = conj(Z[N - k]), X[k] = C + A[k] (Z[k] - C), and the
/// same with conj(A) leads back.
template <class T>
class block_transform {
public:
    explicit block_transform(int block)
        : d_block(block), d_fft(dimensions<T> * block), d_bins(round_up(true_bins(), max_lanes)),
          d_twiddles(is_complex<T> ? 0 : block), d_whole(is_complex<T> ? 0 : d_bins) {
        for (int k = 0; k < d_twiddles.size(); ++k) {
            d_twiddles.set(k, cfloat(0.5 + std::polar(0.5, -M_PI * (0.5 + double(k) / block))));
        }
    }

    /// A real signal's spectrum stops at half the sample rate.
    int true_bins() const { return is_complex<T> ? 2 * d_block : d_block + 1; }
    /// Rounded up to whole vectors, with zeros.
    int bins() const { return d_bins; }

    /// Transforms `count` samples from place `first` on, with zeros around them. `sample_at(i)`
    /// gives a vector of them.
    template <class Samples>
    HWY_INLINE void forward(int first, int count, Samples sample_at, span<cfloat> to) {
        T* const samples = reinterpret_cast<T*>(d_fft.samples());
        for (int i = 0; i < count; i += lanes) {
            store(sample_at(i), samples + first + i);
        }
        std::fill_n(samples, first, T{});
        std::fill(samples + first + count, samples + 2 * d_block, T{});
        d_fft.forward();
        read_spectrum(to);
    }

    void forward_from(int first, int count, view<T> from, span<cfloat> to) {
        forward(
            first, count, [&](int i) HWY_ATTR { return load(from + i); }, to);
    }

    /// `bin_at(k)` gives a vector of the spectrum. The samples last until the next transform.
    template <class Bins>
    HWY_INLINE const T* inverse(Bins bin_at) {
        const vec scale = splat(1 / float(dimensions<T> * d_block));
        cfloat* const spectrum = d_fft.spectrum();
        if constexpr (is_complex<T>) {
            for (int k = 0, bins = d_bins; k < bins; k += lanes) {
                store(bin_at(k) * scale, spectrum + k);
            }
        } else {
            const span<cfloat> whole = d_whole.all();
            const view<cfloat> twiddles = d_twiddles.all();
            for (int k = 0, bins = d_bins; k < bins; k += lanes) {
                store(bin_at(k) * scale, whole + k);
            }
            for (int k = 0, half = d_block; k < half; k += lanes) {
                store(with_mirror(whole, k, half, conjugate(load(twiddles + k))), spectrum + k);
            }
        }
        d_fft.inverse();
        return reinterpret_cast<const T*>(d_fft.samples());
    }

private:
    template <class Spectrum>
    static HWY_INLINE complex_vec with_mirror(Spectrum bins, int k, int half, complex_vec twiddle) {
        const complex_vec mirror = conjugate(reversed(load(bins + (half - k - (lanes - 1)))));
        return mul_add(load(bins + k) - mirror, twiddle, mirror);
    }

    void read_spectrum(span<cfloat> to) {
        cfloat* const spectrum = d_fft.spectrum();
        if constexpr (is_complex<T>) {
            for (int k = 0, bins = d_bins; k < bins; k += lanes) {
                store(load(spectrum + k), to + k);
            }
        } else {
            const int half = d_block;
            const view<cfloat> twiddles = d_twiddles.all();
            spectrum[half] = spectrum[0];
            const auto highest = splat(cfloat(spectrum[0].real() - spectrum[0].imag()));
            for (int k = half; k < d_bins; k += lanes) {
                store(keep(first_lanes(half + 1 - k), highest), to + k);
            }
            for (int k = half - lanes; k >= 0; k -= lanes) {
                store(with_mirror(spectrum, k, half, load(twiddles + k)), to + k);
            }
        }
    }

    int d_block;
    fft d_fft;
    int d_bins;
    /// A
    buffer<cfloat> d_twiddles;
    buffer<cfloat> d_whole;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
