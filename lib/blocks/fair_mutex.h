// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <mutex>

namespace gr::correntropy {

/// A mutex that a busy thread can't take back ahead of one that is waiting.
///
/// With a plain mutex, work() re-locks so quickly that setters starve. Here a waiter holds the
/// gate, so a setter waits for one slice of samples at most.
class fair_mutex {
public:
    void lock() {
        const std::lock_guard queue(d_gate);
        d_held.lock();
    }
    void unlock() { d_held.unlock(); }

private:
    std::mutex d_gate;
    std::mutex d_held;
};

} // namespace gr::correntropy
