#pragma once

namespace tilevm::csl {

// The main function of cslc, the vendor's compiler command.
int cslc_main(int argc, char** argv);

}  // namespace tilevm::csl
