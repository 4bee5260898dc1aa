id: correntropy_adaptive_filter
label: Adaptive Filter (Canceller/MCCC-VC/LMS/RLS)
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
# Written by scripts/update-rules.
-   id: rule
    label: Rule
    dtype: enum
    default: mccc_vc_kalman
    options: [mccc_vc, mccc, mckrsl, mccc_vc_kalman, mccc_vc_nlms, mccc_vc_rls, lms, nlms, rls]
    option_labels: [MCCC-VC, MCCC, MCKRSL, MCCC-VC Kalman, MCCC-VC NLMS, MCCC-VC RLS, LMS, NLMS, RLS]
    option_attributes:
        fields:
        - step_size kernel_width width_step window centre
        - step_size kernel_width
        - step_size kernel_width risk
        - tracking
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
-   id: width_step
    label: Width Step
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'width_step' in rule.fields.split() else 'all' }
-   id: window
    label: Window
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'window' in rule.fields.split() else 'all' }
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
-   id: tracking
    label: Tracking
    dtype: raw
    default: 'None'
    options: ['None']
    option_labels: [Automatic]
    hide: ${ 'none' if 'tracking' in rule.fields.split() else 'all' }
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
    default: '16'
-   id: references
    label: References
    dtype: int
    default: '1'
    hide: ${ 'none' if references > 1 else 'part' }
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

inputs:
-   label: x
    domain: stream
    dtype: ${ type.stream }
    multiplicity: ${ min(max(references, 1), 8) }
-   label: d
    domain: stream
    dtype: ${ type.stream }
-   id: cmd
    domain: message
    optional: true

outputs:
-   label: y
    domain: stream
    dtype: ${ type.stream }
-   label: e
    domain: stream
    dtype: ${ type.stream }
    optional: true
-   id: status
    domain: message
    optional: true

asserts:
- ${ 'correntropy' not in globals() or correntropy.grc_check.settings_are_accepted() }

templates:
    imports: from gnuradio import correntropy
    make: |-
        correntropy.adaptive_filter_${type}(
            ${num_taps},
            rule=correntropy.${rule}(${', '.join(context[name] or 'None' for name in rule.fields.split())}),
            update_every=${update_every},
            references=${references})
        self.${id}.freeze(${frozen})
        self.${id}.set_status_interval(${status_interval})
    callbacks:
    - set_rule(correntropy.${rule}(${', '.join(context[name] or 'None' for name in rule.fields.split())}))
    - freeze(${frozen})
    - set_status_interval(${status_interval})

documentation: |-
    Filters x so that it matches the desired signal d. y is the estimate and e is d - y. Use it to identify a system, or to cancel an echo or interference. To use e alone, connect y to a Null Sink.

    Rule: MCCC-VC Kalman needs no tuning, and keeps e from being louder than d. Like MCCC-VC NLMS and MCCC-VC RLS, it works at any signal scale, and ignores impulses and a DC offset in d.
    References: how many inputs x there are, such as one for each noise antenna. Each has its own Taps.
    Automatic (None) derives a rule's parameter from the other settings. Changing one while running keeps the taps.
    Update Every: holds the taps for this many outputs, which is faster. MCCC-VC Kalman chooses its own block instead.

    cmd takes a dict or a pair with freeze, reset, taps, status_interval, or a parameter of the rule.
    status publishes taps, MER and lock state every Status Interval outputs (0 is off). A Status Display plots them.

file_format: 1
