#pragma once

#include <filesystem>
#include <optional>

namespace tilevm {

// The user's folder for what tilevm has compiled, which this makes if need be. What lies there gets run, so
// there is none unless it belongs to this user and nobody else can write to it.
std::optional<std::filesystem::path> cache_folder();

}  // namespace tilevm
