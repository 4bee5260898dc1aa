// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/command_port.h"
#include "blocks/guarded.h"
#include "blocks/messages.h"
#include "dsp/simd/flush_denormals.h"

#include <gnuradio/block.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

namespace gr::correntropy {

/// Implements adaptive_block for `Interface` on a scheduler-free `Kernel` with the same verbs:
/// locking, the `cmd` and `status` ports, and the restart warning.
template <class Interface, class Kernel>
class controlled : public Interface {
    using T = typename Interface::sample_type;

public:
    std::vector<T> taps() const override { return kernel()->taps(); }
    void set_taps(const std::vector<T>& taps) override { kernel()->set_taps(taps); }
    void freeze(bool frozen) override { kernel()->freeze(frozen); }
    bool frozen() const override { return kernel()->frozen(); }
    void reset() override { kernel()->reset(); }
    int delay() const override { return d_delay; }
    double mer() const override { return kernel()->mer(); }
    bool locked() const override { return kernel()->locked(); }
    std::uint64_t erased_samples() const override { return kernel()->erased_samples(); }
    std::uint64_t restarts() const override { return kernel()->restarts(); }

    void set_status_interval(std::int64_t items) override {
        dsp::check_range<std::int64_t>("status_interval", items, 0, longest_status_interval);
        const std::lock_guard hold(d_mutex);
        d_status_interval = items;
    }
    std::int64_t status_interval() const override {
        const std::lock_guard hold(d_mutex);
        return d_status_interval;
    }

protected:
    template <class... Arguments>
    explicit controlled(Arguments&&... arguments)
        : d_kernel(std::forward<Arguments>(arguments)...), d_delay(d_kernel.delay()) {
        this->set_tag_propagation_policy(block::TPP_DONT);
        this->message_port_register_out(d_status_port);
        this->message_port_register_in(pmt::intern("cmd"));
        this->set_msg_handler(pmt::intern("cmd"), [this](const pmt::pmt_t& message) {
            apply_command(
                message, *this->d_logger,
                [this](const std::string& name, const pmt::pmt_t& value) { apply(name, value); });
        });
    }

    locked_access<Kernel> kernel() { return {d_mutex, d_kernel}; }
    locked_access<const Kernel> kernel() const { return {d_mutex, d_kernel}; }

    /// Applies one of the block's own `cmd` settings; false if it has none of that name.
    virtual bool apply_setting(const std::string& name, const pmt::pmt_t& value) = 0;
    /// Adds the block's own readings to a `status` dict.
    virtual void add_readings(const Kernel& kernel, pmt::pmt_t& status) const = 0;
    /// What to log after restarts() has gone up; null for nothing.
    virtual const char* restart_warning(const Kernel& /*kernel*/) const { return nullptr; }

    /// Calls `step(kernel, done, count)` under the lock until `total` output items are made, in
    /// slices of at most `slice` that end where a status message is due.
    template <class Step>
    void run(std::size_t total, std::size_t slice, Step step) {
        const dsp::flush_denormals flush;
        for (std::size_t done = 0; done < total;) {
            pmt::pmt_t status;
            {
                const std::lock_guard hold(d_mutex);
                std::size_t count = std::min(total - done, slice);
                const auto interval = std::uint64_t(d_status_interval);
                const bool reporting = interval > 0 && has_listener();
                if (reporting) {
                    count = std::min<std::uint64_t>(count, interval - d_offset % interval);
                }
                const std::uint64_t restarts_before = d_kernel.restarts();
                step(d_kernel, done, count);
                done += count;
                d_offset += count;
                if (d_kernel.restarts() > restarts_before) {
                    warn_of_restart();
                }
                if (reporting && d_offset % interval == 0) {
                    status = readings();
                }
            }
            if (status) {
                this->message_port_pub(d_status_port, status);
            }
        }
    }

    /// As run(), for `count` input samples at `sps` an output. `step(kernel, done, samples)`
    /// returns how many outputs it made, and so does this.
    template <class Step>
    std::size_t decimate(std::size_t count, std::size_t sps, std::size_t slice, Step step) {
        const std::size_t symbols = count / sps;
        run(symbols, slice, [&](Kernel& kernel, std::size_t done, std::size_t part) {
            step(kernel, done, part * sps);
        });
        if (count % sps == 0) {
            return symbols;
        }
        // These samples may complete a symbol that an earlier call began.
        const dsp::flush_denormals flush;
        return symbols + step(*kernel(), symbols, count % sps);
    }

private:
    bool has_listener() { return !pmt::is_null(this->message_subscribers(d_status_port)); }

    pmt::pmt_t readings() const {
        pmt::pmt_t status = pmt::make_dict();
        put(status, "offset", pmt::from_uint64(d_offset));
        put(status, "taps", to_pmt(d_kernel.taps()));
        put(status, "mer", pmt::from_double(d_kernel.mer()));
        put(status, "locked", pmt::from_bool(d_kernel.locked()));
        put(status, "erased_samples", pmt::from_uint64(d_kernel.erased_samples()));
        put(status, "restarts", pmt::from_uint64(d_kernel.restarts()));
        add_readings(d_kernel, status);
        return status;
    }

    void warn_of_restart() {
        const auto now = std::chrono::steady_clock::now();
        if (restart_warning(d_kernel) != nullptr && now >= d_next_warning) {
            d_next_warning = now + std::chrono::seconds(5);
            this->d_logger->warn("{}", restart_warning(d_kernel));
        }
    }

    void apply(const std::string& name, const pmt::pmt_t& value) {
        if (name == "freeze") {
            freeze(flag_from(name, value));
        } else if (name == "reset") {
            if (pmt::is_null(value) || flag_from(name, value)) {
                reset();
            }
        } else if (name == "taps") {
            set_taps(samples_from<T>(name, value));
        } else if (name == "status_interval") {
            set_status_interval(status_interval_from(value));
        } else if (!apply_setting(name, value)) {
            dsp::refuse("this block has no setting named ", name);
        }
    }

    mutable fair_mutex d_mutex;
    Kernel d_kernel;
    const int d_delay;
    const pmt::pmt_t d_status_port = pmt::intern("status");
    std::int64_t d_status_interval = 10000;
    std::uint64_t d_offset = 0;
    std::chrono::steady_clock::time_point d_next_warning;
};

} // namespace gr::correntropy
