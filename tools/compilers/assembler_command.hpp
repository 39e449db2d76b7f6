#pragma once

namespace tilevm {

// The main function of tilevm-asm under its own name.
int assembler_main(int argc, char** argv);

}  // namespace tilevm
