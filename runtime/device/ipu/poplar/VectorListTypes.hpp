// Programs include this name of Poplar's for what the header below has.
#include "FieldTypes.hpp"
