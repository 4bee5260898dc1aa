id: correntropy_link_meter
label: Link Meter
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
-   id: constellation
    label: Constellation
    dtype: raw
    default: '"4pam"'
    options: ['"bpsk"', '"4pam"', '"8pam"', '"16pam"', '"qpsk"', '"8psk"', '"16psk"', '"16qam"',
        '"32qam"', '"64qam"', '"128qam"', '"256qam"', '"16apsk"', '"32apsk"']
    option_labels: [BPSK, 4-PAM, 8-PAM, 16-PAM, QPSK, 8-PSK, 16-PSK, 16-QAM,
        32-QAM, 64-QAM, 128-QAM, 256-QAM, 16-APSK, 32-APSK]
-   id: window
    label: Window
    dtype: int
    default: '1000'
-   id: max_delay
    label: Max Delay
    dtype: int
    default: '1024'
    hide: part
-   id: show_streams
    label: Stream Outputs
    dtype: bool
    default: 'False'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part

inputs:
-   label: received
    domain: stream
    dtype: ${ type.stream }
-   label: sent
    domain: stream
    dtype: ${ type.stream }

outputs:
-   label: ser
    domain: stream
    dtype: float
    optional: true
    hide: ${ not show_streams }
-   label: mer
    domain: stream
    dtype: float
    optional: true
    hide: ${ not show_streams }
-   label: mse
    domain: stream
    dtype: float
    optional: true
    hide: ${ not show_streams }
-   label: quiet_mse
    domain: stream
    dtype: float
    optional: true
    hide: ${ not show_streams }
-   id: status
    domain: message
    optional: true

asserts:
- ${ 'correntropy' not in globals() or correntropy.grc_check.settings_are_accepted() }

templates:
    imports: from gnuradio import correntropy
    make: |-
        correntropy.link_meter_${type}(${constellation}, window=${window}, max_delay=${max_delay})

documentation: |-
    Measures the received symbols against the sent ones. It finds their delay, up to Max Delay symbols, and the constellation's rotation.

    Constellation: pick one, or type a constellation object or a list of points.

    For each Window of symbols, status publishes the symbol error rate and, in dB, MER, MSE and quiet MSE. Quiet MSE comes from the median error, which impulses hardly move. A Status Display plots them.
    Stream Outputs: shows the same figures as float streams, to be connected from the top down.

file_format: 1
