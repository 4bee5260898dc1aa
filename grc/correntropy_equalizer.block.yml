id: correntropy_equalizer
label: Equalizer (SCIP/CIP/CMA/MSCD/MCCC)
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
    default: '"qpsk"'
    options: ['"bpsk"', '"4pam"', '"8pam"', '"16pam"', '"qpsk"', '"8psk"', '"16psk"', '"16qam"',
        '"32qam"', '"64qam"', '"128qam"', '"256qam"', '"16apsk"', '"32apsk"']
    option_labels: [BPSK, 4-PAM, 8-PAM, 16-PAM, QPSK, 8-PSK, 16-PSK, 16-QAM,
        32-QAM, 64-QAM, 128-QAM, 256-QAM, 16-APSK, 32-APSK]
# Written by scripts/update-rules.
-   id: rule
    label: Rule
    dtype: enum
    default: scip
    options: [scip, cip, cma, mscd, mccc_vc, mccc, mckrsl, mccc_vc_nlms, mccc_vc_rls, lms, nlms, rls]
    option_labels: [SCIP (blind), CIP (blind), CMA (blind), MSCD (blind), MCCC-VC, MCCC, MCKRSL, MCCC-VC NLMS, MCCC-VC RLS, LMS, NLMS, RLS]
    option_attributes:
        fields:
        - step_size kernel_width
        - step_size kernel_width window
        - step_size
        - step_size kernel_width window lags
        - step_size kernel_width width_step window centre
        - step_size kernel_width
        - step_size kernel_width risk
        - step_size
        - forgetting
        - step_size
        - step_size
        - forgetting
-   id: step_size
    label: Step Size
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'step_size' in rule.fields.split() else 'all' }
-   id: kernel_width
    label: Kernel Width
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'kernel_width' in rule.fields.split() else 'all' }
-   id: window
    label: Window
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'window' in rule.fields.split() else 'all' }
-   id: lags
    label: Lags
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'lags' in rule.fields.split() else 'all' }
-   id: width_step
    label: Width Step
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'width_step' in rule.fields.split() else 'all' }
-   id: centre
    label: Centre
    dtype: enum
    default: 'None'
    options: ['None', '"median"', '"mean"']
    option_labels: [Automatic, Median, Mean]
    hide: ${ 'none' if 'centre' in rule.fields.split() else 'all' }
-   id: risk
    label: Risk
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'risk' in rule.fields.split() else 'all' }
-   id: forgetting
    label: Forgetting
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'forgetting' in rule.fields.split() else 'all' }
# End of the rules.
-   id: num_taps
    label: Taps
    dtype: int
    default: '11'
-   id: feedback_taps
    label: Feedback Taps
    dtype: int
    default: '0'
    hide: ${ 'none' if feedback_taps else 'part' }
-   id: sps
    label: Samples/Symbol
    dtype: int
    default: '1'
    hide: ${ 'none' if sps > 1 else 'part' }
-   id: update_every
    label: Update Every
    dtype: int
    default: '1'
    hide: ${ 'none' if update_every > 1 else 'part' }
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
-   id: status
    domain: message
    optional: true

asserts:
- ${ 'correntropy' not in globals() or correntropy.grc_check.settings_are_accepted() }

templates:
    imports: from gnuradio import correntropy
    make: |-
        correntropy.equalizer_${type}(
            ${constellation},
            rule=correntropy.${rule}(${', '.join(context[name] or 'None' for name in rule.fields.split())}),
            num_taps=${num_taps},
            sps=${sps},
            update_every=${update_every},
            feedback_taps=${feedback_taps},
            training=${training},
            training_tag=${training_tag},
            adapt_after_training=${adapt_after_training},
            length_tag=${length_tag})
        self.${id}.freeze(${frozen})
        self.${id}.set_status_interval(${status_interval})
    callbacks:
    - set_rule(correntropy.${rule}(${', '.join(context[name] or 'None' for name in rule.fields.split())}))
    - freeze(${frozen})
    - set_status_interval(${status_interval})

documentation: |-
    Runs one adaptation rule exactly as published, from a unit centre tap. The input must be near the constellation's scale and free of carrier offset; Auto Equalizer needs neither.

    Constellation: pick one, or type a constellation object or a list of points.
    Rule: SCIP, CIP, CMA and MSCD are blind. The others follow the training symbols, then their own decisions.
    Automatic (None) derives a rule's parameter from the other settings. Changing one while running keeps the taps.
    Update Every: holds the taps for this many outputs, which is faster.
    Feedback Taps: past decisions to feed back, for channels with deep nulls.
    Training Symbols: a known sequence, started by a tag named Training Tag on the sample where its first symbol's main path arrives.
    Length Tag: the key of a tagged stream's packet lengths. Each packet then comes out whole, with no delay. Empty turns that off.

    cmd takes a dict or a pair with freeze, reset, taps, status_interval, or a parameter of the rule.
    status publishes taps, MER and lock state every Status Interval outputs (0 is off). A Status Display plots them.

file_format: 1
