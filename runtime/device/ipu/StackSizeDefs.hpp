// Some codelets include this header without its folder.
#include "poplar/StackSizeDefs.hpp"
