id: correntropy_auto_receiver
label: Auto Receiver
category: '[Correntropy]'
flags: [python]

parameters:
-   id: type
    label: Input
    dtype: enum
    default: cc
    options: [cc, fc, ff]
    option_labels: [IQ, Real on a carrier, Real baseband]
    option_attributes:
        input: [complex, float, float]
        output: [complex, complex, float]
    hide: part
-   id: constellation
    label: Constellation
    dtype: raw
    default: '"qpsk"'
    options: ['"bpsk"', '"4pam"', '"8pam"', '"16pam"', '"qpsk"', '"oqpsk"', '"pi4qpsk"', '"msk"',
        '"gmsk"', '"8psk"', '"16psk"', '"16qam"', '"32qam"', '"64qam"', '"128qam"', '"256qam"',
        '"16apsk"', '"32apsk"']
    option_labels: [BPSK, 4-PAM, 8-PAM, 16-PAM, QPSK, OQPSK, pi/4-QPSK, MSK,
        GMSK, 8-PSK, 16-PSK, 16-QAM, 32-QAM, 64-QAM, 128-QAM, 256-QAM,
        16-APSK, 32-APSK]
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
    hide: ${ 'all' if type == 'ff' else 'none' }
-   id: rolloff
    label: Roll-off
    dtype: real
    default: '0.35'
-   id: frame
    label: Frame
    dtype: raw
    default: '[]'
    hide: part
-   id: antennas
    label: Antennas
    dtype: int
    default: '1'
    hide: ${ 'part' if antennas == 1 else 'none' }
-   id: streams
    label: Streams
    dtype: int
    default: '1'
    hide: ${ 'part' if streams == 1 else 'none' }
-   id: remove_impulses
    label: Remove Impulses
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part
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

inputs:
-   label: in
    domain: stream
    dtype: ${ type.input }
    multiplicity: ${ min(antennas, 8) }
-   id: cmd
    domain: message
    optional: true

outputs:
-   label: out
    domain: stream
    dtype: ${ type.output }
    multiplicity: ${ min(streams, 2) }
-   label: reliability
    domain: stream
    dtype: float
    multiplicity: ${ min(streams, 2) }
    optional: true
-   label: bits
    domain: stream
    dtype: float
    vlen: ${ correntropy.grc_check.bits_per_symbol(constellation) if 'correntropy' in globals() else 1 }
    multiplicity: ${ min(streams, 2) }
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
        correntropy.auto_receiver_${type}(
            ${constellation},
            sample_rate=${sample_rate},
            symbol_rate=${symbol_rate},
            frequency=${0 if type == 'ff' else frequency},
            rolloff=${rolloff},
            frame=${frame},
            antennas=${antennas},
            streams=${streams},
            remove_impulses=${remove_impulses},
            length_tag=${length_tag})
        self.${id}.set_status_interval(${status_interval})
    callbacks:
    - set_frequency(${0 if type == 'ff' else frequency})
    - set_remove_impulses(${remove_impulses})
    - set_status_interval(${status_interval})

documentation: |-
    A whole receiver that needs no tuning: raw samples in, one soft symbol out for each that was sent. It finds the carrier, the symbol clock, the level, interfering carriers and echoes. Connect it straight to the source.

    Input: IQ from a radio or a file; a real signal on a carrier, such as SSB audio; or real baseband, such as discriminator audio.
    Constellation: pick one, or type a constellation object or a list of points.
    Symbol Rate: right to 0.5%. For MSK and GMSK, the bit rate.
    Frequency: the carrier, to within half the symbol rate. It may change while running.
    Roll-off: of the root-raised-cosine pulse. A guess will do.
    Frame: a frame's symbols, with NaN for each unknown one, such as correntropy.make_frame("qpsk", "0x1ACFFC1D5A3C", 512) for that sync word and 512 bits. The block finds the frames, and they settle the rotation.
    Antennas: up to 8 inputs on one sample clock and oscillator. They are combined, and a jammer is nulled.
    Streams: 2 for two polarisations, each on its own ports.
    Length Tag: the key of a tagged stream's packet lengths. Each packet is then received on its own. Empty turns that off.

    reliability is 1 for a symbol to trust and 0 for one to erase. A stream tag named locked marks each change of lock.
    bits is a vector of each symbol's soft bits, log P(1) / P(0), for the FEC decoders. Connect reliability too, if only to a Null Sink.
    packets gives each frame's soft bits as a PDU, for the FEC Async Decoder. A stream tag named frame marks its first symbol.
    cmd takes a dict or a pair with frequency, reset, status_interval or remove_impulses.
    status publishes lock state, MER, Es/N0, carrier, clock error and the channel every Status Interval outputs (0 is off). A Status Display plots them.

file_format: 1
