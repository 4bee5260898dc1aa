id: correntropy_isi_channel
label: ISI Channel
category: '[Correntropy]'
flags: [python]

parameters:
-   id: type
    label: Type
    dtype: enum
    default: ff
    options: [cc, ff]
    option_labels: [Complex, Float]
    option_attributes:
        stream: [complex, float]
    hide: part
-   id: taps
    label: Taps
    dtype: raw
    default: '"h1"'
    options: ['"none"', '"h1"', '"h2"', '"proakis_a"', '"proakis_b"', '"proakis_c"', '"multipath"']
    option_labels: [No ISI, H1, H2, Proakis A, Proakis B, Proakis C, Multipath]
-   id: length_tag
    label: Length Tag
    dtype: string
    default: packet_len
    hide: part

inputs:
-   label: in
    domain: stream
    dtype: ${ type.stream }

outputs:
-   label: out
    domain: stream
    dtype: ${ type.stream }

asserts:
- ${ 'correntropy' not in globals() or correntropy.grc_check.settings_are_accepted() }

templates:
    imports: from gnuradio import correntropy
    make: |-
        correntropy.isi_channel_${type}(${taps}, length_tag=${length_tag})
    callbacks:
    - set_taps(${taps})

documentation: |-
    A channel with intersymbol interference, at one tap a sample.

    Taps: pick a preset, or type a list. H1 is [0.26, 0.93, 0.26] and H2 is [0.304, 0.903, 0.304]. Proakis B and C have deep nulls, which need Auto Equalizer or decision feedback. Multipath has five complex taps.
    Length Tag: the key of a tagged stream's packet lengths. Each packet then comes out whole, with no delay. Empty turns that off.

file_format: 1
