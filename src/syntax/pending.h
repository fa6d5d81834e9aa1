/* The token generator is declared, but not yet part of the build. */
#pragma once

#include "syntax/token_generate.h"

#pragma weak token_generator_new
#pragma weak token_generator_free
#pragma weak token_generator_add
#pragma weak token_generator_cover
