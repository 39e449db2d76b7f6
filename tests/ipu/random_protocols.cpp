#include "tilevm/tests/ipu/random_protocols.hpp"

namespace tilevm::ipu::test {
namespace {

// In words from the first mailbox.
constexpr Word counters = 0;
constexpr Word flags = 4;
constexpr Word arrivals = 8;
constexpr Word queue_head = 16;
constexpr Word queue_tail = 17;
constexpr Word queue_items = 18;

}  // namespace

RandomProtocols::RandomProtocols(Dice& dice, const DataLayout& layout, const RegisterRoles& roles,
                                 ProgramBuilder& out)
    : dice_(dice),
      out_(out),
      mailboxes_(layout.mailboxes),
      checksum_(roles.checksum),
      base_(roles.data[0]),
      seen_(roles.data[1]),
      value_(roles.data[2]),
      patience_(roles.data[3]) {}

void RandomProtocols::add_any() {
  out_.add_constant(base_, mailboxes_);
  (this->*dice_.pick({&RandomProtocols::add_counter, &RandomProtocols::add_half_store,
                      &RandomProtocols::add_flag, &RandomProtocols::add_barrier,
                      &RandomProtocols::add_queue}))();
}

void RandomProtocols::add_to_checksum(Word source) {
  out_.add("mul m, m, s16", {checksum_, checksum_, 31});
  out_.add("add m, m, m", {checksum_, checksum_, source});
}

void RandomProtocols::add_counter() {
  const Word counter = counters + dice_.below(2);
  out_.add("ld32 m, m, u12", {seen_, base_, counter});
  out_.add("add m, m, i16", {value_, seen_, 1});
  out_.add("st32 m, m, u12", {value_, base_, counter});
  add_to_checksum(seen_);
}

// The tile stores only whole words, so two workers that each store a half can undo each other's.
void RandomProtocols::add_half_store() {
  const Word word = counters + 2 + dice_.below(2);
  const Word kept = dice_.below(2);
  out_.add("ldz16 m, m, u12", {seen_, base_, 2 * word + kept});
  out_.add("add m, m, m", {value_, value_, reg::vertex_base});
  out_.add("sort4x16lo m, m, m", {value_, kept == 0 ? seen_ : value_, kept == 0 ? value_ : seen_});
  out_.add("st32 m, m, u12", {value_, base_, word});
  add_to_checksum(seen_);
}

// One worker raises or lowers a flag, and the others wait for it.
void RandomProtocols::add_flag() {
  const Word flag = flags + dice_.below(4);
  out_.add("cmpeq m, m, i16", {value_, reg::vertex_base, 4 * dice_.below(most_workers)});
  const Word to_wait = out_.add("brz m, label", {value_});
  out_.add("st32 m, m, u12", {dice_.one_in(4) ? Word{reg::mzero} : value_, base_, flag});
  const Word to_end = out_.add("bri label", {});
  out_.land_here(to_wait);
  out_.add_constant(value_, 1);
  add_wait(flag, value_);
  out_.land_here(to_end);
}

void RandomProtocols::add_barrier() {
  out_.add("ld32 m, m, m, u12", {value_, base_, reg::vertex_base, arrivals});
  out_.add("add m, m, i16", {value_, value_, 1});
  out_.add("st32 m, m, m, u12", {value_, base_, reg::vertex_base, arrivals});
  for (Word waits = 1 + dice_.below(3); waits != 0; --waits)
    add_wait(arrivals + dice_.below(most_workers), value_);
}

// A ring of four items. Even workers produce and odd ones consume, with no lock among either.
void RandomProtocols::add_queue() {
  const auto point_at_item = [this] {
    out_.add("and m, m, u12", {patience_, value_, 3});
    out_.add("shl m, m, u12", {patience_, patience_, 2});
  };
  out_.add("and m, m, u12", {value_, reg::vertex_base, 4});
  const Word to_consumer = out_.add("brnz m, label", {value_});
  out_.add("ld32 m, m, u12", {value_, base_, queue_tail});
  out_.add("add m, m, i16", {value_, value_, Word(-3)});
  add_wait(queue_head, value_);
  out_.add("add m, m, i16", {value_, value_, 4});
  point_at_item();
  out_.add("st32 m, m, m, u12", {checksum_, base_, patience_, queue_items});
  out_.add("st32 m, m, u12", {value_, base_, queue_tail});
  const Word to_end = out_.add("bri label", {});

  out_.land_here(to_consumer);
  out_.add("ld32 m, m, u12", {value_, base_, queue_head});
  out_.add("add m, m, i16", {value_, value_, 1});
  add_wait(queue_tail, value_);
  point_at_item();
  out_.add("ld32 m, m, m, u12", {seen_, base_, patience_, queue_items});
  out_.add("st32 m, m, u12", {value_, base_, queue_head});
  add_to_checksum(seen_);
  out_.land_here(to_end);
}

void RandomProtocols::add_wait(Word offset, Word least) {
  out_.add_constant(patience_, dice_.pick<Word>({2, 8, 30}));
  const Word poll = out_.add("ld32 m, m, u12", {seen_, base_, offset});
  out_.add("sub m, m, m", {seen_, seen_, least});
  const Word to_end = out_.add("brpos m, label", {seen_});
  out_.add("brnzdec m, label", {patience_, poll});
  out_.land_here(to_end);
  add_to_checksum(patience_);
}

}  // namespace tilevm::ipu::test
