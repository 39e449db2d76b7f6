#pragma once

// The form in which the protocol carries memory (RFC 4648).

#include "tilevm/support/bytes.hpp"

namespace tilevm::debug {

std::string to_base64(ByteView bytes);
// Throws Error.
Bytes from_base64(std::string_view text);

}  // namespace tilevm::debug
