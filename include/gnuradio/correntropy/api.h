// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/attributes.h>

#ifdef gnuradio_correntropy_EXPORTS
#define CORRENTROPY_API __GR_ATTR_EXPORT
#else
#define CORRENTROPY_API __GR_ATTR_IMPORT
#endif
