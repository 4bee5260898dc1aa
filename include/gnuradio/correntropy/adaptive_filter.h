// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/correntropy/rule_block.h>
#include <gnuradio/sync_block.h>

namespace gr::correntropy {

/// Fits a filter from input `x` to desired `d`. Outputs the estimate `y` and, optionally, `d - y`.
///
/// With several references, `x` is the first inputs and `d` the last, and taps() holds one
/// reference's taps after another's.
template <class T>
class CORRENTROPY_API adaptive_filter : virtual public sync_block, public rule_block<T> {
public:
    using sptr = std::shared_ptr<adaptive_filter>;

    /// \param num_taps The taps start at zero.
    /// \param rule A supervised rule.
    /// \param update_every The taps are held for this many samples, which is faster.
    ///     mccc_vc_kalman chooses its own block instead.
    /// \param references How many inputs `x` there are, each with `num_taps` taps.
    static sptr make(int num_taps, const correntropy::rule& rule = mccc_vc_kalman(),
                     int update_every = 1, int references = 1);

    virtual int references() const = 0;

    /// Runs without a flowgraph. `x` holds `count` samples of each reference in turn. `e` may be
    /// null.
    virtual void process(const T* x, const T* d, std::size_t count, T* y, T* e) = 0;
};

using adaptive_filter_ff = adaptive_filter<float>;
using adaptive_filter_cc = adaptive_filter<gr_complex>;

} // namespace gr::correntropy
