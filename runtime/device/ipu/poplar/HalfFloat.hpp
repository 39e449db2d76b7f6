// `half`, and the functions of <cmath> for it.
#pragma once

#include <cmath>

#include "../ipudef.h"
#include "IeeeHalf.hpp"
