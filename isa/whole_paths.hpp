#pragma once

// For a process that makes messages which another will show, perhaps from another working folder.

namespace tilevm {

// From now on, shown_path (debug_info.hpp) shortens no path. Call this before starting any thread.
void keep_paths_whole();

}  // namespace tilevm
