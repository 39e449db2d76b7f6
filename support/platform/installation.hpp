#pragma once

// Where tilevm's own files are. They are found from the place of the running binary, so an installation can
// be moved. The first two functions throw Error.

#include <string>

namespace tilevm {

// The folder with bin/, lib/ and share/tilevm/ that this executable or shared library belongs to.
std::string installation_prefix();

// share/tilevm/<relative> in the installation. "device/<target>" holds what guest programs include.
std::string shared_path(std::string_view relative);

// The path that started this process, before any link in it was followed.
std::string path_started_by();

}  // namespace tilevm
