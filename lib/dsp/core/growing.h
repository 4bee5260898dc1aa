// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"

namespace gr::correntropy::dsp {

/// A buffer for work whose size changes from one use to the next.
template <class T>
class growing : public buffer<T> {
public:
    /// If it has to grow, it is cleared.
    void make_room(int size) {
        if (this->size() < size) {
            buffer<T>::operator=(buffer<T>(size + size / 2));
        }
    }
};

} // namespace gr::correntropy::dsp
