// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/core/fft.h"

#include <fftw3.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

namespace gr::correntropy::dsp {
namespace {

fftwf_complex* as_fftw(cfloat* values) { return reinterpret_cast<fftwf_complex*>(values); }

/// While it lives, FFTW plans for one thread and knows no timings, which it would otherwise
/// prefer to its estimates. GNU Radio sets the threads again before each plan of its own.
class untimed_planner {
public:
    untimed_planner() {
        fftwf_init_threads();
        fftwf_plan_with_nthreads(1);
        d_wisdom = fftwf_export_wisdom_to_string();
        fftwf_forget_wisdom();
    }
    ~untimed_planner() {
        if (d_wisdom != nullptr) {
            fftwf_import_wisdom_from_string(d_wisdom);
        }
        std::free(d_wisdom);
    }
    untimed_planner(const untimed_planner&) = delete;
    untimed_planner& operator=(const untimed_planner&) = delete;

private:
    char* d_wisdom = nullptr;
};

using plan_pair = std::pair<fftwf_plan, fftwf_plan>;

plan_pair new_plans(int size, cfloat* samples, cfloat* spectrum) {
    return {
        fftwf_plan_dft_1d(size, as_fftw(samples), as_fftw(spectrum), FFTW_FORWARD, FFTW_ESTIMATE),
        fftwf_plan_dft_1d(size, as_fftw(spectrum), as_fftw(samples), FFTW_BACKWARD, FFTW_ESTIMATE)};
}

} // namespace

fft::fft(int size) : d_samples(size), d_spectrum(size + 1) {
    const std::lock_guard hold(fft_planner_mutex());
    // Never destroyed, because a block may still be running when the program exits.
    static auto& plans = *new std::map<int, plan_pair>;
    if (plans.count(size) == 0) {
        const untimed_planner planner;
        plans[size] = new_plans(size, samples(), spectrum());
    }
    std::tie(d_forward, d_inverse) = plans[size];
}

void fft::forward() { fftwf_execute_dft(d_forward, as_fftw(samples()), as_fftw(spectrum())); }

void fft::inverse() { fftwf_execute_dft(d_inverse, as_fftw(spectrum()), as_fftw(samples())); }

} // namespace gr::correntropy::dsp
