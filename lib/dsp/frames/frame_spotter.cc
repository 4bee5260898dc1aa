// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/frame_spotter.h"

#include "dsp/frames/slip_mender.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int spotting_block = 256;
// A match is weighed if it has this share of the anchor's amplitude, and followed up with this many
// nats.
constexpr float least_match = 0.5F;
constexpr float promising = 3;
// A frame that is due is given up with less.
constexpr float worst_due_credit = -5;

} // namespace

frame_spotter::frame_spotter(const blind_stream& stream, const frame_layout& layout,
                             const signal_format& format, int patience)
    : d_stream(stream), d_layout(layout), d_width_out(format.kind == keying::offset ? 2 : 1),
      d_patience(patience), d_template(layout.anchor().size()) {
    for (int k = 0; k < d_template.size(); ++k) {
        const cfloat known = layout.at(layout.anchor().first + k) - layout.set().centre;
        d_template.set(k, usable(known) ? std::conj(known) : 0);
    }
    d_energy = d_ops.energy(d_template.all(), d_template.size());
}

std::size_t frame_spotter::index_of(symbol_index k) const {
    return d_stream.outputs().index_of(k / width()) + k % width();
}

double frame_spotter::time_of(symbol_index k) const {
    return d_stream.time_of(k / width()) + double(k % width()) / width();
}

float frame_spotter::evidence_of(symbol_index start, cfloat turn, symbol_range part) const {
    const symbol_set& set = d_layout.set();
    const symbol_queue& outputs = d_stream.outputs();
    const std::size_t first = index_of(start);
    float evidence = 0;
    for (symbol_index k = part.first; k < part.end; ++k) {
        if (const cfloat known = d_layout.at(k); usable(known) && outputs.locked[first + k] != 0) {
            const cfloat about = outputs.values[first + k] / set.symbols.scale - set.centre;
            evidence +=
                set.evidence_of(known, about * turn + set.centre, outputs.variance[first + k]);
        }
    }
    return evidence;
}

/// The anchor of a frame from `start`, at its best rotation.
auto frame_spotter::read(symbol_index start) const -> reading {
    const alphabet<cfloat>& symbols = d_layout.set().symbols;
    const cfloat* const values =
        &d_stream.outputs().values[index_of(start + d_layout.anchor().first)];
    cfloat sum = 0;
    for (int k = 0; k < d_template.size(); ++k) {
        sum += d_template[k] * (values[k] - symbols.centre);
    }
    const symbol_set& set = d_layout.set();
    const cfloat turn = set.turn(-std::round(cycles_of(sum) * set.symmetry()));
    return {start, turn, evidence_of(start, turn, d_layout.anchor())};
}

/// The first promising frame among the next `count` starts, or a better one within its reach.
auto frame_spotter::best_match(int count) -> std::optional<reading> {
    const alphabet<cfloat>& symbols = d_layout.set().symbols;
    const int starts = int(std::min<symbol_index>(count + d_layout.match_reach(),
                                                  d_stream.settled() * width() -
                                                      d_layout.anchor().end + 1 - d_position));
    const int length = starts + d_template.size() - 1;
    d_values.make_room(length + max_lanes);
    d_sums.make_room(starts);
    d_ops.split(&d_stream.outputs().values[index_of(d_position + d_layout.anchor().first)], length,
                d_values.all());
    d_ops.fill(0, d_sums.all(), starts);
    d_ops.filter(d_values.all(), d_template.all(), d_template.size(), d_sums.all(), starts);
    cfloat offset = 0;
    for (int k = 0; k < d_template.size(); ++k) {
        offset += d_template[k] * symbols.centre;
    }

    std::optional<reading> best;
    const float threshold = power(least_match * d_energy * symbols.scale);
    for (int k = 0, end = count; k < std::min(end, starts); ++k) {
        if (power(d_sums[k] - offset) > threshold) {
            const reading here = read(d_position + k);
            if (here.evidence > (best ? best->evidence : promising)) {
                best = here;
                end = k + d_layout.match_reach();
            }
        }
    }
    return best;
}

/// Whether this is a frame, by its own known symbols or with the anchors after it. None if that
/// can't be said yet.
std::optional<bool> frame_spotter::borne_out(const reading& first, bool due, bool ended) const {
    const symbol_index settled = d_stream.settled() * width();
    const int size = d_layout.size();
    const auto undecided = ended ? std::optional(false) : std::nullopt;
    if (first.start + size > settled) {
        return undecided;
    }
    const float needed = due ? d_layout.needed_when_due() : d_layout.needed_anywhere();
    float credit = first.evidence;
    if (credit < needed) {
        credit = std::max(credit, evidence_of(first.start, first.turn, {0, size}));
    }
    for (symbol_index next = first.start + size; credit < needed; next += size) {
        if (credit < (due ? worst_due_credit : promising) || next - first.start > d_patience) {
            return false;
        }
        if (next + d_layout.anchor().end > settled) {
            return undecided;
        }
        credit += read(next).evidence - std::log(float(d_layout.set().symbols.symmetry));
    }
    return true;
}

found_frame frame_spotter::take(const reading& found, bool due) {
    const symbol_index end = found.start + d_layout.size();
    found_frame made{{time_of(found.start), time_of(end)}, symbol_queue(d_width_out)};
    made.follows = due;
    made.frequency = d_stream.frequency_at(made.when.middle());
    made.clock_error = d_layout.size() / (made.when.length() * width()) - 1;
    made.symbols.copy_from(d_stream.outputs(), index_of(found.start), d_layout.size());
    const cfloat centre = d_layout.set().symbols.centre;
    for (cfloat& value : made.symbols.values) {
        value = (value - centre) * found.turn + centre;
    }
    mend_slips(d_layout, made.symbols);
    d_position = end;
    d_due = true;
    return made;
}

std::optional<found_frame> frame_spotter::next(bool ended) {
    const symbol_index settled = d_stream.settled() * width();
    const symbol_range anchor = d_layout.anchor();
    while (d_position + anchor.end <= settled) {
        std::optional<reading> found;
        if (d_due) {
            found = read(d_position);
        } else {
            // A frame's anchor has to be locked, at least in part.
            const symbol_index locked =
                d_stream.outputs().first_locked((d_position + anchor.first) / width()) * width();
            d_position = std::max(d_position, std::min(locked, settled + 1) - anchor.end);
            const symbol_index room = settled - anchor.end + 1 - d_position;
            const auto count = int(std::min<symbol_index>(
                spotting_block, ended ? room : room - d_layout.match_reach()));
            if (count <= 0 || locked >= settled) {
                break;
            }
            found = best_match(count);
            d_position = found ? found->start : d_position + count;
        }
        if (found) {
            const std::optional<bool> verdict = borne_out(*found, d_due, ended);
            if (!verdict) {
                break;
            }
            if (*verdict) {
                return take(*found, d_due);
            }
            ++d_position;
            d_due = false;
        }
    }
    if (ended) {
        d_position = settled;
        d_due = false;
    }
    return std::nullopt;
}

} // namespace gr::correntropy::dsp
