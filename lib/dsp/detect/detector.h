// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"

#include <memory>

namespace gr::correntropy::dsp {

struct detection {
    int impulses = 0;
    /// Whether the block's outputs are no longer the linear ones.
    bool changed = false;
};

/// Turns a block's linear outputs into the best evidence of each symbol, and rates them.
///
/// For each block in turn the tracker calls detect(), learns from the result, and calls emit().
template <class T>
class detector {
public:
    virtual ~detector() = default;
    virtual std::unique_ptr<detector> clone() const = 0;

    /// Forgets the samples in hand, for when the input or the taps jump.
    virtual void restart() = 0;
    /// Whether restart() before the next block would spoil outputs.
    virtual bool mid_event() const = 0;
    /// Whether the link has lately shown many clear impulses.
    virtual bool impulsive() const = 0;

    /// Improves the block's outputs and cleans its rows. It guesses symbols only if
    /// `holds_symbols`.
    virtual detection detect(symbol_block<T>& block, const link_model<T>& model,
                             bool holds_symbols) = 0;
    /// Leaves the final outputs in the block, or the linear ones if `linear`, and writes how far
    /// each can be trusted, and the variance of its error.
    virtual void emit(symbol_block<T>& block, bool linear, float* reliability, float* variance) = 0;
};

/// Owns a detector, and copies it when copied.
template <class T>
class detector_handle {
public:
    explicit detector_handle(std::unique_ptr<detector<T>> owned) : d_owned(std::move(owned)) {}
    detector_handle(const detector_handle& other) : d_owned(other.d_owned->clone()) {}
    detector_handle& operator=(const detector_handle&) = delete;

    detector<T>* operator->() { return d_owned.get(); }

private:
    std::unique_ptr<detector<T>> d_owned;
};

} // namespace gr::correntropy::dsp
