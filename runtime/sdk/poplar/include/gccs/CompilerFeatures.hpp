#pragma once

// GC_DEPRECATED and its relatives.

#include <poplar/Core.hpp>
