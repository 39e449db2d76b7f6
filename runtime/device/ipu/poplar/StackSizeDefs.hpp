// Declarations of how much stack a function needs. Those in assembly are accepted and not needed, since every
// stack has room for a small frame. The linker finds the calls through pointers itself.
#ifndef TILEVM_IPU_STACK_SIZE_DEFS_HPP
#define TILEVM_IPU_STACK_SIZE_DEFS_HPP

// The flags of a code section.
#define FUNCTION_IS_WORKER "ax"
#define FUNCTION_IS_SUPERVISOR "ax"

#ifndef __ASSEMBLER__
// Has the linker leave this many bytes of stack for the function of this symbol, such as a recursive one.
// The symbol may be in quotes or not.
#define DEF_STACK_USAGE(bytes, symbol)                                      \
  __asm__(".pushsection .stack_sizes,\"\",@progbits; .long " __IPU_TEXT_OF( \
      symbol) "; .uleb128 " __IPU_TEXT_OF(bytes) "; .popsection");
#define DEF_FUNC_CALL_PTRS(caller, callees)
#define __IPU_TEXT_OF(tokens) #tokens
#else
// clang-format off
.macro DEF_STACK_USAGE size_and_function:vararg
.endm

.macro DEF_STACK_SIZE_OWN size_and_function:vararg
.endm

.macro DEF_FUNC_CALL_PTRS caller_and_callees:vararg
.endm
// clang-format on
#endif

#endif
