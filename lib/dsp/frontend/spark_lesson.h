// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/spark_feedback.h"
#include "dsp/sparks/shape_learner.h"

namespace gr::correntropy::dsp {

/// What the decisions show of one spark, whose first kept sample lies at `start`. `noise` is the
/// usual power of what they leave, and `carrier` is counted from the samples' own 0 Hz. None if
/// the decisions do not cover the spark.
template <class T>
std::optional<typename shape_learner<T>::lesson>
lesson_from(const decided_rest& decided, float noise, double start, double sps, view<T> removed);

} // namespace gr::correntropy::dsp
