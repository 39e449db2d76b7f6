#pragma once

// poplibs includes this, which a spdlog that uses the system's fmt does not have.

#include <fmt/ostream.h>
#include <fmt/printf.h>
