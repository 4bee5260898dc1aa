id: correntropy_impulsive_noise
label: Impulsive Noise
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
-   id: model
    label: Model
    dtype: enum
    default: bernoulli_gaussian
    options: [bernoulli_gaussian, class_a, alpha_stable, rung_sparks, mains_sparks, noise_bursts]
    option_labels: [Bernoulli-Gaussian, Middleton Class A, Alpha-Stable, Rung Sparks, Mains Sparks, Noise Bursts]
    option_attributes:
        # The arguments of each option's function, in order.
        fields:
        - noise_variance impulse_rate impulse_variance mean
        - variance impulsive_index gaussian_ratio
        - alpha scale
        - noise_variance spark_rate spark_energy bandwidth response
        - noise_variance period jitter spark_energy bandwidth response
        - noise_variance burst_rate burst_length burst_variance
-   id: noise_variance
    label: Noise Variance
    dtype: real
    default: '0.001'
    hide: ${ 'none' if 'noise_variance' in model.fields.split() else 'all' }
-   id: impulse_rate
    label: Impulse Rate
    dtype: real
    default: '0.03'
    hide: ${ 'none' if 'impulse_rate' in model.fields.split() else 'all' }
-   id: impulse_variance
    label: Impulse Variance
    dtype: real
    default: '50'
    hide: ${ 'none' if 'impulse_variance' in model.fields.split() else 'all' }
-   id: mean
    label: Mean
    dtype: raw
    default: '0'
    hide: ${ 'none' if 'mean' in model.fields.split() else 'all' }
-   id: variance
    label: Variance
    dtype: real
    default: '0.1'
    hide: ${ 'none' if 'variance' in model.fields.split() else 'all' }
-   id: impulsive_index
    label: Impulsive Index
    dtype: real
    default: '0.03'
    hide: ${ 'none' if 'impulsive_index' in model.fields.split() else 'all' }
-   id: gaussian_ratio
    label: Gaussian Ratio
    dtype: real
    default: '0.01'
    hide: ${ 'none' if 'gaussian_ratio' in model.fields.split() else 'all' }
-   id: alpha
    label: Alpha
    dtype: real
    default: '1.5'
    hide: ${ 'none' if 'alpha' in model.fields.split() else 'all' }
-   id: scale
    label: Scale
    dtype: real
    default: '0.02'
    hide: ${ 'none' if 'scale' in model.fields.split() else 'all' }
-   id: spark_rate
    label: Spark Rate
    dtype: real
    default: '0.005'
    hide: ${ 'none' if 'spark_rate' in model.fields.split() else 'all' }
-   id: period
    label: Period
    dtype: real
    default: '480'
    hide: ${ 'none' if 'period' in model.fields.split() else 'all' }
-   id: jitter
    label: Jitter
    dtype: real
    default: '0.02'
    hide: ${ 'none' if 'jitter' in model.fields.split() else 'all' }
-   id: spark_energy
    label: Spark Energy
    dtype: real
    default: '1000'
    hide: ${ 'none' if 'spark_energy' in model.fields.split() else 'all' }
-   id: bandwidth
    label: Bandwidth
    dtype: real
    default: '0.4'
    hide: ${ 'none' if 'bandwidth' in model.fields.split() else 'all' }
-   id: response
    label: Filter
    dtype: enum
    default: '"digital"'
    options: ['"digital"', '"analogue"']
    option_labels: [Digital, Analogue]
    hide: ${ 'none' if 'response' in model.fields.split() else 'all' }
-   id: burst_rate
    label: Burst Rate
    dtype: real
    default: '0.0002'
    hide: ${ 'none' if 'burst_rate' in model.fields.split() else 'all' }
-   id: burst_length
    label: Burst Length
    dtype: int
    default: '200'
    hide: ${ 'none' if 'burst_length' in model.fields.split() else 'all' }
-   id: burst_variance
    label: Burst Variance
    dtype: real
    default: '50'
    hide: ${ 'none' if 'burst_variance' in model.fields.split() else 'all' }
-   id: seed
    label: Seed
    dtype: int
    default: '0'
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
        correntropy.impulsive_noise_${type}(
            correntropy.${model}(${', '.join(context[name] or 'None' for name in model.fields.split())}),
            seed=${seed})
    callbacks:
    - set_model(correntropy.${model}(${', '.join(context[name] or 'None' for name in model.fields.split())}))

documentation: |-
    Adds impulsive noise to its input. The same seed gives the same noise. Variances are of the whole sample, real or complex.

    Bernoulli-Gaussian: Gaussian noise about Mean, and a Gaussian impulse on a share Impulse Rate of the samples.
    Middleton Class A: Impulsive Index is the mean number of impulses on a sample, and Gaussian Ratio is the background's power over the impulses'.
    Alpha-Stable: Alpha 2 is Gaussian, and lower values have heavier tails.
    Rung Sparks: Spark Rate sparks a sample, at any time between the samples, each rung out by a radio's filter whose cutoff is Bandwidth cycles a sample. Spark Energy is the mean of a spark's power summed over its samples.
    Mains Sparks: the same, with one spark each Period samples, late by up to Jitter periods.
    Noise Bursts: Burst Rate bursts a sample, each of which adds Burst Variance to Burst Length samples.

file_format: 1
