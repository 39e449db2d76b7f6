#pragma once

#include <dpu_characteristics.h>

// Quoting and pasting tokens. Both macros expand their arguments first.
#define __STR(text) __STR_AGAIN(text)
#define __CONCAT(head, tail) __CONCAT_AGAIN(head, tail)

#define __STR_AGAIN(text) #text
#define __CONCAT_AGAIN(head, tail) head##tail

// Applies a macro to the number of each tasklet that the chip has, from the highest.
#define __FOR_1_THREADS(each) each(0)
#define __FOR_2_THREADS(each) each(1) __FOR_1_THREADS(each)
#define __FOR_3_THREADS(each) each(2) __FOR_2_THREADS(each)
#define __FOR_4_THREADS(each) each(3) __FOR_3_THREADS(each)
#define __FOR_5_THREADS(each) each(4) __FOR_4_THREADS(each)
#define __FOR_6_THREADS(each) each(5) __FOR_5_THREADS(each)
#define __FOR_7_THREADS(each) each(6) __FOR_6_THREADS(each)
#define __FOR_8_THREADS(each) each(7) __FOR_7_THREADS(each)
#define __FOR_9_THREADS(each) each(8) __FOR_8_THREADS(each)
#define __FOR_10_THREADS(each) each(9) __FOR_9_THREADS(each)
#define __FOR_11_THREADS(each) each(10) __FOR_10_THREADS(each)
#define __FOR_12_THREADS(each) each(11) __FOR_11_THREADS(each)
#define __FOR_13_THREADS(each) each(12) __FOR_12_THREADS(each)
#define __FOR_14_THREADS(each) each(13) __FOR_13_THREADS(each)
#define __FOR_15_THREADS(each) each(14) __FOR_14_THREADS(each)
#define __FOR_16_THREADS(each) each(15) __FOR_15_THREADS(each)
#define __FOR_17_THREADS(each) each(16) __FOR_16_THREADS(each)
#define __FOR_18_THREADS(each) each(17) __FOR_17_THREADS(each)
#define __FOR_19_THREADS(each) each(18) __FOR_18_THREADS(each)
#define __FOR_20_THREADS(each) each(19) __FOR_19_THREADS(each)
#define __FOR_21_THREADS(each) each(20) __FOR_20_THREADS(each)
#define __FOR_22_THREADS(each) each(21) __FOR_21_THREADS(each)
#define __FOR_23_THREADS(each) each(22) __FOR_22_THREADS(each)
#define __FOR_24_THREADS(each) each(23) __FOR_23_THREADS(each)
#define __FOR_EACH_THREAD(each) __CONCAT(__CONCAT(__FOR_, DPU_NR_THREADS), _THREADS)(each)
