// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::correntropy::dsp {

/// What a test of outputs against the constellation found, from the least telling on.
enum class finding { undecided, fits, repeating, weak, misfit, few_points, staggered, oversampled };

/// The likely cause, for a user who got no lock.
constexpr const char* explain(finding found) {
    switch (found) {
    case finding::undecided:
        return "no symbols of this constellation were found: check the constellation, the symbol "
               "rate and the carrier offset, or the signal is too weak or too short";
    case finding::fits:
        return "";
    case finding::weak:
        return "the signal is too noisy for this constellation, or it is another one";
    case finding::few_points:
        return "the signal uses only some of the points, so its constellation is probably a "
               "smaller one";
    case finding::repeating:
        return "the signal is a tone or a repeating pattern, with no data";
    case finding::oversampled:
        return "each symbol comes out more than once, so there are more samples a symbol than were "
               "given";
    case finding::staggered:
        return "I and Q change at different times, so the signal is probably OQPSK or MSK";
    case finding::misfit:
        return "the outputs do not scatter like this constellation in noise, so the constellation "
               "or the symbol rate is probably wrong";
    }
    return "";
}

} // namespace gr::correntropy::dsp
