// SPDX-License-Identifier: GPL-3.0-or-later
// SpeexDSP's echo canceller over whole arrays, so that the benchmark times it and not Python.
#include <speex/speex_echo.h>

#include <vector>

extern "C" {

SpeexEchoState* speex_canceller(int frame, int taps) {
    SpeexEchoState* const state = speex_echo_state_init(frame, taps);
    int sample_rate = 16000;
    speex_echo_ctl(state, SPEEX_ECHO_SET_SAMPLING_RATE, &sample_rate);
    return state;
}

void speex_cancel(SpeexEchoState* state, int frame, const spx_int16_t* played,
                  const spx_int16_t* heard, int count) {
    std::vector<spx_int16_t> output(frame);
    for (int i = 0; i + frame <= count; i += frame) {
        speex_echo_cancellation(state, heard + i, played + i, output.data());
    }
}
}
