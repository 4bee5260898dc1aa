id: correntropy_symbol_source
label: Symbol Source
category: '[Correntropy]'
flags: [python]

parameters:
-   id: type
    label: Type
    dtype: enum
    default: f
    options: [c, f]
    option_labels: [Complex, Float]
    option_attributes:
        stream: [complex, float]
    hide: part
-   id: constellation
    label: Constellation
    dtype: raw
    default: '"4pam"'
    options: ['"bpsk"', '"4pam"', '"8pam"', '"16pam"', '"qpsk"', '"8psk"', '"16psk"', '"16qam"',
        '"32qam"', '"64qam"', '"128qam"', '"256qam"', '"16apsk"', '"32apsk"']
    option_labels: [BPSK, 4-PAM, 8-PAM, 16-PAM, QPSK, 8-PSK, 16-PSK, 16-QAM,
        32-QAM, 64-QAM, 128-QAM, 256-QAM, 16-APSK, 32-APSK]
-   id: seed
    label: Seed
    dtype: int
    default: '0'
    hide: part

outputs:
-   label: out
    domain: stream
    dtype: ${ type.stream }

asserts:
- ${ 'correntropy' not in globals() or correntropy.grc_check.settings_are_accepted() }

templates:
    imports: from gnuradio import correntropy
    make: |-
        correntropy.symbol_source_${type}(${constellation}, seed=${seed})

documentation: |-
    Equally likely random symbols. The same seed gives the same symbols.

    Constellation: pick one, or type a constellation object or a list of points.

file_format: 1
