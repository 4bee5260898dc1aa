id: correntropy_radio_channel
label: Radio Channel
category: '[Correntropy]'
flags: [python]

parameters:
-   id: sample_rate
    label: Sample Rate
    dtype: real
    default: '48000'
-   id: symbol_rate
    label: Symbol Rate
    dtype: real
    default: '9600'
-   id: frequency
    label: Frequency
    dtype: real
    default: '0'
-   id: rolloff
    label: Roll-off
    dtype: real
    default: '0.35'
-   id: clock_error
    label: Clock Error
    dtype: real
    default: '0'
-   id: sweep
    label: Sweep (Hz/s)
    dtype: real
    default: '0'
    hide: ${ 'none' if sweep else 'part' }
-   id: delays
    label: Path Delays
    dtype: raw
    default: '[0]'
-   id: gains
    label: Path Gains
    dtype: raw
    default: '[1]'
-   id: doppler_spread
    label: Doppler Spread
    dtype: real
    default: '0'
    hide: ${ 'none' if doppler_spread else 'part' }
-   id: keying
    label: Keying
    dtype: enum
    default: plain
    options: [plain, oqpsk, pi4qpsk]
    option_labels: [Plain, OQPSK, pi/4-QPSK]
    hide: part
-   id: seed
    label: Seed
    dtype: int
    default: '0'
    hide: part
-   id: length_tag
    label: Length Tag
    dtype: string
    default: packet_len
    hide: part

inputs:
-   label: in
    domain: stream
    dtype: complex

outputs:
-   label: out
    domain: stream
    dtype: complex

asserts:
- ${ 'correntropy' not in globals() or correntropy.grc_check.settings_are_accepted() }

templates:
    imports: from gnuradio import correntropy
    make: |-
        correntropy.radio_channel_cc(
            ${sample_rate},
            ${symbol_rate},
            frequency=${frequency},
            rolloff=${rolloff},
            clock_error=${clock_error},
            sweep=${sweep},
            delays=${delays},
            gains=${gains},
            doppler_spread=${doppler_spread},
            keying="${keying}",
            seed=${seed},
            length_tag=${length_tag})
    callbacks:
    - set_frequency(${frequency})
    - set_clock_error(${clock_error})
    - set_doppler_spread(${doppler_spread})

documentation: |-
    A simulated transmitter and channel: symbols in, raw IQ samples out. It shapes the pulses, and adds echoes, fading, a carrier offset and a clock error. Follow it with Impulsive Noise for the noise.

    Clock Error: the true symbol rate over the nominal one, less 1.
    Path Delays: in symbols, one for each of the Path Gains.
    Doppler Spread: above 0, each path has Rayleigh fading with a Gaussian spectrum, of which this is twice the deviation, as in the Watterson model.

file_format: 1
