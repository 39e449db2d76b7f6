#pragma once

#include <gcl/Collectives.hpp>
