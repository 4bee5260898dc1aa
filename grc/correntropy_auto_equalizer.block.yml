id: correntropy_auto_equalizer
label: Auto Equalizer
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
-   id: constellation
    label: Constellation
    dtype: raw
    default: '"16qam"'
    options: ['"bpsk"', '"4pam"', '"8pam"', '"16pam"', '"qpsk"', '"8psk"', '"16psk"', '"16qam"',
        '"32qam"', '"64qam"', '"128qam"', '"256qam"', '"16apsk"', '"32apsk"']
    option_labels: [BPSK, 4-PAM, 8-PAM, 16-PAM, QPSK, 8-PSK, 16-PSK, 16-QAM,
        32-QAM, 64-QAM, 128-QAM, 256-QAM, 16-APSK, 32-APSK]
-   id: num_taps
    label: Taps
    dtype: int
    default: '21'
-   id: sps
    label: Samples/Symbol
    dtype: int
    default: '1'
-   id: frame
    label: Frame
    dtype: raw
    default: '[]'
    hide: part
-   id: remove_impulses
    label: Remove Impulses
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
-   id: frozen
    label: Freeze
    dtype: bool
    default: 'False'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: ${ 'none' if frozen else 'part' }
-   id: status_interval
    label: Status Interval
    dtype: int
    default: '10000'
    hide: part
-   id: length_tag
    label: Length Tag
    dtype: string
    default: packet_len
    hide: part
-   id: training
    label: Training Symbols
    category: Training
    dtype: raw
    default: '[]'
    hide: part
-   id: training_tag
    label: Training Tag
    category: Training
    dtype: string
    default: ''
    hide: ${ 'none' if training_tag else 'part' }
-   id: adapt_after_training
    label: Adapt After Training
    category: Training
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part

inputs:
-   label: in
    domain: stream
    dtype: ${ type.stream }
-   id: cmd
    domain: message
    optional: true

outputs:
-   label: out
    domain: stream
    dtype: ${ type.stream }
-   label: reliability
    domain: stream
    dtype: float
    optional: true
-   label: bits
    domain: stream
    dtype: float
    vlen: ${ correntropy.grc_check.bits_per_symbol(constellation) if 'correntropy' in globals() else 1 }
    optional: true
-   id: status
    domain: message
    optional: true
-   id: packets
    domain: message
    optional: true

asserts:
- ${ 'correntropy' not in globals() or correntropy.grc_check.settings_are_accepted() }

templates:
    imports: from gnuradio import correntropy
    make: |-
        correntropy.auto_equalizer_${type}(
            ${constellation},
            num_taps=${num_taps},
            sps=${sps},
            frame=${frame},
            remove_impulses=${remove_impulses},
            training=${training},
            training_tag=${training_tag},
            adapt_after_training=${adapt_after_training},
            length_tag=${length_tag})
        self.${id}.freeze(${frozen})
        self.${id}.set_status_interval(${status_interval})
    callbacks:
    - set_remove_impulses(${remove_impulses})
    - freeze(${frozen})
    - set_status_interval(${status_interval})

documentation: |-
    A blind equalizer that needs no tuning. It finds gain, DC, carrier and taps, tracks them, and takes impulses out of the output. Put it after symbol sync; for raw samples, use Auto Receiver.

    Constellation: pick one, or type a constellation object or a list of points. The output is one soft symbol for each Samples/Symbol inputs, on the constellation's scale.
    Taps: the length in input samples.
    Training Symbols: a known sequence, started by a tag named Training Tag on the sample where its first symbol's main path arrives.
    Frame: a frame's symbols, with NaN for each unknown one, such as correntropy.make_frame("qpsk", "0x1ACFFC1D5A3C", 512) for that sync word and 512 bits. The block finds the frames, and they settle the rotation.
    Length Tag: the key of a tagged stream's packet lengths. Each packet then comes out whole, with no delay. Empty turns that off.

    reliability is 1 for a symbol to trust and 0 for one to erase. A stream tag named locked marks each change of lock.
    bits is a vector of each symbol's soft bits, log P(1) / P(0), for the FEC decoders. Connect reliability too, if only to a Null Sink.
    packets gives each frame's soft bits as a PDU, for the FEC Async Decoder. A stream tag named frame marks its first symbol.
    cmd takes a dict or a pair with freeze, reset, taps, status_interval, or remove_impulses.
    status publishes taps, MER, lock state, carrier offset and impulse rate every Status Interval outputs (0 is off). A Status Display plots them.

file_format: 1
