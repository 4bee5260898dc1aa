id: correntropy_impulse_blanker
label: Impulse Blanker
category: '[Correntropy]'
flags: [python]

parameters:
-   id: type
    label: Type
    dtype: enum
    default: cc
    options: [cc, ff]
    option_labels: [Complex, Float]
    option_attributes:
        stream: [complex, float]
    hide: part
-   id: threshold
    label: Threshold
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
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
        correntropy.impulse_blanker_${type}(${threshold}, length_tag=${length_tag})
    callbacks:
    - set_threshold(${threshold})

documentation: |-
    Takes impulses out at the sample rate, before a filter smears them. It learns how the radio rings each spark, and subtracts that. Put it ahead of the matched filter, AGC and symbol sync. It works at any scale, and leaves clean signals and the starts of bursts alone. Auto Receiver has one built in.

    Threshold: how many times the usual deviation a sample must stand out by. Automatic is 5 for float and 3.8 for complex. Lower blanks more.
    Length Tag: the key of a tagged stream's packet lengths. Each packet then comes out whole, with no delay. Empty turns that off.

file_format: 1
