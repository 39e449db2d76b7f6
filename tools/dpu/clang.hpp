#pragma once

namespace tilevm::dpu {

// The main function of dpu-upmem-dpurte-clang, the vendor's compiler command.
int clang_main(int argc, char** argv);

}  // namespace tilevm::dpu
