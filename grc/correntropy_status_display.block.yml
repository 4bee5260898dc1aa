id: correntropy_status_display
label: QT GUI Status Display
category: '[Correntropy]'
flags: [python]

parameters:
-   id: title
    label: Title
    dtype: string
    default: '""'
-   id: figure
    label: Plot
    dtype: enum
    options: [taps, channel, mer, snr, ser, mse, quiet_mse, tap_error, kernel_width,
        frequency_offset, carrier_frequency, clock_error, impulse_rate]
    option_labels: [Taps, Channel, MER, Es/N0, Symbol Error Rate, MSE, Quiet MSE, Tap Error,
        Kernel Width, Frequency Offset, Carrier Frequency, Clock Error, Impulse Rate]
-   id: labels
    label: Input Labels
    dtype: raw
    default: '[""]'
    hide: part
-   id: reference
    label: True Taps
    dtype: raw
    default: '[]'
    hide: ${ 'part' if figure in ('taps', 'tap_error') else 'all' }
-   id: history
    label: History
    dtype: int
    default: '300'
    hide: ${ 'all' if figure in ('taps', 'channel') else 'part' }
-   id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part

inputs:
-   id: status
    domain: message
    multiplicity: ${ len(labels) }

asserts:
- ${ not isinstance(labels, str) and 1 <= len(labels) <= 6 }
- ${ figure != 'tap_error' or len(reference) > 0 }
- ${ 1 <= history <= 100000 }

templates:
    imports: from gnuradio.correntropy.blocks.status_display import status_display
    make: |-
        status_display(${title}, "${figure}", ${labels}, ${reference}, ${history})
        ${gui_hint() % ('self.%s.widget()' % id)}
    callbacks:
    - set_reference(${reference})

documentation: |-
    Plots the status messages of a receiver, equalizer, adaptive filter or link meter: the taps or the channel (magnitudes, if complex), or one figure over time. The latest figures are written underneath.

    Input Labels: a name for each input.
    True Taps: drawn as rings behind the taps, and what Tap Error is measured from.
    History: how many messages the plot spans.

file_format: 1
