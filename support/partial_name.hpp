#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tilevm {

// Advice for a name that may be only a part of the right one, since the names of entries can be very long. It
// lists the shortest candidates that hold the name's words in order and in any case, so that
// "popops::Fill<float>" finds "__runCodelet_popops__Fill___float". Failing those, it is suggest_spelling's.
std::string suggest_full_name(std::string_view name, std::span<const std::string> candidates);

}  // namespace tilevm
