// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/frame_finder.h"
#include "dsp/receiver/auto_kernel.h"

namespace gr::correntropy::dsp {

/// auto_kernel, with frames laid over its outputs if it is given one. The delay then grows by what
/// finding a whole frame takes. Its verbs hide those of the engine.
template <class T>
class framed_kernel : public auto_kernel<T> {
public:
    using engine = auto_kernel<T>;
    using typename engine::destination;

    /// `frame` may be empty.
    framed_kernel(receiver_settings<T> settings, const signal& points, const signal& frame);
    ~framed_kernel();

    std::size_t process(const T* in, std::size_t count, destination to);
    /// With a frame, a chain of frames ends here even if the stream goes on.
    std::size_t peek(const T* in, int count, destination to);
    void end_stream();
    void reset();

    /// Those whose first symbol has been put out since the last call, placed among all outputs.
    std::vector<packet> take_packets() { return std::exchange(d_packets, {}); }
    /// All outputs of process(), and of each peek() that an end_stream() followed.
    std::int64_t outputs_made() const { return d_made; }

    int delay() const { return engine::delay() + extra_delay(); }
    bool locked() const { return d_layout ? d_locked : engine::locked(); }
    std::optional<std::int64_t> first_lock() const {
        return d_layout ? d_first_lock : engine::first_lock();
    }
    std::uint64_t restarts() const { return d_layout ? d_losses : engine::restarts(); }
    double mer() const { return d_frame_mer.value_or(engine::mer()); }
    std::string diagnosis() const { return first_lock() ? "" : engine::diagnosis(); }

private:
    class stream;

    int extra_delay() const;
    void feed(const T* in, int count, bool ending);
    void find_frames(bool ended);
    void send(symbol_index first, int count, const destination& to);

    signal_format d_format;
    int d_sps;
    std::optional<frame_layout> d_layout;
    alphabet<T> d_symbols;
    demapper<T> d_demapper;
    std::unique_ptr<stream> d_stream;

    std::vector<packet> d_packets;
    std::int64_t d_made = 0;
    bool d_locked = false;
    std::optional<std::int64_t> d_first_lock;
    std::uint64_t d_losses = 0;
    std::optional<double> d_frame_mer;
};

} // namespace gr::correntropy::dsp
