// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/link_model.h"

#include <vector>

namespace gr::correntropy::dsp {

/// Turns gradients into Newton steps, using the inverse of the input's covariance, so that weak
/// parts of the spectrum converge as fast as strong ones.
template <class T>
class whitener {
public:
    /// The inverse costs the cube of this, so further taps get plain gradient steps.
    static constexpr int most_taps = 96;

    /// Which taps are whitened, and what becomes of the others.
    struct scope {
        int taps;
        int middle;  // the offset that they lie round
        float ridge; // added to the input's power; directions weaker than it stay slow
        float rest;  // the gain on the other taps' gradients
    };

    explicit whitener(const link_setup<T>& setup);

    /// Measures the covariance over `count` outputs whose input starts at index `first` of `rows`.
    void prepare(const input_rows<T>& rows, int first, int count, scope what);
    /// Whitens nothing: every gradient is multiplied by `gain`.
    void prepare_plain(float gain);

    void apply(view<T> gradient, span<T> direction) const;

    bool covers_all() const { return int(d_slots.size()) == d_layout.num_taps; }
    /// The error power that losing `count` taps from offset `first` on would add, once the others
    /// have made up for them as well as they can. With `drop`, makes that change. Needs
    /// covers_all().
    float cost_of_losing(span<T> taps, int first, int count, bool drop) const;

private:
    const array_ops<T>& d_ops;
    const tap_layout& d_layout;
    std::vector<int> d_slots;
    buffer<T> d_columns; // of the inverse, one for each of d_slots, laid out like the taps
    buffer<T> d_diagonal;
    std::vector<wide<T>> d_scratch;
};

} // namespace gr::correntropy::dsp
