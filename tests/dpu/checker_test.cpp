// Programs with a planted bug, which `--check` must find at the marked line, their corrected twins, and
// correct programs that look suspicious.

#include <algorithm>

#include "harness.hpp"

namespace tilevm::test {
namespace {

// `WRONG(a, b)` is a in the faulty program and b in its twin. The line to be reported ends in "// here".
struct Planted {
  const char* finding;
  const char* code;
  bool is_error = true;
};

constexpr const char* prelude = R"(#include <alloc.h>
#include <barrier.h>
#include <defs.h>
#include <handshake.h>
#include <mram.h>
#include <mutex.h>
#include <sem.h>
#include <stdio.h>
#include <string.h>
BARRIER_INIT(barrier, NR_TASKLETS);
MUTEX_INIT(first); MUTEX_INIT(second);
SEMAPHORE_INIT(ready, 0);
__host volatile int shared, seen, sixteen = 16;
__mram uint64_t table[64];
__dma_aligned uint64_t buffers[NR_TASKLETS][2];
)";

constexpr Planted planted_bugs[] = {
    {"data race on 'shared'", R"(int main(void) {
       WRONG(, mutex_lock(first));
       shared += 1;  // here
       WRONG(, mutex_unlock(first));
     })"},
    {"data race on 'shared'", R"(int main(void) {
       mutex_id_t lock = WRONG(me() == 0 ? first : second, first);
       mutex_lock(lock);
       shared += 1;  // here
       mutex_unlock(lock);
     })"},
    {"data race on 'shared'", R"(int main(void) {
       if (me() == 0) shared = 7;
       WRONG(, barrier_wait(&barrier));
       for (int i = 0; i < sixteen; ++i) continue;
       if (me() == 1) seen = shared;  // here
     })"},
    {"data race on 'shared'", R"(int main(void) {
       if (me() == 0) {
         WRONG(handshake_notify(), );
         for (int i = 0; i < sixteen; ++i) continue;
         shared = 7;  // here
         WRONG(, handshake_notify());
       } else {
         handshake_wait_for(0);
         seen = shared;
       }
     })"},
    {"data race on 'table'", R"(int main(void) {
       if (me() == 0) {
         mram_write(buffers[0], table, 16);
         sem_give(&ready);
       } else {
         WRONG(, sem_take(&ready));
         mram_read(table, buffers[1], 16);  // here
         seen = buffers[1][0];
       }
     })"},
    // Neighbouring words share a granule, which a store through an __mram_ptr rewrites whole.
    {"data race on 'words'", R"(__mram uint32_t words[4];
     int main(void) {
       words[WRONG(1, 2) * me()] = 5;  // here
     })"},
    {"data race on '__sys_heap_pointer'", R"(int main(void) {
       if (me() == 0) {
         for (int i = 0; i < sixteen; ++i) continue;
         mem_reset();  // here
       }
       WRONG(, barrier_wait(&barrier));
       mem_alloc(8);
     })"},
    {"past the end of the heap block", R"(int main(void) {
       void* block = mem_alloc(WRONG(32, 64));
       if (me() == 0) mram_read(table, block, 64);  // here
     })"},
    {"past the end of 'table'", R"(int main(void) {
       if (me() == 0) mram_write(buffers[0], &table[WRONG(63, 62)], 16);  // here
     })"},
    {"which was never written", R"(int main(void) {
       volatile int* block = mem_alloc(16);
       block[WRONG(0, 1)] = 3;
       if (me() == 0) seen = block[1];  // here
     })"},
    {"which was never written", R"(int main(void) {
       WRONG(, if (me() == 0) mram_write(buffers[0], DPU_MRAM_HEAP_POINTER, 16));
       if (me() == 0) mram_read(DPU_MRAM_HEAP_POINTER, buffers[0], 16);  // here
       if (me() == 0) seen = buffers[0][1];
     })"},
    {"DMA read of 0x", R"(__host uint64_t answer;
     int main(void) {
       WRONG(, if (me() == 0) mram_write(buffers[0], DPU_MRAM_HEAP_POINTER, 8));
       if (me() == 0) mram_read(DPU_MRAM_HEAP_POINTER, &answer, 8);  // here
     })"},
    {"a read of register r13", R"(int main(void) {
       __asm__ volatile(WRONG("", "move r13, 1; ") "add r12, r13, 1; sw zero, seen, r12" ::: "r12", "r13");  // here
     })"},
    {"which was never written", R"(int main(void) {
       volatile int local[2];
       local[WRONG(0, 1)] = 3;
       if (local[1] == 12345) seen = 1;  // here
     })"},
    // Both factors hold zero, so neither would change the product by itself.
    {"which was never written", R"(int main(void) {
       volatile unsigned char* block = mem_alloc(8);
       WRONG(, block[0] = block[1] = 2);
       if (me() == 0 && block[0] * block[1] > 9) seen = 1;  // here
     })"},
    // Setting one field reads the other, and so is where its undefined bits come from.
    {"which was never written", R"(int main(void) {
       volatile struct { unsigned low : 3, high : 5; } flags;
       flags.low = 2;  // here
       if (flags.WRONG(high, low) == 1) seen = 1;
     })"},
    {"write ends 4 bytes past the end of 'values'", R"(int values[16];
     int main(void) {
       if (me() == 0) values[sixteen - WRONG(0, 1)] = 1;  // here
     })"},
    {"read begins 4 bytes before 'values'", R"(__host int values[16];
     int main(void) {
       if (me() == 0) seen = values[sixteen - WRONG(17, 16)];  // here
     })"},
    {"past the end of 'values'", R"(__host short values[16];
     int main(void) {
       int sum = 0;
       for (int i = 0; i < sixteen + WRONG(1, 0); ++i) sum += values[i];  // here
       if (me() == 0) seen = sum;
     })"},
    {"past the end of a local variable", R"(int main(void) {
       volatile int before[4], local[8], after[4];
       for (int i = 0; i < sixteen / 2 + WRONG(1, 0); ++i) local[i] = i;  // here
       before[me()] = after[me()] = 0;
     })"},
    {"past the end of 'table'", R"(int main(void) {
       if (me() == 0) table[sixteen * WRONG(5, 3)] = 1;  // here
     })"},
    {"DMA read ends 8 bytes past the end of 'table'", R"(int main(void) {
       if (me() == 0) mram_read(&table[63], buffers[0], 16);  // here
       if (me() == 0) seen = buffers[0][WRONG(1, 0)];
     })"},
    // The optimiser makes calls of the next three loops.
    {"a 68-byte write ends 4 bytes past the end of 'values'", R"(__host int values[16];
     int main(void) {
       const int count = me() == 0 ? sixteen + WRONG(1, 0) : 0;
       for (int i = 0; i < count; ++i) values[i] = 0;  // here
     })"},
    {"a 68-byte read ends 4 bytes past the end of 'values'", R"(__host int values[16], copies[32];
     int main(void) {
       const int count = me() == 0 ? sixteen + WRONG(1, 0) : 0;
       for (int i = 0; i < count; ++i) copies[i] = values[i];  // here
     })"},
    {"past the end of 'values'", R"(__host int values[16];
     int main(void) {
       const int count = me() == 0 ? sixteen - WRONG(0, 1) : 0;
       for (int i = 0; i < count; ++i) values[i] = values[i + 1];  // here
     })"},
    {"past the end of 'values'", R"(__host char values[16], neighbour[64];
     int main(void) {
       if (me() == 0) memset(values + WRONG(sixteen, 0), 1, sixteen);  // here
     })"},
    {"past the end of a local variable", R"(int main(void) {
       char local[20];
       memset(local, 1, sixteen + WRONG(5, 4));  // here
       if (me() == 0) seen = local[sixteen];
     })"},
    {"past the end of the heap block", R"(int main(void) {
       char* block = mem_alloc(24);
       if (me() == 0) memset(block, 1, sixteen + WRONG(9, 8));  // here
     })"},
    {"past the end of 'values'", R"(char values[16];
     __noinline void clear(char* block, int size) { memset(block, 0, size); }  // here
     int main(void) {
       if (me() == 0) clear(values, sixteen + WRONG(1, 0));
     })"},
    {"write ends 1 bytes past the end of 'table'", R"(int main(void) {
       if (me() == 0) memcpy(&table[62], buffers, sixteen + WRONG(1, 0));  // here
     })"},
    {"read ends 16 bytes past the end of 'table'", R"(int main(void) {
       memcpy(buffers[me()], &table[sixteen * WRONG(4, 3)], sixteen);  // here
     })"},
    {"which was never written", R"(int main(void) {
       int* block = mem_alloc(16);
       block[WRONG(0, 1)] = 3;
       printf("%d\n", block[1]);  // here
     })"},
    // The read comes first, and its value waits in a register until after the write.
    {"data race on 'shared'", R"(int main(void) {
       const int early = me() == 1 ? shared : 0;
       for (int i = 0; i < sixteen * (1 + 3 * me()); ++i) continue;
       if (me() == 0) shared = 7;  // here
       if (me() == 1 && sixteen == WRONG(16, 0)) seen = early;
     })"},
    {"data race on 'shared'", R"(int main(void) {
       shared = WRONG(me(), 0) + 5;  // here
       seen = 1;
     })"},
    {"data race on 'shared'", R"(_Atomic int is_ready;
     int main(void) {
       if (me() == 0) {
         WRONG(is_ready = 1, );
         for (int i = 0; i < sixteen; ++i) continue;
         shared = 7;  // here
         is_ready = 1;
       } else {
         while (!is_ready) continue;
         seen = shared;
       }
     })"},
    {"stack overflow",
     R"(__noinline int deep(int n) { volatile int pad[32]; pad[n % 32] = n; return n ? deep(n - 1) + pad[n % 32] : 0; }  // here
     int main(void) {
       if (me() == 0) seen = deep(WRONG(sixteen / 2, sixteen / 8));
     })"},
    {"released by a thread that does not hold it", R"(int main(void) {
       if (me() == 0) mutex_lock(first);
       barrier_wait(&barrier);
       if (me() == WRONG(1, 0)) mutex_unlock(first);  // here
     })"},
    {"misaligned DMA: the MRAM address", R"(int main(void) {
       mram_read((__mram_ptr char*)table + sixteen + WRONG(4, 8), buffers[me()], 8);  // here
     })",
     false},
    {"a DMA of 0 bytes moves 2048", R"(__mram uint64_t large[256];
     __dma_aligned uint64_t room[256];
     int main(void) {
       if (me() == 0) mram_read(large, room, sixteen - WRONG(16, 8));  // here
     })",
     false},
    {"a DMA of 20 bytes moves 16", R"(int main(void) {
       mram_read(table, buffers[me()], sixteen + WRONG(4, 0));  // here
     })",
     false},
};

TEST_CASE("--check finds each bug planted in a DPU program, and nothing in its twin") {
  const Workspace workspace;
  for (const auto& [finding, code, is_error] : planted_bugs) {
    const std::string text = std::string(prelude) + code + "\n";
    INFO(text);
    workspace.write("bug.c", text);
    const auto check = [&](const char* choice) {
      return workspace.tilevm(
          {"run", "bug.c", "--check", "-DNR_TASKLETS=2", std::string("-DWRONG(a,b)=") + choice});
    };
    const auto line = 1 + std::count(text.begin(), text.begin() + text.find("// here"), '\n');
    const ProcessResult faulty = check("a");
    CHECK(faulty.status == (is_error ? 3 : 0));
    const std::size_t found = faulty.err.find(finding);
    REQUIRE_MESSAGE(found != std::string::npos, faulty.err);
    const std::size_t line_start = faulty.err.rfind('\n', found) + 1;
    CHECK_CONTAINS(faulty.err.substr(line_start, found - line_start), fmt::format("bug.c:{}:", line));
    const ProcessResult twin = check("b");
    CHECK(twin.status == 0);
    CHECK_MESSAGE(twin.err.find("bug.c:") == std::string::npos, twin.err);
  }
}

// Each of these has drawn a false alarm from a simpler checker.
constexpr const char* correct_programs[] = {
    R"(// All store one value, and then read it.
     int main(void) {
       shared = 5;
       buffers[me()][0] = shared;
     })",
    R"(// Atomic operations of each kind hand a counter round.
     _Atomic int turn, arrivals;
     __mram _Atomic uint64_t far_flag;
     int main(void) {
       for (int round = 0; round < 20; ++round) {
         while (__c11_atomic_load(&turn, __ATOMIC_ACQUIRE) != me()) continue;
         shared += 1;
         __c11_atomic_store(&turn, (me() + 1) % NR_TASKLETS, __ATOMIC_RELEASE);
       }
       arrivals += 1;
       while (arrivals != NR_TASKLETS) continue;
       if (me() == 0) seen = shared, far_flag = 1;
       while (far_flag == 0) continue;
       buffers[me()][0] = seen;
     })",
    R"(// A sequential reader fetches pages from before and after its array, which others are writing.
     #include <seqread.h>
     __mram uint32_t below[6], values[100] = {1}, above[6];
     int main(void) {
       if (me() == 1) return below[2] = above[2] = 1;
       seqreader_t reader;
       uint32_t* at = seqread_init(seqread_alloc(), values, &reader);
       for (int i = 0; i < 100; ++i, at = seqread_get(at, 4, &reader)) seen += *at;
     })",
    R"(// A pipelined loop reads into its neighbour's part, and past the array.
     volatile int values[32];
     int main(void) {
       int next = values[16 * me()];
       for (int i = 16 * me(); i < 16 * me() + sixteen; ++i) {
         const int present = next;
         next = values[i + 1];
         values[i] = present + 1;
       }
     })",
    R"(// Double buffering fetches a block that nobody has written, and never uses it.
     __mram_noinit uint64_t input[4];
     int main(void) {
       if (me() == 1) return 0;
       input[0] = 1, input[1] = 2;
       mram_read(&input[0], buffers[0], 16);
       mram_read(&input[2], buffers[1], 16);
       seen = buffers[0][1];
     })",
    R"(// A size is rounded up, and so takes in the array's padding.
     __mram uint8_t text[13] = {1};
     int main(void) {
       mram_read(text, buffers[me()], (sixteen - 3 + 7) & ~7);
       if (me() == 0) seen = ((uint8_t*)buffers[0])[12];
     })",
    R"(// Rounding to 8 bytes makes one tasklet read a word that it ignores, and the other rewrite one unchanged.
     __mram uint32_t words[4] = {1, 2, 3, 4};
     int main(void) {
       uint32_t* own = (uint32_t*)buffers[me()];
       for (int round = 0; round < 3; ++round) {
         if (me() == 0) {
           mram_read(words, own, 8);
           seen = own[0];
         } else {
           own[0] = 1, own[1] = 10 + round;
           mram_write(own, words, 8);
         }
       }
     })",
    R"(// A tile is fetched row by row with a column that it ignores, and which a neighbour then writes.
     __mram uint64_t matrix[40][2] = {{1}};
     uint64_t tile[40][2];
     int main(void) {
       if (me() == 1) {
         for (volatile int i = 0; i < 2000; ++i) continue;
         return matrix[0][1] = 7;
       }
       for (int row = 0; row < 40; ++row) mram_read(matrix[row], tile[row], 16);
       for (int row = 0; row < 40; ++row) seen += *(volatile uint64_t*)tile[row];
     })",
    R"(// A structure is copied with its padding and its unused part.
     struct Record { char tag; int values[6]; short last; } records[NR_TASKLETS];
     __noinline void fill(struct Record* record) { record->tag = 1, record->values[0] = 2, record->last = 3; }
     int main(void) {
       struct Record record;
       fill(&record);
       records[me()] = record;
     })",
    R"(// Two paths share one call of memset, and an empty block lies past its array.
     char small[NR_TASKLETS][4], large[NR_TASKLETS][64];
     int main(void) {
       if (me() == 0)
         memset(small[me()], 1, sixteen / 4);
       else
         memset(large[me()], 1, sixteen * 4);
       memset(small + NR_TASKLETS, 0, sixteen - 16);
     })",
    R"(// Only the written part of a buffer is printed.
     int main(void) {
       char* text = mem_alloc(16);
       text[0] = 'a', text[1] = 'b';
       printf("%c %.2s\n", text[0], text);
     })",
    R"(// A store of one byte reads the unwritten word round it.
     __mram_noinit uint8_t bytes[16];
     int main(void) {
       bytes[8 * me() + sixteen / 8] = 1;
       buffers[me()][0] = bytes[8 * me() + sixteen / 8];
     })",
    R"(// The optimiser may compute with a variable before it tests whether that has been set.
     __noinline int find(int* found) { return sixteen == 3 ? *found = 1 : 0; }
     int main(void) {
       int value;
       const int is_found = find(&value);
       const int next = *(volatile int*)&value * 4 + 1;
       buffers[me()][0] = is_found ? next : 0;
     })",
};

TEST_CASE("--check finds nothing in correct DPU programs, however they are compiled") {
  const Workspace workspace;
  for (const char* code : correct_programs) {
    workspace.write("right.c", std::string(prelude) + code + "\n");
    for (const char* level : {"-O0", "-O2"}) {
      const ProcessResult result = workspace.tilevm({"run", "right.c", "--check", "-DNR_TASKLETS=2", level});
      INFO(std::string(level), " ", std::string(code), "\n", result.err);
      CHECK(result.status == 0);
      CHECK(result.err.find("right.c:") == std::string::npos);
    }
  }
}

TEST_CASE("a user's folder called device/dpu is not taken for the library") {
  const Workspace workspace;
  workspace.write("device/dpu/bug.c", std::string(prelude) + R"(int main(void) {
    mram_read((__mram_ptr char*)table + sixteen + 4, buffers[0], 8);
  })");
  CHECK_CONTAINS(workspace.tilevm({"run", "device/dpu/bug.c", "--check"}).err, "misaligned DMA");
}

}  // namespace
}  // namespace tilevm::test
