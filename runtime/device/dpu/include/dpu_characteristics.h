// The chip that the program is built for.
#pragma once

#define DPU_NR_THREADS __DPU_NR_THREADS__
#ifdef __dpu_v1B__
#define DPU_NR_ATOMIC_BITS 64
#else
#define DPU_NR_ATOMIC_BITS 256
#endif
#define DPU_NR_WORK_REGS 24
