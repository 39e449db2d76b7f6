#pragma once

namespace tilevm::ipu {

// popc, the compiler of codelets, with the flags of Graphcore's.
int popc_main(int argc, char** argv);

}  // namespace tilevm::ipu
