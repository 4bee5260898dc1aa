// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/rule_control.h"

#include <gnuradio/correntropy/adaptive_filter.h>
#include <gnuradio/io_signature.h>

namespace gr::correntropy {
namespace {

template <class T>
class adaptive_filter_impl final : public rule_controlled<adaptive_filter<T>> {
public:
    adaptive_filter_impl(const dsp::filter_settings<T>& settings, const correntropy::rule& rule)
        : sync_block(
              dsp::is_complex<T> ? "adaptive_filter_cc" : "adaptive_filter_ff",
              io_signature::make(settings.references + 1, settings.references + 1, sizeof(T)),
              io_signature::make(1, 2, sizeof(T))),
          rule_controlled<adaptive_filter<T>>(settings, rule), d_references(settings.references),
          d_interleaved(d_references > 1 ? this->slice() * d_references : 0) {}

    int references() const override { return d_references; }

    void process(const T* x, const T* d, std::size_t count, T* y, T* e) override {
        fit([&](int reference) { return x + reference * count; }, d, count, y, e);
    }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override {
        const auto input = [&](int port) { return static_cast<const T*>(inputs[port]); };
        fit(input, input(d_references), count, static_cast<T*>(outputs[0]),
            outputs.size() > 1 ? static_cast<T*>(outputs[1]) : nullptr);
        copy_tags(count, int(outputs.size()));
        return count;
    }

private:
    /// `samples_of(reference)` is where that reference's samples begin.
    template <class Samples>
    void fit(Samples samples_of, const T* d, std::size_t count, T* y, T* e) {
        this->run(count, this->slice(), [&](auto& kernel, std::size_t done, std::size_t part) {
            const T* x =
                d_references > 1 ? interleave(samples_of, done, part) : samples_of(0) + done;
            kernel.process(x, d + done, part * d_references, y + done,
                           e != nullptr ? e + done : nullptr);
        });
    }

    template <class Samples>
    const T* interleave(Samples samples_of, std::size_t first, std::size_t count) {
        for (int reference = 0; reference < d_references; ++reference) {
            const T* const x = samples_of(reference) + first;
            for (std::size_t i = 0; i < count; ++i) {
                d_interleaved[i * d_references + reference] = x[i];
            }
        }
        return d_interleaved.data();
    }

    /// Both outputs get the tags of every input. A tag that reached several inputs from a common
    /// source is passed on once.
    void copy_tags(int count, int outputs) {
        const auto earlier = [](const tag_t& a, const tag_t& b) { return a.offset < b.offset; };
        std::vector<tag_t> tags;
        std::vector<tag_t> arrived;
        for (int port = 0; port <= d_references; ++port) {
            this->get_tags_in_window(arrived, port, 0, count);
            const auto known = std::ptrdiff_t(tags.size());
            for (const tag_t& tag : arrived) {
                const auto [first, last] =
                    std::equal_range(tags.begin(), tags.begin() + known, tag, earlier);
                if (std::find(first, last, tag) == last) {
                    tags.push_back(tag);
                }
            }
            std::inplace_merge(tags.begin(), tags.begin() + known, tags.end(), earlier);
        }
        for (const tag_t& tag : tags) {
            for (int port = 0; port < outputs; ++port) {
                this->add_item_tag(port, tag);
            }
        }
    }

    int d_references;
    /// Used only under the kernel's lock.
    std::vector<T> d_interleaved;
};

} // namespace

template <class T>
typename adaptive_filter<T>::sptr adaptive_filter<T>::make(int num_taps,
                                                           const correntropy::rule& rule,
                                                           int update_every, int references) {
    dsp::filter_settings<T> settings{std::nullopt, num_taps, 1, update_every};
    settings.references = references;
    return gnuradio::make_block_sptr<adaptive_filter_impl<T>>(settings.checked(), rule);
}

template class adaptive_filter<float>;
template class adaptive_filter<gr_complex>;

} // namespace gr::correntropy
