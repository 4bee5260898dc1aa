// SPDX-License-Identifier: GPL-3.0-or-later
// Equalizes QPSK with an echo, using the installed library and no flowgraph.
#include <gnuradio/correntropy/constellations.h>
#include <gnuradio/correntropy/equalizer.h>

#include <iostream>
#include <random>

int main() {
    const auto points = gr::correntropy::constellation_points("qpsk");
    std::mt19937 random;
    std::vector<gr_complex> received(20000);
    gr_complex previous = 0;
    for (gr_complex& sample : received) {
        const gr_complex symbol = points[random() % points.size()];
        sample = symbol + 0.3F * previous;
        previous = symbol;
    }

    const auto equalizer = gr::correntropy::equalizer_cc::make(points, gr::correntropy::scip());
    std::vector<gr_complex> symbols(received.size());
    equalizer->process(received.data(), received.size(), symbols.data(), {});
    std::cout << "MER " << equalizer->mer() << " dB\n";
    return equalizer->locked() ? 0 : 1;
}
