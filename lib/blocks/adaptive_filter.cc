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
        : sync_block(dsp::is_complex<T> ? "adaptive_filter_cc" : "adaptive_filter_ff",
                     io_signature::make(2, 2, sizeof(T)), io_signature::make(1, 2, sizeof(T))),
          rule_controlled<adaptive_filter<T>>(settings, rule) {}

    void process(const T* x, const T* d, std::size_t count, T* y, T* e) override {
        this->run(count, this->slice(), [&](auto& kernel, std::size_t done, std::size_t part) {
            kernel.process(x + done, d + done, part, y + done, e != nullptr ? e + done : nullptr);
        });
    }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override {
        process(static_cast<const T*>(inputs[0]), static_cast<const T*>(inputs[1]), count,
                static_cast<T*>(outputs[0]),
                outputs.size() > 1 ? static_cast<T*>(outputs[1]) : nullptr);
        copy_tags(count, int(outputs.size()));
        return count;
    }

private:
    /// Both outputs get the tags of both inputs. A tag that reached both inputs from a common
    /// source is passed on once.
    void copy_tags(int count, int outputs) {
        std::vector<tag_t> tags;
        std::vector<tag_t> desired_tags;
        this->get_tags_in_window(tags, 0, 0, count);
        this->get_tags_in_window(desired_tags, 1, 0, count);
        const auto input_count = std::ptrdiff_t(tags.size());
        for (const tag_t& tag : desired_tags) {
            const auto [first, last] = std::equal_range(
                tags.begin(), tags.begin() + input_count, tag,
                [](const tag_t& a, const tag_t& b) { return a.offset < b.offset; });
            if (std::find(first, last, tag) == last) {
                tags.push_back(tag);
            }
        }
        for (const tag_t& tag : tags) {
            for (int port = 0; port < outputs; ++port) {
                this->add_item_tag(port, tag);
            }
        }
    }
};

} // namespace

template <class T>
typename adaptive_filter<T>::sptr
adaptive_filter<T>::make(int num_taps, const correntropy::rule& rule, int update_every) {
    const dsp::filter_settings<T> settings{std::nullopt, num_taps, 1, update_every};
    return gnuradio::make_block_sptr<adaptive_filter_impl<T>>(settings, rule);
}

template class adaptive_filter<float>;
template class adaptive_filter<gr_complex>;

} // namespace gr::correntropy
